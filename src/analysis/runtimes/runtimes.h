#pragma once

#include <string_view>
#include <vector>

#include "src/analysis/evidence.h"

// What is known about how libraries and language runtimes wait. It only sharpens a verdict: a
// runtime that is not here is judged by its behaviour.
namespace conclevel {

// A kind of lock, known by the code that waits for it or by the data that it lives in.
struct KnownLock {
  std::vector<std::string_view> functions;  // parts of names, among a stack's innermost frames
  std::string_view symbol;                  // the start of the object's name
  std::string_view title;                   // replaces the object's name, if not empty
  std::string_view advice;                  // replaces the pattern's advice, if not empty
  // Its waiters wake on a timeout to demand it, so sleeps that time out are waits for it.
  bool waits_by_timeout = false;
};

struct Runtime {
  std::string_view name;  // as in ProcessSlice::runtimes; empty if it needs no recognising
  std::vector<KnownLock> locks;
  std::vector<std::string_view> idle_functions;  // a thread that sleeps in these has no work
  std::string_view note;                         // what the kernel cannot see of it
  std::string_view spin_advice;                  // how to make it sleep instead of spinning
};

Runtime cpython_runtime();
Runtime glibc_runtime();
Runtime go_runtime();
Runtime jvm_runtime();
Runtime openmp_runtime();
Runtime postgres_runtime();
Runtime rust_runtime();

// Those that the evidence's processes use.
std::vector<const Runtime*> runtimes_of(const Evidence& evidence);
bool known_idle(const Evidence& evidence, const StackWeights& stacks);
// The kind of lock that most of these stacks wait for, or that has this name; null if none.
const KnownLock* known_lock(const Evidence& evidence, const StackWeights& stacks,
                            std::string_view name);

}  // namespace conclevel
