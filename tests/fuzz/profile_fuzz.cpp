// Any text either is refused with an Error, or gives a profile that survives being saved again.
#include <cstdlib>

#include "conclevel/base/error.h"
#include "conclevel/store/profile.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace conclevel;
  Profile profile;
  try {
    profile = profile_from_text({reinterpret_cast<const char*>(data), size});
  } catch (const Error&) {
    return 0;
  }
  const std::string text = profile_to_text(profile);
  if (profile_to_text(profile_from_text(text)) != text) std::abort();
  return 0;
}
