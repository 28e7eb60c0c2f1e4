#include "conclevel/base/error.h"

#include <cerrno>
#include <cstring>

namespace conclevel {

Error errno_error(std::string_view what) {
  const char* reason = std::strerror(errno);
  return Error{std::string(what) + ": " + reason};
}

}  // namespace conclevel
