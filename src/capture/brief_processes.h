#pragma once

#include "conclevel/model/snapshot.h"

namespace conclevel {

// The hooks add a process that is gone within 10 ms to the brief threads of an ancestor, and say
// nothing else of its life. What was seen of it comes here, as a slice that has no birth. This
// moves that into the ancestor's slice, without the addresses, which mean nothing there.
void adopt_brief_process(ProcessSlice& ancestor, const ProcessSlice& brief);

// The kernel has not yet counted a process's last stretch on a CPU when it reports the exit, nor
// the freeing of its memory. For a brief one that is most of its time, which samples show.
void estimate_brief_time(ProcessSlice& ancestor, double sample_period);

constexpr const char* kBriefProcessesNote =
    "Many processes were too short-lived to read. Their CPU time is an estimate, and their own "
    "code counts as level 0.";

}  // namespace conclevel
