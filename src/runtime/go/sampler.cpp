#include "src/runtime/go/sampler.h"

#include <algorithm>
#include <array>
#include <tuple>

namespace conclevel::runtime::go {
namespace {

constexpr size_t kVisitsOfEachKind = 192;
constexpr std::uint8_t kInterest = 32;
// A goroutine's count of turns has eight bits, so one time in 256 a busy one seems not to have run.
constexpr std::uint8_t kSightingsForAge = 3;

size_t stride_for(size_t population) {
  return std::max<size_t>(1, (population + kVisitsOfEachKind - 1) / kVisitsOfEachKind);
}

}  // namespace

// The list only grows, and the runtime publishes a new copy of it before the new length.
bool Sampler::add_new_slots() {
  const auto count = target_.value_at<std::uint64_t>(program_.goroutine_count);
  if (!count) return false;
  overflowed_ = *count > kMostGoroutines;
  const size_t known = slots_.size();
  const size_t wanted = std::min<size_t>(*count, kMostGoroutines);
  if (wanted <= known) return true;

  const Address list = target_.value_at<Address>(program_.goroutine_list).value_or(0);
  const std::string pointers = read_bytes(target_, list + known * kWord, (wanted - known) * kWord);
  slots_.resize(known + pointers.size() / kWord);
  for (size_t i = known; i < slots_.size(); ++i) {
    slots_[i].address = load<Address>(pointers, (i - known) * kWord);
  }
  watch_unusual(known);
  return true;
}

// Goroutines are alike if one statement started them and they wait at one depth for one reason.
// That takes no stack to tell. The smallest such groups are watched.
void Sampler::watch_unusual(size_t first_slot) {
  constexpr size_t kAtOnce = 512;
  struct Alike {
    size_t count = 0;
    std::vector<size_t> first_few;
  };
  std::map<std::tuple<Address, Address, std::uint8_t>, Alike> groups;
  for (size_t start = first_slot; start < slots_.size(); start += kAtOnce) {
    const size_t end = std::min(start + kAtOnce, slots_.size());
    Batch batch;
    for (size_t i = start; i < end; ++i) batch.add(slots_[i].address, program_.layout.g.bytes);
    batch.read(target_);
    for (size_t i = start; i < end && groups.size() < 16 * kAtOnce; ++i) {
      const Goroutine found = parse_goroutine(program_.layout, batch[i - start]);
      if (found.status == Status::absent) continue;
      Alike& alike = groups[{found.started_at, found.stack.size, found.reason}];
      if (++alike.count <= kVisitsOfEachKind) alike.first_few.push_back(i);
    }
  }
  std::vector<const Alike*> by_size;
  by_size.reserve(groups.size());
  for (const auto& [key, alike] : groups) by_size.push_back(&alike);
  std::ranges::stable_sort(by_size, {}, &Alike::count);
  size_t taken = 0;
  for (const Alike* alike : by_size) {
    if ((taken += alike->count) > kVisitsOfEachKind) break;
    for (const size_t i : alike->first_few) watch(slots_[i]);
  }
}

void Sampler::watch(Slot& slot) {
  if (slot.interest == 0) watched_.push_back(&slot - slots_.data());
  slot.interest = kInterest;
}

std::vector<Sampler::Visit> Sampler::choose() {
  std::erase_if(watched_, [&](size_t i) {
    if (slots_[i].interest == 1) slots_[i].interest = 0;
    return slots_[i].interest == 0;
  });
  std::vector<Visit> visits;
  std::array<std::vector<Slot*>, 2> kinds;
  for (const size_t i : watched_) {
    Slot& slot = slots_[i];
    kinds.at(slot.wait && slot.wait->is_blocked() ? 1 : 0).push_back(&slot);
  }
  for (const std::vector<Slot*>& kind : kinds) {
    const size_t near = stride_for(kind.size());
    for (size_t i = look_ % near; i < kind.size(); i += near) {
      --kind[i]->interest;
      visits.push_back({kind[i], static_cast<double>(near), true});
    }
  }
  const size_t far = stride_for(slots_.size() - watched_.size());
  for (size_t i = look_ % far; i < slots_.size(); i += far) {
    if (slots_[i].interest == 0) visits.push_back({&slots_[i], static_cast<double>(far), false});
  }
  return visits;
}

void Sampler::compare_with_last(Visit& visit, double now) {
  Slot& slot = *visit.slot;
  const Goroutine& found = visit.goroutine;
  const bool seen_before = slot.visited != 0;
  if (seen_before) {
    const int turns = found.id == slot.id ? static_cast<std::uint8_t>(found.turns - slot.turns) : 1;
    visit.turns = turns / static_cast<double>(look_ - slot.visited);
  }
  // A goroutine can make any number of system calls without a trace in its `g`.
  const bool parked = found.status != Status::running && found.status != Status::in_call;
  if (seen_before && parked && found.wait_mark == slot.wait_mark) {
    slot.sightings = std::min<std::uint8_t>(slot.sightings + 1, kSightingsForAge);
    // The first sighting came some time after its look began, but before the next did.
    if (slot.sightings == 2) slot.since = now;
    if (slot.sightings == kSightingsForAge) visit.age = now - slot.since;
  } else {
    if (seen_before || !parked) watch(slot);
    slot.wait = nullptr;
    slot.sightings = 1;
  }
  slot.wait_mark = found.wait_mark;
  slot.id = found.id;
  slot.turns = found.turns;
  slot.visited = look_;
}

std::vector<Sampler::Visit> Sampler::visit(double now) {
  if (!add_new_slots()) return {};
  ++look_;
  std::vector<Visit> visits = choose();
  Batch batch;
  for (const Visit& visit : visits) batch.add(visit.slot->address, program_.layout.g.bytes);
  batch.read(target_);
  for (size_t i = 0; i < visits.size(); ++i) {
    visits[i].goroutine = parse_goroutine(program_.layout, batch[i]);
    compare_with_last(visits[i], now);
  }
  std::erase_if(visits, [](const Visit& at) { return at.goroutine.status == Status::absent; });
  return visits;
}

}  // namespace conclevel::runtime::go
