#include "src/runtime/jvm/pauses.h"

#include <utility>

namespace conclevel::runtime::jvm {

// The counters that `jstat` shows are a chain of entries, each with a name and a value.
Pauses::Pauses(VmStructs& vm) : target_(vm.target()) {
  const Address start = read_field(target_, 0, vm.field({"PerfMemory::_prologue"}));
  const Field first = vm.field({"PerfDataPrologue::entry_offset"});
  const Field length = vm.field({"PerfDataEntry::entry_length"});
  const Field name_at = vm.field({"PerfDataEntry::name_offset"});
  const Field value_at = vm.field({"PerfDataEntry::data_offset"});
  const Block all(target_, start, read_field(target_, start, vm.field({"PerfDataPrologue::used"})));
  const std::string_view text(reinterpret_cast<const char*>(all.bytes().data()),
                              all.bytes().size());
  const auto member = [&](Address entry, Field field) { return all[{entry + field.offset, 4}]; };
  for (Address at = all[first]; at < text.size() && member(at, length) != 0;
       at += member(at, length)) {
    std::string_view name = text.substr(std::min(at + member(at, name_at), text.size()), 32);
    name = name.substr(0, name.find('\0'));
    if (name == "sun.rt.safepointTime") counter_ = start + at + member(at, value_at);
    if (name == "sun.os.hrt.frequency") ticks_a_second_ = all[{at + member(at, value_at)}];
  }
}

double Pauses::since_last(double now, bool collecting) {
  const std::optional<double> before = std::exchange(last_time_, now);
  if (counter_ == 0 || ticks_a_second_ == 0) return before && collecting ? now - *before : 0;
  const auto ticks = target_.value_at<std::uint64_t>(counter_);
  if (!ticks) return 0;
  const std::uint64_t earlier = std::exchange(last_ticks_, *ticks);
  // A pause is counted when it ends, so it may be longer than the time since the last look.
  constexpr double kLongestPause = 600;
  const double seconds = (*ticks - earlier) / ticks_a_second_;
  return before && seconds < kLongestPause ? seconds : 0;
}

}  // namespace conclevel::runtime::jvm
