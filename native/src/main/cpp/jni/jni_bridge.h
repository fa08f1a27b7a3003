// What crosses the JNI boundary: errors, strings and handles.
#pragma once

#include <jni.h>

#include <new>
#include <string>

#include "error.h"

// Declares the native method `name` of the class io.rpmem.jni.`owner`.
#define RPMEM_JNI(result, owner, name) \
  extern "C" JNIEXPORT result JNICALL Java_io_rpmem_jni_##owner##_##name

namespace rpmem::jni {

// Unwinds to guarded() when a JNI call has already raised a Java exception.
struct PendingException {};

void check_pending(JNIEnv* env);

// These two use real UTF-8, which JNI's own string functions do not.
std::string to_string(JNIEnv* env, jstring text);
jstring to_java(JNIEnv* env, const std::string& text);

void throw_native_exception(JNIEnv* env, int code, const char* message) noexcept;

// Runs the body of a native method. A C++ exception becomes a NativeException.
template <typename Body>
auto guarded(JNIEnv* env, Body body) noexcept -> decltype(body()) {
  try {
    return body();
  } catch (const Error& error) {
    throw_native_exception(env, error.code(), error.what());
  } catch (const std::bad_alloc&) {
    throw_native_exception(env, ENOMEM, "out of native memory");
  } catch (const std::exception& error) {
    throw_native_exception(env, EIO, error.what());
  } catch (const PendingException&) {
    // Java sees it when the method returns.
  }
  return decltype(body())();
}

template <typename T>
jlong to_handle(T* pointer) {
  return reinterpret_cast<jlong>(pointer);
}

template <typename T>
T* from_handle(jlong handle) {
  return reinterpret_cast<T*>(handle);
}

}  // namespace rpmem::jni
