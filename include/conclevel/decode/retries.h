#pragma once

#include <functional>
#include <unordered_map>

#include "conclevel/decode/decoder.h"
#include "conclevel/model/frame_layout.h"
#include "conclevel/model/generated_code.h"

namespace conclevel {

// Tells a thread that sleeps in order to try again, for a lock or until a word changes, from one
// that sleeps between pieces of work. It reads the loop round the call of the sleep function.
class RetryFinder {
 public:
  // The function around an address, without inlined calls; empty if it has no name.
  using FunctionName = std::function<std::string(Address)>;

  RetryFinder(Arch arch, CodeSource& source, FunctionName name)
      : arch_(arch), source_(source), name_(std::move(name)) {}

  // For a thread in a timer's sleep. `calls` are innermost first, and begin where it sleeps.
  bool is_retrying(std::span<const CallSite> calls, const StackCopy& stack);
  // For when other code may have been mapped at the same addresses.
  void forget();

  struct Site {
    bool retries = false;
    // Compilers merge calls of one function. If this one also makes other sleeps, this is the
    // argument that is the retry's alone.
    std::optional<std::uint64_t> duration;
  };
  // Of the call of a sleep function that returns to this address. Cached.
  const Site& site_at(Address return_address);

 private:
  bool is_in_sleep_function(Address address);

  Arch arch_;
  CodeSource& source_;
  FunctionName name_;
  std::unordered_map<Address, bool> sleep_functions_;
  std::unordered_map<Address, Site> sites_;
};

}  // namespace conclevel
