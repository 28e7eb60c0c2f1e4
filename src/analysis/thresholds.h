#pragma once

#include <cstddef>

// The numbers that several stages share, each with its reason. One that a single rule uses stands
// in that rule's file. Times are in seconds.
namespace conclevel::limit {

// Where a test only asks which of two kinds is the commoner.
constexpr double kMost = 0.5;

// Below this share of active time, removing all synchronisation would hardly be noticed.
constexpr double kMaterialShare = 0.10;
// Less than this much of one CPU is housekeeping. A process that wants no more is idle, and
// findings that take no more cannot raise its level, however little else it does.
constexpr double kIdleLoad = 0.05;
// With fewer samples, a material share could go unseen one time in eight.
constexpr double kFewestSamples = 20;
// Enough samples for a share to be within a tenth, or enough measured waits to call them a habit.
constexpr double kAmpleSamples = 100;
constexpr double kAmpleEvents = 20;
// Enough for one object's share, which need only be known to be large.
constexpr double kAmpleObjectSamples = 50;
// With a fifth of what is ample, the error is about twice as large.
constexpr double kFairShareOfAmple = 0.2;
// A wait that a person or a deadline would notice.
constexpr double kNotableStall = 0.005;
// A thread, a lock or the CPUs are the limit when they are busy for this much of the time. The rest
// is lost to hand-overs and to chance.
constexpr double kSaturated = 0.88;

// A switch costs ten system calls, so at one operation in ten it is the main cost.
constexpr double kSwitchingOperations = 0.10;
// An interrupt that wakes a sleeper is credited to a thread that happens to be in a write. A real
// hand-off accounts for nearly all the wake-ups of its channel.
constexpr double kHandoffWakeups = 0.8;
// Waking two can be an accident of timing; waking more is a broadcast.
constexpr double kHerdSize = 2.5;
// A turn that takes as long as this many switches is more than a hand-over and a reply.
constexpr double kSwitchesInLongTurn = 30;
// The holder is to blame if it slept through this much of the time that the lock had waiters.
constexpr double kBlockedHolderShare = 0.4;

// A line with fewer samples is judged together with its like.
constexpr double kHotLineSamples = 5;
// One sample from a second thread on a line could be a wrongly decoded address.
constexpr double kFewestOfSecondThread = 2;
// Where chance predicts fewer meetings on a line than this, their absence says nothing.
constexpr double kTellingMeetings = 4;

// Long enough for fifty to a hundred samples of one busy thread.
constexpr double kPhaseStep = 0.2;
// A shorter stretch is as likely to be a disturbance as a change in the program.
constexpr double kShortestPhase = 0.45;

}  // namespace conclevel::limit
