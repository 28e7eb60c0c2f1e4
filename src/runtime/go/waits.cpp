#include "src/runtime/go/waits.h"

#include <algorithm>
#include <limits>
#include <utility>

namespace conclevel::runtime::go {
namespace {

// A select on more is reported as a select, on no object.
constexpr size_t kMostCases = 6;
constexpr size_t kMostChannelKinds = 1024;

bool is_on_channels(const Wait& wait) {
  return wait.activity == Activity::send || wait.activity == Activity::receive ||
         wait.activity == Activity::select;
}

std::uint32_t as_capacity(std::uint64_t number) {
  return number <= std::numeric_limits<std::int32_t>::max() ? number : 0;
}

}  // namespace

std::vector<std::shared_ptr<const Wait>> WaitReader::read(std::span<const Subject> subjects) {
  Batch copies;
  Batch afterwards;
  for (const auto& [address, goroutine] : subjects) {
    copies.add(goroutine.stack.start, std::min<size_t>(goroutine.stack.size, Stacks::kMostBytes));
    afterwards.add(address, program_.layout.g.bytes);
  }
  copies.read(target_);
  afterwards.read(target_);

  std::vector<Wait> waits(subjects.size());
  std::vector<bool> moved(subjects.size());
  for (size_t i = 0; i < subjects.size(); ++i) {
    const Goroutine& goroutine = subjects[i].goroutine;
    // One that has run and come back is accepted, or those that switch fastest would never be seen.
    // A copy that was torn meanwhile fails its walk.
    moved[i] = !goroutine.at_same_place(parse_goroutine(program_.layout, afterwards[i]));
    if (moved[i]) continue;
    const auto [path, object] = stacks_.unwind(goroutine, copies[i]);
    waits[i].path = path;
    if (!path || goroutine.status != Status::waiting) continue;
    waits[i].activity = path->parking.activity;
    waits[i].object = object;
    read_limit(waits[i]);
  }

  read_queues(subjects, waits);
  std::vector<Channels> channels = find_channels(subjects, waits);
  read_channels(channels);
  std::vector<std::shared_ptr<const Wait>> result(subjects.size());
  for (size_t i = 0; i < subjects.size(); ++i) {
    if (!channels[i].empty()) settle_on_channel(std::move(channels[i]), waits[i]);
    if (!moved[i]) result[i] = std::make_shared<const Wait>(std::move(waits[i]));
  }
  return result;
}

// Where the runtime records the queue, that beats an argument which no second frame confirms: a new
// compiler may keep the argument elsewhere.
void WaitReader::read_queues(std::span<const Subject> subjects, std::span<Wait> waits) {
  const auto& sudog = program_.layout.sudog;
  Batch batch;
  std::vector<size_t> queued;
  for (size_t i = 0; i < subjects.size(); ++i) {
    const Goroutine& goroutine = subjects[i].goroutine;
    const CallPath* path = waits[i].path.get();
    if (path == nullptr || path->parking.queue_offset == 0) continue;
    if (goroutine.status != Status::waiting || goroutine.waiting == 0) continue;
    if (path->witness_call && waits[i].object != 0) continue;
    batch.add(goroutine.waiting, sudog.bytes);
    queued.push_back(i);
  }
  batch.read(target_);
  for (size_t number = 0; number < queued.size(); ++number) {
    Wait& wait = waits[queued[number]];
    const Address queue = value_of(batch[number], sudog.elem);
    const bool own = value_of(batch[number], sudog.g) == subjects[queued[number]].address;
    wait.object = own && queue != 0 ? queue - wait.path->parking.queue_offset : 0;
  }
}

void WaitReader::read_limit(Wait& wait) {
  const std::string_view kind = wait.path->parking.kind;
  const Field limit = kind == kWeighted    ? Field{0, kWord}
                      : kind == kDatabase  ? program_.layout.max_open
                      : kind == kTransport ? program_.layout.max_conns_per_host
                                           : Field{};
  if (wait.object != 0 && limit.size > 0) {
    wait.capacity = as_capacity(target_.value_at<Address>(wait.object + limit.offset).value_or(0));
  }
  // Nobody waits for a pool without a size, so that address was not the pool's.
  if (limit.size > 0 && wait.capacity == 0) wait.object = 0;
  // Without a limit, a request for a connection waits only for it to be dialled.
  if (kind == kTransport && wait.capacity == 0) wait = {wait.path, Activity::io};
}

// A goroutine has a list with one `sudog` for each channel. The lists are followed side by side.
std::vector<WaitReader::Channels> WaitReader::find_channels(std::span<const Subject> subjects,
                                                            std::span<Wait> waits) {
  const auto& sudog = program_.layout.sudog;
  std::vector<Channels> channels(subjects.size());
  std::vector<std::pair<size_t, Address>> next;
  for (size_t i = 0; i < subjects.size(); ++i) {
    const Address first = subjects[i].goroutine.waiting;
    if (is_on_channels(waits[i]) && first != 0) next.emplace_back(i, first);
  }
  while (!next.empty()) {
    Batch batch;
    for (const auto& [i, address] : next) batch.add(address, sudog.bytes);
    batch.read(target_);
    size_t number = 0;
    for (const auto& [i, address] : std::exchange(next, {})) {
      const std::string_view bytes = batch[number++];
      // A sudog goes to another goroutine as soon as its wait is over.
      if (value_of(bytes, sudog.g) != subjects[i].address || channels[i].size() == kMostCases) {
        channels[i].clear();
        continue;
      }
      channels[i].push_back({value_of(bytes, sudog.c)});
      if (const Address link = value_of(bytes, sudog.waitlink)) next.emplace_back(i, link);
    }
  }
  return channels;
}

void WaitReader::read_channels(std::span<Channels> all) {
  const auto& hchan = program_.layout.hchan;
  Batch batch;
  for (const Channels& channels : all) {
    for (const Channel& channel : channels) batch.add(channel.address, hchan.bytes);
  }
  batch.read(target_);
  size_t number = 0;
  for (Channels& channels : all) {
    for (Channel& channel : channels) {
      const std::string_view bytes = batch[number++];
      channel = {channel.address,
                 value_of(bytes, hchan.elemtype),
                 value_of(bytes, hchan.dataqsiz),
                 value_of(bytes, hchan.elemsize) == 0,
                 value_of(bytes, hchan.sendq) != 0,
                 value_of(bytes, hchan.recvq) != 0};
    }
    const auto unread = [](const Channel& channel) { return channel.element_type == 0; };
    if (std::ranges::any_of(channels, unread)) channels.clear();
  }
}

// A select's timers and its channels for cancelling say when it gives up, and not what it wants.
void WaitReader::settle_on_channel(Channels channels, Wait& wait) {
  const bool select = wait.activity == Activity::select;
  const auto is_timer = [&](const Channel& channel) {
    return wait.activity != Activity::send && !channel.has_senders && channel.capacity == 1 &&
           channel_kind(channel.element_type) == "chan time.Time";
  };
  wait.timed = std::erase_if(channels, is_timer) > 0;
  if (select && (wait.timed || channels.size() > 1)) {
    std::erase_if(channels, [](const Channel& channel) {
      return channel.carries_nothing && channel.capacity == 0 && !channel.has_senders;
    });
  }
  if (channels.empty() && wait.timed) wait.activity = Activity::timer;
  if (channels.size() != 1) return;

  const Channel& channel = channels.front();
  if (select) {
    if (channel.has_senders == channel.has_receivers) return;
    wait.activity = channel.has_senders ? Activity::send : Activity::receive;
  }
  wait.object = channel.address;
  wait.element_type = channel.element_type;
  wait.capacity = as_capacity(channel.capacity);
  // A buffer of empty values counts permits. But an idle worker also receives from one, to be told
  // of work: mostly in a select or a range, or with room for one value.
  const bool takes_token = !select && !wait.path->ranges_over_channel && channel.capacity > 1;
  if (channel.carries_nothing && channel.capacity > 0 &&
      (wait.activity == Activity::send || takes_token)) {
    wait.activity = Activity::permit;
  }
}

const std::string& WaitReader::channel_kind(Address element_type) {
  if (channel_kinds_.size() >= kMostChannelKinds) channel_kinds_.clear();
  const auto [known, fresh] = channel_kinds_.try_emplace(element_type);
  if (fresh) {
    const std::string element = type_name(target_, program_.types, element_type);
    known->second = element.empty()          ? "channel"
                    : element == "struct {}" ? "chan struct{}"
                                             : "chan " + element;
  }
  return known->second;
}

}  // namespace conclevel::runtime::go
