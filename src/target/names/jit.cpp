#include "src/target/names/jit.h"

#include "src/target/names/demangle.h"
#include "src/target/text/scan.h"

namespace conclevel::target {
namespace {

// "long java.util.Random.next(int)"
std::optional<Frame> java_frame(std::string_view name) {
  const size_t space = name.find(' ');
  const size_t open = name.find('(');
  if (!name.ends_with(')') || open == std::string_view::npos || space > open) return std::nullopt;
  const std::string_view method = name.substr(space + 1, open - space - 1);
  if (!has_part(method, ".") || has_part(method, " ")) return std::nullopt;
  return Frame{.function = std::string(method),
               .library = starts_with_any(method, {"java.", "javax.", "jdk.", "sun."})};
}

// Removes a ":12" from the end.
std::optional<int> take_last_number(std::string_view& text) {
  const size_t colon = text.rfind(':');
  if (colon == std::string_view::npos) return std::nullopt;
  const auto number = to_number<int>(text.substr(colon + 1));
  if (number) text = text.substr(0, colon);
  return number;
}

// "JS:*work /app/a.js:11:5", or before Node.js 18 "LazyCompile:*work /app/a.js:11". The mark
// after the colon is the compiler's tier. Both the name and the path may have spaces.
std::optional<Frame> javascript_frame(std::string_view name) {
  if (!starts_with_any(
          name, {"JS:", "LazyCompile:", "Function:", "InterpretedFunction:", "Script:", "Eval:"})) {
    return std::nullopt;
  }
  take_until(name, ':');
  name.remove_prefix(std::min(name.find_first_not_of("*~^+'"), name.size()));
  const size_t space =
      std::min({name.find(" /"), name.find(" file://"), name.rfind(' '), name.size()});
  const std::string_view function = name.substr(0, space);
  std::string_view file = trimmed(name.substr(space));
  const int last = take_last_number(file).value_or(0);
  const int line = take_last_number(file).value_or(last);
  if (file.starts_with("file://")) file.remove_prefix(std::string_view("file://").size());
  return Frame{.function = std::string(function.empty() ? "(anonymous)" : function),
               .file = std::string(file),
               .line = std::max(line, 0),
               .library = starts_with_any(file, {"node:", "internal/"})};
}

// Interpreters, and the pieces of code between compiled methods and the virtual machine.
bool is_machine_stub(std::string_view name) {
  const bool v8 = starts_with_any(name, {"Builtin:", "BytecodeHandler:", "Stub:", "Handler:"});
  return v8 ||
         starts_with_any(name, {"Interpreter", "StubRoutines", "I2C/C2I", "vtable ", "itable ",
                                "MethodHandles", "InlineCacheBuffer", "resolve_"}) ||
         name.ends_with("Blob") || name.ends_with("_stub") || name.ends_with("_Java") ||
         name.ends_with("Runtime1 stub");
}

}  // namespace

Frame jit_frame(std::string_view name) {
  std::optional<Frame> frame = javascript_frame(name);
  if (!frame) frame = java_frame(name);
  if (!frame) frame = Frame{.function = std::string(name), .library = is_machine_stub(name)};
  frame->function.resize(std::min(frame->function.size(), kLongestShown));
  return *frame;
}

}  // namespace conclevel::target
