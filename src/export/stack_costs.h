#pragma once

#include "conclevel/model/report.h"

// A Report's time, divided among stacks: what folded stacks, pprof and the flame graphs show.
namespace conclevel {

// The pointers are into the Report.
struct StackCost {
  Stack frames;
  double seconds = 0;
  double count = 0;  // waits, or else operations; 0 if they were not counted
  const Finding* finding = nullptr;
  const Waiting* waiting = nullptr;
};

// The findings' time, where it is paid.
std::vector<StackCost> lost_by_waiter(const Report& report);
// The same time, where it is caused: in the code that holds what the others wait for.
std::vector<StackCost> lost_by_holder(const Report& report);
// Every wait. Those with a `finding` are in the two lists above as well.
std::vector<StackCost> waits_by_stack(const Report& report);

}  // namespace conclevel
