#include "conclevel/view/call_path.h"

#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

using Position = Stack::const_iterator;

constexpr size_t kCallsShown = 2;

bool is_named(const Frame& frame) {
  return !frame.function.empty();
}

bool is_own_and_named(const Frame& frame) {
  return !frame.library && is_named(frame);
}

// Sites of one line are merged, so their offsets may differ.
Position position_of(const Frame& site, const Stack& stack) {
  return std::ranges::find_if(stack, [&](const Frame& frame) {
    return frame.function == site.function && frame.module == site.module &&
           frame.line == site.line && (is_named(site) || frame.offset == site.offset);
  });
}

// Names that C and C++ reserve for a library's insides say less than their callers' do.
bool is_telling(const Frame& frame) {
  const std::string& name = frame.function;
  const bool reserved = name.starts_with("__") || name.find("::_") != std::string::npos;
  return is_named(frame) && !(frame.library && frame.language == Language::native && reserved);
}

bool is_managed(const Frame& frame) {
  return frame.language != Language::native;
}

// A method of Java or Python keeps its class and loses its package.
std::string call_name(const Frame& frame) {
  if (frame.language != Language::java && frame.language != Language::python)
    return shorten_names(frame.function);
  return frame.function.substr(frame.function.rfind('.', frame.function.rfind('.') - 1) + 1);
}

// The calls by which each library was entered, and the user's own, innermost first.
std::vector<std::string> entry_calls(Position first, Position last) {
  std::vector<const Frame*> entries;
  for (; first != last; ++first) {
    if (!is_named(*first)) continue;
    const Frame* inner = entries.empty() ? nullptr : entries.back();
    const bool same_library = inner != nullptr && inner->library && first->library &&
                              inner->module == first->module && inner->language == first->language;
    if (!same_library) {
      entries.push_back(&*first);
    } else if (is_telling(*first) || !is_telling(*inner)) {
      entries.back() = &*first;
    }
  }
  // A runtime's native side adds nothing to the name of the call in its own language.
  const auto managed =
      std::ranges::find_if(entries, [](const Frame* at) { return is_managed(*at); });
  if (managed != entries.end()) entries.erase(entries.begin(), managed);
  std::vector<std::string> names;
  names.reserve(entries.size());
  for (const Frame* entry : entries) names.push_back(call_name(*entry));
  names.erase(std::unique(names.begin(), names.end()), names.end());
  return names;
}

// A goroutine or a Java thread that runs only library code is known by what it was
// started for: its outermost frame outside the file that starts them all. The stack's end if none.
Position task_entry(const Stack& stack) {
  const auto starter = std::find_if(stack.rbegin(), stack.rend(), is_managed);
  const auto entry = std::find_if(starter, stack.rend(), [&](const Frame& frame) {
    return (frame.language == Language::go || frame.language == Language::java) &&
           frame.file != starter->file;
  });
  return entry == stack.rend() ? stack.end() : std::prev(entry.base());
}

// Where the path ends: the user's line, by name if there is one. The stack's end if there is none.
Position path_end(const Stack& stack, const Frame* site) {
  const auto at_site = site != nullptr ? position_of(*site, stack) : stack.end();
  const auto from = at_site != stack.end() ? at_site : stack.begin();
  if (const auto own = std::find_if(from, stack.end(), is_own_and_named); own != stack.end()) {
    return own;
  }
  const auto own = std::find_if(from, stack.end(), [](const Frame& f) { return !f.library; });
  if (own != stack.end()) return own;
  const auto entry = task_entry(stack);
  return entry != stack.end() ? entry : at_site;
}

}  // namespace

std::string call_path(const Stack& stack, const Frame* site) {
  if (stack.empty()) return site != nullptr && is_known(*site) ? brief(*site) : "";
  auto end = path_end(stack, site);
  if (end == stack.end()) end = std::ranges::find_if(stack, is_telling);
  if (end == stack.end()) end = stack.begin();
  std::vector<std::string> calls = entry_calls(stack.begin(), end);
  if (calls.size() > kCallsShown) calls.erase(calls.begin(), calls.end() - kCallsShown);
  if (calls.empty() && !is_known(*end)) return "";
  calls.push_back(end->library && is_managed(*end) ? call_name(*end) : brief(*end));
  return join(calls, " <- ");
}

const Stack* stack_with(const Frame& site, const std::vector<WeightedStack>& stacks) {
  for (const WeightedStack& stack : stacks) {
    if (position_of(site, stack.frames) != stack.frames.end()) return &stack.frames;
  }
  return nullptr;
}

std::string site_words(const Frame& site, const std::vector<WeightedStack>& stacks) {
  const Stack* stack = is_own_and_named(site) ? nullptr : stack_with(site, stacks);
  if (stack == nullptr) return brief(site);
  const auto outer = position_of(site, *stack) + 1;
  auto caller = std::find_if(outer, stack->end(), is_own_and_named);
  // The libraries below a stripped program's own code only start its threads.
  if (caller == stack->end() && site.library && !is_named(site)) {
    caller = std::find_if(outer, stack->end(), is_telling);
  }
  return caller == stack->end() ? brief(site) : brief(site) + ", under " + brief(*caller);
}

Stack without_plumbing(const Stack& stack) {
  const auto is_own = [](const Frame& frame) { return !frame.library; };
  auto next = std::ranges::find_if(stack, is_own);
  Stack kept(stack.begin(), next);
  while (next != stack.end()) {
    const auto run_end = std::find_if(next, stack.end(), is_own);
    if (run_end - next > 2) {
      kept.push_back(
          {.function = "(" + counted(run_end - next, "library frame") + ")", .library = true});
      next = run_end;
    } else {
      kept.push_back(*next++);
    }
  }
  return kept;
}

}  // namespace conclevel::view
