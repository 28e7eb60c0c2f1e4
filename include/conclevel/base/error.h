#pragma once

#include <stdexcept>
#include <string>
#include <string_view>

namespace conclevel {

// A failure that the user can read: one line, naming the cause and the remedy. Exit status 1.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

// The command line is wrong. Exit status 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

// "what: No such file or directory", from errno.
Error errno_error(std::string_view what);

}  // namespace conclevel
