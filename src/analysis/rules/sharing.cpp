// Threads on different CPUs use one cache line at the same time, and at least one writes it. Data
// that passes from one thread to the next is healthy, so being seen on the line together is the
// test.
#include "src/analysis/rules/table.h"

namespace conclevel {
namespace {

// A line with a smaller share of all samples is judged together with its like. Plain accesses need
// more, since most busy loops have some.
constexpr double kHotAtomicShare = 0.01;
constexpr double kHotPlainShare = 0.05;
// With this share of its samples on atomics, a line's other accesses are only their lead-up.
constexpr double kAtomicLineShare = 0.25;
// Threads that use a line at the same time are seen on it together about as often as chance
// predicts. Threads that take turns almost never are.
constexpr double kConcurrentShare = 0.25;
// If fewer meetings than this are on one word, padding would remove nearly all of them.
constexpr double kSameWordShare = 0.1;
// Twice the telling number, so that a quarter of them would still be more than one.
constexpr double kSureMeetings = 2 * limit::kTellingMeetings;
// An instruction that met another thread once may have done so by a wrongly decoded address.
constexpr double kRepeatedMeetings = 2;

struct Sharing {
  bool same_word = false;
  bool atomic = false;
  bool is_lock = false;

  std::vector<std::string> evidence(const Subject& subject) const {
    const size_t threads = std::max<size_t>(2, subject.cells.by_thread().size());
    return {fmt::format("{} use {} at the same time; {} of CPU time goes to those accesses.",
                        counted(threads, "thread"),
                        same_word ? "one word" : "different words of one line",
                        human_share(subject.cpu_share))};
  }
  Advice advice(const Subject& /*subject*/) const {
    if (is_lock)
      return {
          "Split the lock by shard or by thread, take it once for a batch, or shorten the section.",
          1};
    if (same_word)
      return {
          "Give each thread or CPU its own copy and combine them when read, or accumulate locally "
          "and publish now and then.",
          1};
    return {
        "Put what different threads write on different cache lines (alignas(128)), or accumulate "
        "in a local variable and store once.",
        atomic ? 1 : 0, false};
  }
  void complete(const Subject& subject, Finding& finding) const {
    finding.line_map = subject.cells.map(subject.seen.evidence);
  }
};

bool is_hot(const Observed& seen, const CellSet& cells) {
  const bool atomic = cells.samples(Access::atomic) >= kAtomicLineShare * cells.samples();
  const double share = atomic ? kHotAtomicShare : kHotPlainShare;
  return cells.samples() >= std::max(limit::kHotLineSamples, share * seen.evidence.samples);
}

// Whether the threads use the same words, and not only the same line.
bool share_words(const CellSet& cells) {
  const double met = cells.sum(&Cell::met);
  if (met >= limit::kAmpleEvents) return cells.sum(&Cell::met_word) > kSameWordShare * met;
  std::map<std::pair<LineKey, int>, CellSet> words;
  for (const CellSet::Member& member : cells.members)
    words[{member.line, member.key.offset}].members.push_back(member);
  double shared = 0;
  for (const auto& [word, users] : words) shared += users.minority();
  return shared > kSameWordShare * cells.minority();
}

Proposal propose_shared(const Observed& seen, const CellSet& cells, double share,
                        Confidence at_most) {
  const bool atomic = cells.samples(Access::atomic) > 0;
  const bool same = share_words(cells);
  const Access named_after = atomic ? Access::atomic : Access::store;
  const runtime::KnownWait* known = cells.known_wait(seen.evidence, named_after);
  const bool is_lock = same && known != nullptr && known->role == Role::lock;
  Proposal proposal = propose_on(cells, named_after, 2,
                                 is_lock ? Pattern::contended_lock
                                 : same  ? Pattern::true_sharing
                                         : Pattern::false_sharing);
  proposal.cell_share = share;
  proposal.at_most = at_most;
  if (atomic)
    proposal.operations =
        share * cells.samples(Access::atomic) * seen.sample_seconds / seen.prices.contended;
  proposal.cpu_share_left =
      (atomic ? seen.prices.atomic : seen.prices.plain) / seen.prices.contended;
  proposal.facts = facts_of<Sharing>(same, atomic, is_lock);
  return proposal;
}

std::optional<Proposal> propose_for_hot_line(const Observed& seen, const CellSet& cells) {
  const double expected = cells.expected_meetings(seen.evidence.ticks);
  const double met = cells.sum(&Cell::met);
  if (cells.minority() < limit::kFewestOfSecondThread || expected == 0) return std::nullopt;
  const bool seen_together = met >= limit::kTellingMeetings && met >= kConcurrentShare * expected;
  const bool cannot_tell = expected < kSureMeetings && cells.samples(Access::atomic) > 0;
  if ((!seen_together && !cannot_tell) || cells.contendable_share() < limit::kMost)
    return std::nullopt;
  return propose_shared(seen, cells, cells.contendable_share(),
                        seen_together ? Confidence::high : Confidence::low);
}

// Words that only lie on a lock's line are a finding of their own, whatever becomes of the lock.
void propose_beside_locks(const Observed& seen, Proposals& proposals) {
  for (const WaitGroup& group : seen.groups) {
    if (group.cells.members.empty() || group.scattered) continue;
    CellSet beside = seen.lines.at(group.cells.members.front().line);
    std::erase_if(beside.members, [&](const CellSet::Member& member) {
      return std::ranges::count(group.cells.members, member.cell, &CellSet::Member::cell) > 0;
    });
    if (is_hot(seen, beside))
      proposals.push_back(propose_shared(seen, beside, 1, Confidence::high));
  }
}

// Threads that work through an array side by side are on no line for long, but often on the same
// one. How often, against how often they are both in that code, is the share that is contended.
void propose_for_moving_lines(const Observed& seen, CellSet moving, Proposals& proposals) {
  std::map<Address, double> meetings;
  for (const CellSet::Member& member : moving.members)
    meetings[member.key.code] += member.cell->met;
  std::erase_if(moving.members,
                [&](const auto& member) { return meetings[member.key.code] < kRepeatedMeetings; });
  const double met = moving.sum(&Cell::met);
  const double share = std::min(1.0, ratio(met, moving.expected_meetings(seen.evidence.ticks)));
  if (met < kSureMeetings || share < kConcurrentShare) return;
  proposals.push_back(propose_shared(seen, moving, share,
                                     share >= limit::kMost ? Confidence::medium : Confidence::low));
}

}  // namespace

Proposals propose_sharing(const Observed& seen) {
  Proposals proposals;
  if (!seen.sees_instructions()) return proposals;
  propose_beside_locks(seen, proposals);
  CellSet cool;
  for (const auto& [key, cells] : seen.lines) {
    if (!is_hot(seen, cells)) {
      cool.add(cells);
    } else if (auto proposal = key.line != 0 ? propose_for_hot_line(seen, cells) : std::nullopt) {
      proposals.push_back(std::move(*proposal));
    }
  }
  propose_for_moving_lines(seen, std::move(cool), proposals);
  return proposals;
}

}  // namespace conclevel
