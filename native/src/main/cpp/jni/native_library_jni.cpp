#include "jni_bridge.h"

RPMEM_JNI(jstring, NativeLibrary, nativeBuildId)(JNIEnv* env, jclass) {
  return env->NewStringUTF(RPMEM_BUILD_ID);
}
