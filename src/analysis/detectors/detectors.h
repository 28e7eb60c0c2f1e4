#pragma once

#include <fmt/core.h>

#include <algorithm>

#include "conclevel/base/units.h"
#include "src/analysis/case.h"
#include "src/analysis/sites.h"
#include "src/analysis/thresholds.h"

namespace conclevel {

void detect_deadlock(Case& c);
void detect_stuck_lock(Case& c);
void detect_thread_churn(Case& c);
void detect_preempted_spin(Case& c);
void detect_yield_loop(Case& c);
void detect_kernel_lock(Case& c);
void detect_blocked_holder(Case& c);
void detect_herd(Case& c);
void detect_queued_lock(Case& c);
void detect_handoff(Case& c);
void detect_needless_wake(Case& c);
void detect_eventfd_wake(Case& c);
void detect_lock(Case& c);
void detect_spin_lock(Case& c);
void detect_sharing(Case& c);
void detect_uncontended_atomic(Case& c);

// Each sees only what those before it left, so the more specific explanation comes first, and a
// condition variable before the mutex that goes with it.
inline constexpr std::array kDetectors{
    detect_deadlock,    detect_stuck_lock,  detect_thread_churn,   detect_preempted_spin,
    detect_yield_loop,  detect_kernel_lock, detect_blocked_holder, detect_herd,
    detect_queued_lock, detect_handoff,     detect_needless_wake,  detect_eventfd_wake,
    detect_lock,        detect_spin_lock,   detect_sharing,        detect_uncontended_atomic,
};

// Shared by the detectors of waits that have not ended. Null if the wait is in no group.
WaitGroup* group_of_wait(Case& c, const ThreadEvidence& thread);
// The own frame of the sleep that a thread is in, or none.
std::vector<Frame> wait_sites(const Evidence& evidence, const ThreadEvidence& thread);
// "sleeps", "reads", and so on, for a holder that is in this call.
std::string_view blocked_doing(Call call);
// Whether threads take turns at a line that they spin on, as at a lock or a barrier. Pollers do
// not.
bool spun_for_in_turn(const Evidence& evidence, const CellSet& line);
// A sentence naming the other process that takes the target's CPUs most; empty if there is none.
std::string rival_sentence(const Evidence& evidence);

}  // namespace conclevel
