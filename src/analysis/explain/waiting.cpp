// "Where threads wait": every wait, by its place in the code.
#include "src/analysis/explain/explain.h"

namespace conclevel {
namespace {

// The rest are added up by role.
constexpr size_t kMostWaitsListed = 40;

std::string_view words_for(Reason reason) {
  switch (reason) {
    case Reason::call:
      return "going by its system call";
    case Reason::runtime:
      return "its runtime or library waits there for that";
    case Reason::lock_in_use:
      return "it waits as a mutex does, and is used as one";
    case Reason::lock_value_only:
      return "it waits as a mutex does, but so do joins and idle workers, and no frame has a name";
    case Reason::glimpsed:
      return "a wait for a lock that was seen too seldom to be measured";
    case Reason::rapid_turns:
      return "its threads hand it to each other at great speed";
    case Reason::turns:
      return "its waiters let each other through, one at a time";
    case Reason::meetings:
      return "its threads wake each other, for a lock or for work";
    case Reason::broadcast:
      return "it waits for the other threads of its step";
    case Reason::shared_io:
      return "one of its threads does the I/O for all, and then wakes them";
    case Reason::leader:
      return "the lock only chooses who waits for the next request";
    case Reason::scheduler:
      return "a scheduler's parked workers";
    case Reason::full_queue:
      return "it waits for room in a queue";
    case Reason::busy_stage:
      return "the thread that wakes it is never idle";
    case Reason::retries:
      return "it sleeps and tries again";
    case Reason::paused:
      return "stopped by its runtime, at a safepoint or for a collection";
    case Reason::no_work:
      return "nothing suggests that anybody holds it";
  }
  return "";
}

struct Row {
  Role role = Role::unknown;
  std::optional<size_t> finding;
  std::optional<size_t> place;
  const WaitGroup* own_object = nullptr;  // locks and pools are not mixed

  auto operator<=>(const Row&) const = default;
};

struct Tally {
  double seconds = 0;
  double count = 0;
  StackWeights stacks;
  const WaitGroup* heaviest = nullptr;
  double heaviest_seconds = 0;
};

// `part` is the share of the group's waits that have this role.
void add_rows(const Conclusions& all, const WaitGroup& group, Row row, const StackWeights& where,
              double part, std::map<Row, Tally>& rows) {
  const double waits =
      std::max(group.total.all.sleeps, group.goroutine_seconds() > 0 ? group.tasks->turns : 0);
  const auto add = [&](std::optional<size_t> stack, double share) {
    if (stack) row.place = all.seen.evidence.stacks().entry(*stack).place;
    Tally& tally = rows[row];
    tally.seconds += share * group.seconds();
    tally.count += share * waits;
    if (stack) tally.stacks[*stack] += share * group.seconds();
    if (share * group.seconds() < tally.heaviest_seconds) return;
    tally.heaviest = &group;
    tally.heaviest_seconds = share * group.seconds();
  };
  const double total = weight_of(where);
  if (part <= 0) return;
  if (total == 0) return add(std::nullopt, part);
  for (const auto& [stack, weight] : where) add(stack, part * weight / total);
}

void add_group(const Conclusions& all, const WaitGroup& group, std::map<Row, Tally>& rows) {
  const size_t index = all.seen.index_of(group);
  const Sleeps charged = all.attribution.charged[index];
  // A kernel lock's waits lie within the sleeps of other calls.
  if (group.seconds() == 0 || (group.key.call == Call::kernel_lock && charged == Sleeps::none))
    return;
  Row row{.role = group.role};
  const auto claim = all.attribution.claim_of[index];
  if (claim && charged != Sleeps::none) row.finding = all.finding_of[*claim];
  const bool held = group.role == Role::lock || group.role == Role::pool;
  if (held && !row.finding) row.own_object = &group;
  if (!held || group.can_be_lock() || group.tasks || group.key.call == Call::kernel_lock) {
    return add_rows(all, group, row, group.where.empty() ? group.paying_stacks() : group.where, 1,
                    rows);
  }
  // A descriptor also serves for ordinary I/O.
  StackWeights ordinary = group.where;
  std::erase_if(ordinary,
                [&](const auto& entry) { return group.paying_stacks().contains(entry.first); });
  const double handed = std::min(1.0, group.total.all.handed_seconds / group.seconds());
  add_rows(all, group, row, group.paying_stacks(), handed, rows);
  add_rows(all, group, {.role = Role::io}, ordinary, 1 - handed, rows);
}

bool has_object(const Conclusions& all, const WaitGroup& group) {
  if (group.role == Role::lock || group.role == Role::pool) return true;
  if (group.known != nullptr && !group.known->title.empty()) return true;
  if (group.key.object == 0 || group.per_waiter) return false;
  if (group.key.call != Call::futex && !group.tasks) {
    const auto named = all.seen.evidence.names.find(group.key);
    return named != all.seen.evidence.names.end() && named->second.region.starts_with('/');
  }
  return !place_at(all.seen.evidence, group.key.pid, group.key.object).name.empty();
}

Waiting waiting_of(const Conclusions& all, const Row& row, const Tally& tally) {
  const WaitGroup& group = *tally.heaviest;
  Waiting waiting{
      .role = row.role,
      .waiters = all.seen.per_second(tally.seconds),
      .seconds = tally.seconds,
      .reason = std::string(words_for(row.role == group.role ? group.reason : Reason::call)),
      .finding = row.finding,
      .stacks = ranked_stacks(all.seen.evidence, tally.stacks)};
  if (tally.count > 0) waiting.count = tally.count;
  std::vector<Frame> sites;
  if (!waiting.stacks.empty()) {
    waiting.frames = waiting.stacks.front().frames;
    sites.push_back(*(waiting.site = *own_frame(waiting.frames)));
  }
  if (row.role == group.role && has_object(all, group))
    waiting.object = name_group(all.seen, group, sites);
  return waiting;
}

}  // namespace

std::vector<Waiting> list_waits(const Conclusions& all) {
  std::map<Row, Tally> rows;
  for (const WaitGroup& group : all.seen.groups) add_group(all, group, rows);
  std::vector<const std::pair<const Row, Tally>*> ranked;
  ranked.reserve(rows.size());
  for (const auto& row : rows) ranked.push_back(&row);
  std::ranges::stable_sort(ranked, std::greater{},
                           [](const auto* row) { return row->second.seconds; });

  std::vector<Waiting> list;
  std::map<std::pair<Role, std::optional<size_t>>, double> rest;
  for (const auto* row : ranked) {
    if (list.size() < kMostWaitsListed) {
      list.push_back(waiting_of(all, row->first, row->second));
    } else {
      rest[{row->first.role, row->first.finding}] += row->second.seconds;
    }
  }
  const auto add_total = [&](Role role, std::optional<size_t> finding, double seconds,
                             const char* reason) {
    list.push_back({.role = role,
                    .waiters = all.seen.per_second(seconds),
                    .seconds = seconds,
                    .reason = reason,
                    .finding = finding});
  };
  for (const auto& [kind, seconds] : rest)
    add_total(kind.first, kind.second, seconds, "smaller waits, added up");
  double unseen = 0;
  for (const auto& [tid, thread] : all.seen.evidence.threads) unseen += thread.unseen;
  if (all.seen.per_second(unseen) >= limit::kIdleLoad)
    add_total(Role::unknown, std::nullopt, unseen,
              "asleep while the hooks were off, to keep the overhead low");
  std::ranges::stable_sort(list, std::greater{}, &Waiting::seconds);
  return list;
}

}  // namespace conclevel
