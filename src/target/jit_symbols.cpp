#include "src/target/jit_symbols.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <algorithm>

#include "conclevel/base/clock.h"
#include "src/target/files.h"

namespace conclevel::target {

const JitSymbol* JitSymbols::at(Address address) {
  constexpr double kPause = 0.25;
  if (monotonic_now() >= next_look_) {
    catch_up();
    next_look_ = monotonic_now() + kPause;
  }
  const auto found = symbols_.upper_bound(address);
  return found != symbols_.end() && found->second.start <= address ? &found->second : nullptr;
}

void JitSymbols::catch_up() {
  constexpr std::uint64_t kLargestMap = 16 << 20;
  constexpr std::uint64_t kChunk = 256 << 10;
  constexpr size_t kTail = 128;
  const std::string path = fmt::format("/tmp/perf-{}.map", process_.status().innermost_pid);
  const Fd file = process_.open_in_root(path);
  struct stat status {};
  if (!file || fstat(file.get(), &status) != 0) return;
  // Anybody can put a file in /tmp.
  if (status.st_uid != 0 && status.st_uid != process_.status().file_uid) {
    notes_.add(path +
               " was ignored, because it belongs neither to the process's user nor to root.");
    return;
  }
  const auto text_at = [&](std::uint64_t offset, size_t size) {
    std::string text(size, '\0');
    text.resize(read_at(file.get(), offset, text.data(), size));
    return text;
  };
  if (text_at(consumed_ - tail_.size(), tail_.size()) != tail_) {
    symbols_.clear();
    consumed_ = 0;
    tail_.clear();
  }
  const std::uint64_t size = std::min<std::uint64_t>(status.st_size, kLargestMap);
  if (size == kLargestMap) {
    notes_.add(fmt::format("Only the first {} MB of {} were read.", kLargestMap >> 20, path));
  }
  while (consumed_ < size) {
    const std::string text = text_at(consumed_, std::min(kChunk, size - consumed_));
    const size_t whole = text.rfind('\n') + 1;
    if (whole == 0) break;
    for (JitSymbol& symbol : parse_perf_map(text)) add(std::move(symbol));
    consumed_ += whole;
    tail_ = text.substr(whole - std::min(whole, kTail), std::min(whole, kTail));
  }
}

// Code is thrown away and its memory used again, so later lines replace earlier ones.
void JitSymbols::add(JitSymbol symbol) {
  auto old = symbols_.upper_bound(symbol.start);
  while (old != symbols_.end() && old->second.start < symbol.end) old = symbols_.erase(old);
  const Address end = symbol.end;
  symbols_.emplace_hint(old, end, std::move(symbol));
}

}  // namespace conclevel::target
