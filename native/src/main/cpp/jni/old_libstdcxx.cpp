// What newer compilers call behind our back, and the libstdc++ of GCC 8 (RHEL 8) lacks.

#include <cxxabi.h>

#include <exception>
#include <new>

// NOLINTBEGIN(bugprone-reserved-identifier)

// Since GCC 11.
namespace std {
void __throw_bad_array_new_length() { throw bad_array_new_length(); }
}  // namespace std

// Since GCC 14.
extern "C" [[noreturn]] void __cxa_call_terminate(void* exception) noexcept {
  if (exception != nullptr) abi::__cxa_begin_catch(exception);
  std::terminate();
}

// NOLINTEND(bugprone-reserved-identifier)
