#include "src/analysis/waits/sites.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

namespace conclevel {
namespace {

constexpr size_t kSitesShown = 4;
constexpr size_t kStacksShown = 8;

// Many samples have only the frames of their own instruction, which in libc says nothing. The
// stacks that reach the user's code speak for those too.
std::vector<std::pair<size_t, double>> telling_stacks(const Evidence& evidence,
                                                      const StackWeights& weights) {
  std::vector<std::pair<size_t, double>> all(weights.begin(), weights.end());
  const auto in_library = [&](const auto& entry) {
    return own_frame(evidence.stacks()[entry.first])->library;
  };
  if (!std::ranges::all_of(all, in_library)) std::erase_if(all, in_library);
  std::ranges::stable_sort(all, std::greater{}, [](const auto& entry) { return entry.second; });
  return all;
}

}  // namespace

bool same_site(const Frame& one, const Frame& other) {
  if (one.function.empty() && other.function.empty()) {
    return one.module == other.module && one.offset == other.offset;
  }
  return one.function == other.function && one.file == other.file && one.line == other.line;
}

std::vector<Frame> sites_of(const Evidence& evidence, const StackWeights& weights) {
  std::vector<std::pair<Frame, double>> sites;
  for (const auto& [stack, weight] : telling_stacks(evidence, weights)) {
    const Frame& frame = *own_frame(evidence.stacks()[stack]);
    auto site = std::ranges::find_if(sites, [&](auto& one) { return same_site(one.first, frame); });
    if (site == sites.end()) site = sites.insert(site, {frame, 0});
    site->second += weight;
  }
  std::ranges::stable_sort(sites, std::greater{}, [](const auto& site) { return site.second; });
  std::vector<Frame> frames;
  for (const auto& site : sites) {
    if (frames.size() < kSitesShown) frames.push_back(site.first);
  }
  return frames;
}

std::optional<size_t> commonest_stack(const Evidence& evidence, const StackWeights& weights) {
  if (weights.empty()) return std::nullopt;
  return telling_stacks(evidence, weights).front().first;
}

std::vector<WeightedStack> ranked_stacks(const Evidence& evidence, const StackWeights& weights) {
  auto stacks = telling_stacks(evidence, weights);
  // A sample's lone instruction counts towards the first whole stack that begins with it.
  for (auto& [part, weight] : stacks) {
    const Stack& frames = evidence.stacks()[part];
    const auto whole = std::ranges::find_if(stacks, [&](const auto& other) {
      const Stack& longer = evidence.stacks()[other.first];
      return other.second > 0 && longer.size() > frames.size() &&
             std::equal(frames.begin(), frames.end(), longer.begin());
    });
    if (whole != stacks.end()) whole->second += std::exchange(weight, 0);
  }
  std::erase_if(stacks, [](const auto& entry) { return entry.second == 0; });
  std::ranges::stable_sort(stacks, std::greater{}, [](const auto& entry) { return entry.second; });
  stacks.resize(std::min(stacks.size(), kStacksShown));
  double total = 0;
  for (const auto& entry : stacks) total += entry.second;
  std::vector<WeightedStack> ranked;
  ranked.reserve(stacks.size());
  for (const auto& [stack, weight] : stacks)
    ranked.push_back({evidence.stacks()[stack], weight / total});
  return ranked;
}

Place place_at(const Evidence& evidence, Pid pid, Address address) {
  const auto named = evidence.names.find({pid, Call::none, address});
  return named == evidence.names.end() ? Place{} : named->second;
}

const runtime::KnownWait* known_by_name(const Evidence& evidence, Pid pid, Address address) {
  const Place place = place_at(evidence, pid, address);
  if (place.name.empty() && place.kind.empty()) return nullptr;
  const runtime::Runtimes runtimes = evidence.runtimes_of(pid);
  for (const std::string& name : {place.name, place.kind}) {
    if (const auto* known = runtime::known_wait(runtimes, {}, name)) return known;
  }
  const bool read = pid != 0 && evidence.processes.at(pid).looks > 0;
  return read ? nullptr : runtime::guessed_wait(runtimes, place.name);
}

std::string in_function(const std::vector<Frame>& sites) {
  if (sites.empty()) return "";
  return " in " +
         (sites.front().function.empty() ? describe(sites.front()) : sites.front().function);
}

Object name_memory(const Evidence& evidence, Pid pid, Address address,
                   const std::vector<Frame>& sites) {
  const Place place = place_at(evidence, pid, address);
  Object object{place.name, std::nullopt, place.region};
  if (address != 0 && (address & kSharedObject) == 0) object.address = address;
  if (!object.name.empty()) return object;
  object.nameless = true;
  object.name = place.region.empty() ? "object" : place.region + " object";
  if (!place.kind.empty()) {
    object.name =
        (std::string_view("AEIOaeio").find(place.kind.front()) == std::string_view::npos ? "a "
                                                                                         : "an ") +
        place.kind + in_function(sites);
  } else if (!sites.empty()) {
    object.name += " used" + in_function(sites);
  } else if (object.address) {
    object.name += fmt::format(" at {:#x}", address);
  }
  return object;
}

}  // namespace conclevel
