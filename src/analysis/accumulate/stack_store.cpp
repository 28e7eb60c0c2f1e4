#include "src/analysis/accumulate/stack_store.h"

#include <algorithm>
#include <tuple>

namespace conclevel {
namespace {

constexpr size_t kMostStacks = 6144;
constexpr size_t kMostStacksForWork = 3072;

std::string line_text(const Frame& frame) {
  // Without a line, one function may wait in several places.
  const bool by_offset = frame.function.empty() || frame.line == 0;
  return frame.module + '\n' + frame.function + '\n' + frame.file + '\n' +
         std::to_string(by_offset ? frame.offset : frame.line) + '\n';
}

std::string place_text(const Stack& frames) {
  const Frame& own = *own_frame(frames);
  std::string path;
  if (!own.library) {
    // Beneath a stripped program's exported function lie others, which have only addresses.
    for (const Frame* frame = frames.data(); frame != &own; ++frame) {
      if (frame->function.empty() && frame->module == own.module) path += line_text(*frame);
    }
    return path + line_text(own);
  }
  // The innermost differs with the moment at which the stack was taken.
  for (const Frame& frame : std::span(frames).subspan(frames.size() > 1 ? 1 : 0)) {
    path += line_text(frame);
  }
  return path;
}

}  // namespace

bool StackStore::ByCode::operator()(const Stack* one, const Stack* other) const {
  if (one->size() != other->size()) return one->size() < other->size();
  const auto code = [](const Frame& at) {
    return std::tie(at.offset, at.line, at.function, at.file, at.module);
  };
  for (size_t depth = 0; depth < one->size(); ++depth) {
    const auto order = code((*one)[depth]) <=> code((*other)[depth]);
    if (std::is_neq(order)) return std::is_lt(order);
  }
  return false;
}

std::optional<size_t> StackStore::add(const Stack& frames, const runtime::Runtimes& runtimes,
                                      bool of_work) {
  if (const auto known = index_.find(&frames); known != index_.end()) return known->second;
  if (std::ranges::none_of(frames, is_known) ||
      entries_.size() >= (of_work ? kMostStacksForWork : kMostStacks)) {
    return std::nullopt;
  }
  Entry& entry = entries_.emplace_back(Entry{frames});
  runtime::mark_library_frames(runtimes, entry.frames);
  entry.place = places_.try_emplace(place_text(entry.frames), places_.size()).first->second;
  entry.known = runtime::known_wait(runtimes, entry.frames, "");
  entry.scheduler = runtime::scheduler_running(runtimes, entry.frames);
  return index_[&entry.frames] = entries_.size() - 1;
}

}  // namespace conclevel
