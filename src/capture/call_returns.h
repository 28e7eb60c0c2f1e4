#pragma once

#include <unordered_map>

#include "conclevel/abi.h"
#include "conclevel/model/snapshot.h"

namespace conclevel {

// The kernel enters and leaves a system call with interrupts off. A timer that fires then is taken
// at the first instruction back in user code, and a third of a short call's time would pass for the
// program's own. This gives such samples back to the call.
class CallReturns {
 public:
  void attribute(const cl_registers& registers, Sample& sample);

 private:
  // The call's number is gone by then, so it is learnt from samples inside calls from that place.
  std::unordered_map<Address, Call> calls_;
};

}  // namespace conclevel
