// The one exception type of the native code.
#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>
#include <system_error>

namespace rpmem {

// A failed call. The message names the operation and quotes the library; the code is an errno.
class Error : public std::runtime_error {
 public:
  Error(int code, const std::string& message) : std::runtime_error(message), code_(code) {}
  int code() const { return code_; }

 private:
  int code_;
};

// The error of a system call that has just failed.
inline Error system_error(const std::string& operation, int code = errno) {
  return {code, operation + ": " + std::generic_category().message(code)};
}

}  // namespace rpmem
