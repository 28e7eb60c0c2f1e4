#pragma once

#include <cstddef>

// The tunable numbers of a verdict, each with its reason. Times are in seconds. Where a rule only
// asks "most" or "a quarter" of something, it says so in place.
namespace conclevel::limit {

// The verdict.

// Below this share of active time, removing all synchronisation would hardly be noticed.
constexpr double kMaterialShare = 0.10;
// Less than this much of one CPU is housekeeping. A process that wants no more is idle, and
// findings that take no more cannot raise its level, however little else it does.
constexpr double kIdleLoad = 0.05;
// In a shorter trace a busy program may happen to be asleep.
constexpr double kShortestIdleTrace = 0.05;
// With fewer samples, a material share could go unseen one time in eight.
constexpr double kFewestSamples = 20;
// Enough samples for a share to be within a tenth, or enough measured waits to call them a habit.
constexpr double kAmpleSamples = 100;
constexpr double kAmpleEvents = 20;
// A verdict has high confidence if it survives this many standard errors, and medium if one.
constexpr double kSureErrors = 3;
// More than this share of the evidence lost, or undecoded, could hide a material finding.
constexpr double kTolerableLoss = 0.10;
// A hypervisor that takes this much of the CPUs' time changes how threads meet: one runs alone, or
// waits for a holder that seems to be running. At twice as much, they hardly run together.
constexpr double kDistortingSteal = 0.20;
// The kernel counts busy and stolen time in hundredths of a second, so less than this says nothing.
constexpr double kMeasurableCpu = 0.2;
// Smaller findings are within the sampling error of nothing.
constexpr double kListedShare = 0.005;
constexpr std::size_t kListedFindings = 20;
// A wait that a person or a deadline would notice.
constexpr double kNotableStall = 0.005;

// Levels of one object.

// A switch costs ten system calls, so at one operation in ten it is the main cost.
constexpr double kSwitchingOperations = 0.10;
// The least that a sleep and its wake-up cost the two threads.
constexpr double kCheapestSwitch = 5e-6;
// Level 3 needs a system call on most operations.
constexpr double kCallingOperations = 0.5;
// A lock operation is an acquire and a release.
constexpr double kAtomicsPerOperation = 2;
// A sleep and its wake-up involve about ten cold atomics of their own, which are not operations.
constexpr double kAtomicTimePerSleep = 1e-6;

// Waits.

// A mutex always expects the same value; a counter passes through it by chance.
constexpr double kLockValueShare = 0.9;
// Threads that sleep this often, and run this briefly in between, spend their time on switching.
constexpr double kFrequentSleeps = 1000;  // a second
constexpr double kBriefRun = 100e-6;
// An interrupt that wakes a sleeper is credited to a thread that happens to be in a write. A real
// hand-off accounts for nearly all the wake-ups of its channel.
constexpr double kHandoffWakeups = 0.8;
// A waker takes its turn as a waiter if it waits at least this often for each thread that it wakes.
constexpr double kTakesTurns = 0.02;
// With fewer waits than this for each wake call, the caller cannot be checking for waiters.
constexpr double kWaitsPerNeedlessWake = 0.05;
// Waking two can be an accident of timing; waking more is a broadcast.
constexpr double kHerdSize = 2.5;
// The holder is to blame if it slept through this much of the time that the lock had waiters.
constexpr double kBlockedHolderShare = 0.4;
// Waiters are behind a working holder only if it wanted a CPU for this much of that time.
constexpr double kWorkingHolderShare = 0.25;
// A mutex and its condition variable, declared together, span at most this many bytes.
constexpr std::size_t kCompanionBytes = 112;
// With more busy futex words than this, the minor ones are judged as one.
constexpr std::size_t kManyWords = 32;
constexpr double kMinorWordShare = 0.02;
// Both ends of a cycle must have been asleep this long, so that their owners were read at rest.
constexpr double kDeadlockAge = 0.05;
// A lock wait is stuck if it spans the trace, or this long, and the trace is no glimpse.
constexpr double kStuckShare = 0.9;
constexpr double kStuckAge = 2;
constexpr double kShortestStuckTrace = 0.2;

// Yields and threads.

// A waiting loop yields a few times for each operation, so this many switching yields make one
// operation in ten switch.
constexpr double kSwitchingYields = 0.03;
// A thread that is off the CPU this long for each switch has lost a time slice, not a turn.
constexpr double kTimeSlice = 0.5e-3;
// Threads that are held up spend all their CPU time in the yield and the loop around it.
constexpr double kStalledYieldShare = 0.7;
// Fewer new threads than this a second cannot take a material share of one CPU.
constexpr double kChurnRate = 500;

// Cache lines.

// A line with fewer samples, or a smaller share of all, is judged together with its like. Plain
// accesses need more, since most busy loops have some.
constexpr double kHotLineSamples = 5;
constexpr double kHotAtomicShare = 0.01;
constexpr double kHotPlainShare = 0.05;
// Threads that use a line at the same time are seen on it together about as often as chance
// predicts. Threads that take turns almost never are.
constexpr double kConcurrentShare = 0.25;
// Where chance predicts fewer meetings than this, their absence says nothing.
constexpr double kTellingMeetings = 4;
// One transfer of a line stalls both sides about equally. A thread with ten times the samples of
// all the others is mostly using the line alone.
constexpr double kPasserBy = 10;
// If fewer meetings than this are on one word, padding would remove nearly all of them.
constexpr double kSameWordShare = 0.1;
// A spin lock's threads spend at least this much time outside the loop; idle pollers do not.
constexpr double kSpinProgress = 0.02;
// Any spin lock stalls when the tracer or a daemon takes a CPU. Less than this share is that.
constexpr double kStalledSpinShare = 0.15;

// Phases.

// Long enough for a hundred samples of one busy thread.
constexpr double kPhaseStep = 0.2;
// A shorter stretch is as likely to be a disturbance as a change in the program.
constexpr double kShortestPhase = 0.45;

}  // namespace conclevel::limit
