#include "jni_bridge.h"

namespace rpmem::jni {
namespace {

template <typename T>
T checked(JNIEnv* env, T result) {
  check_pending(env);
  return result;
}

}  // namespace

void check_pending(JNIEnv* env) {
  if (env->ExceptionCheck()) throw PendingException{};
}

std::string to_string(JNIEnv* env, jstring text) {
  if (text == nullptr) throw Error(EINVAL, "a string argument is null");
  jclass type = env->GetObjectClass(text);
  jmethodID get_bytes = checked(env, env->GetMethodID(type, "getBytes", "(Ljava/lang/String;)[B"));
  jstring charset = checked(env, env->NewStringUTF("UTF-8"));
  auto* bytes =
      static_cast<jbyteArray>(checked(env, env->CallObjectMethod(text, get_bytes, charset)));
  const jsize length = env->GetArrayLength(bytes);
  std::string result(length, '\0');
  env->GetByteArrayRegion(bytes, 0, length, reinterpret_cast<jbyte*>(result.data()));
  env->DeleteLocalRef(bytes);
  env->DeleteLocalRef(charset);
  env->DeleteLocalRef(type);
  return result;
}

jstring to_java(JNIEnv* env, const std::string& text) {
  const auto length = static_cast<jsize>(text.size());
  jbyteArray bytes = checked(env, env->NewByteArray(length));
  env->SetByteArrayRegion(bytes, 0, length, reinterpret_cast<const jbyte*>(text.data()));
  jclass type = checked(env, env->FindClass("java/lang/String"));
  jmethodID create = checked(env, env->GetMethodID(type, "<init>", "([BLjava/lang/String;)V"));
  jstring charset = checked(env, env->NewStringUTF("UTF-8"));
  auto* result = static_cast<jstring>(checked(env, env->NewObject(type, create, bytes, charset)));
  env->DeleteLocalRef(charset);
  env->DeleteLocalRef(type);
  env->DeleteLocalRef(bytes);
  return result;
}

void throw_native_exception(JNIEnv* env, int code, const char* message) noexcept {
  try {
    check_pending(env);
    jclass type = checked(env, env->FindClass("io/rpmem/jni/NativeException"));
    jmethodID create = checked(env, env->GetMethodID(type, "<init>", "(ILjava/lang/String;)V"));
    jobject exception = checked(env, env->NewObject(type, create, code, to_java(env, message)));
    env->Throw(static_cast<jthrowable>(exception));
  } catch (const PendingException&) {
    // That exception takes this one's place.
  } catch (const std::bad_alloc&) {
    env->ThrowNew(env->FindClass("java/lang/OutOfMemoryError"), "out of native memory");
  }
}

}  // namespace rpmem::jni
