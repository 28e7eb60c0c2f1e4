#pragma once

#include "src/runtime/go/stacks.h"

namespace conclevel::runtime::go {

// Where a stopped goroutine is, and what it waits for. It holds until the goroutine runs again.
struct Wait {
  std::shared_ptr<const CallPath> path;  // null if the stack could not be read
  Activity activity = Activity::unknown;
  Address object = 0;
  Address element_type = 0;  // if the object is a channel
  std::uint32_t capacity = 0;
  bool timed = false;

  bool is_blocked() const { return activity == Activity::lock || activity == Activity::permit; }
};

// Reads the stacks of stopped goroutines, and the objects that they wait on.
class WaitReader {
 public:
  struct Subject {
    Address address = 0;
    Goroutine goroutine;
  };

  WaitReader(Target& target, const Program& program)
      : target_(target), program_(program), stacks_(target, program) {}

  // One for each subject: null if it went elsewhere while it was read.
  std::vector<std::shared_ptr<const Wait>> read(std::span<const Subject> subjects);
  // "chan int"
  const std::string& channel_kind(Address element_type);

 private:
  struct Channel {
    Address address = 0;
    Address element_type = 0;
    std::uint64_t capacity = 0;
    bool carries_nothing = false;
    bool has_senders = false;
    bool has_receivers = false;
  };
  using Channels = std::vector<Channel>;

  void read_queues(std::span<const Subject> subjects, std::span<Wait> waits);
  std::vector<Channels> find_channels(std::span<const Subject> subjects, std::span<Wait> waits);
  void read_channels(std::span<Channels> all);
  void settle_on_channel(Channels channels, Wait& wait);
  void read_limit(Wait& wait);

  Target& target_;
  const Program& program_;
  Stacks stacks_;
  std::unordered_map<Address, std::string> channel_kinds_;
};

}  // namespace conclevel::runtime::go
