#include "src/target/names/libiberty.h"

#define HAVE_DECL_BASENAME 1  // or the header declares one of its own
#include <libiberty/demangle.h>

#include <algorithm>
#include <csetjmp>

#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

constexpr size_t kLongestSymbol = 2048;
constexpr size_t kLongestDemangled = 8192;

struct Printed {
  std::string text;
  std::jmp_buf full{};
};

// A demangler cannot be told to stop. These two keep their state on the stack, so it is safe to
// jump out of them.
void print_part(const char* part, size_t size, void* opaque) {
  auto& printed = *static_cast<Printed*>(opaque);
  printed.text.append(part, size);
  if (printed.text.size() > kLongestDemangled)
    std::longjmp(printed.full, 1);  // NOLINT(cert-err52-cpp)
}

using Demangler = int (*)(const char*, int, demangle_callbackref, void*);

[[gnu::noinline]] bool print_into(Printed& printed, Demangler demangler, const char* symbol) {
  if (setjmp(printed.full) != 0) return true;  // NOLINT(cert-err52-cpp)
  return demangler(symbol, DMGL_NO_OPTS, print_part, &printed) != 0;
}

std::string demangled_by(Demangler demangler, std::string_view symbol) {
  Printed printed;
  const bool read = symbol.size() <= kLongestSymbol &&
                    print_into(printed, demangler, std::string(symbol).c_str());
  return read ? std::move(printed.text) : std::string();
}

// To expand a parameter pack, the demangler searches a whole type and prints nothing meanwhile.
// Each back reference can double that type.
bool has_unbounded_pack(std::string_view symbol) {
  constexpr int kMostReferences = 24;
  constexpr int kMostExpansions = 2;
  int references = 0;
  int expansions = 0;
  bool has_parameter = false;  // without one there is no pack to repeat a search for
  for (size_t at = 0; at < symbol.size(); ++at) {
    expansions += starts_with_any(symbol.substr(at), {"Dp", "sp", "sZ"});
    if (symbol[at] != 'S' && symbol[at] != 'T') continue;
    const size_t end = symbol.find_first_not_of("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ", at + 1);
    const bool reference = end != std::string_view::npos && symbol[end] == '_';
    references += reference;
    has_parameter |= reference && symbol[at] == 'T';
  }
  return (expansions > 0 && references > kMostReferences) ||
         (has_parameter && expansions > kMostExpansions);
}

// In v0, the demangler counts through the lifetimes of a `for<...>`, even where it prints nothing.
// Their number is in base 62, and one digit is enough for any real type.
bool has_unbounded_binder(std::string_view symbol) {
  for (size_t at = 1; at < symbol.size(); ++at) {
    if (symbol[at] != 'G' || (symbol[at - 1] != 'F' && symbol[at - 1] != 'D')) continue;
    const size_t end = symbol.find('_', at);
    if (end != std::string_view::npos && end > at + 2) return true;
  }
  return false;
}

}  // namespace

std::string demangled_cxx(std::string_view symbol) {
  return has_unbounded_pack(symbol) ? "" : demangled_by(cplus_demangle_v3_callback, symbol);
}

std::string demangled_rust(std::string_view symbol) {
  if (symbol.starts_with("_R") && has_unbounded_binder(symbol)) return {};
  return demangled_by(rust_demangle_callback, symbol);
}

}  // namespace conclevel::target
