#pragma once

#include <map>
#include <memory>

#include "conclevel/model/snapshot.h"

// Names cost far more than counts, so only what could become a finding gets one.
namespace conclevel {

class Inspector;

// Gives each distinct stack of a slice its id.
class StackTable {
 public:
  StackId add(Stack stack);
  // For a stack that is kept and added again and again. It may be null.
  StackId add(const std::shared_ptr<const Stack>& stack);
  std::vector<Stack> take();

 private:
  std::map<Stack, StackId> ids_;
  std::map<std::shared_ptr<const Stack>, StackId> kept_ids_;
};

// Whether a wait is like one for a lock, by its operation and the value that it expects.
bool may_be_lock(const OpenWait& wait);

// The objects worth a name, the busiest first. `thorough` includes those that are hardly used.
std::vector<NamedObject> objects_to_name(const ProcessSlice& slice, bool thorough);
Place name_object(const NamedObject& object, Inspector& inspector);
// Gives source lines to the samples that may show contention and have no stack.
void place_samples(ProcessSlice& slice, Inspector& inspector, StackTable& stacks);
// Replaces addresses in shared memory by ones that are the same in every process.
void unify_shared(ProcessSlice& slice, Inspector& inspector);

}  // namespace conclevel
