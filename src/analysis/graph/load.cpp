#include "src/analysis/graph/load.h"

#include <cctype>

namespace conclevel {
namespace {

// On a machine that others fill, the CPUs limit a process only if it has to queue for them.
constexpr double kQueueingShare = 0.2;

// The machine counts its time by ticks, so less than this of others' may be only its error.
constexpr double kBackgroundLoad = 0.1;

void add_waits(const Observed& seen, const WaitGroup& group, Sleeps charged,
               std::map<Pid, ThreadLoad>& threads) {
  for (const auto& [tid, use] : group.total.threads) {
    ThreadLoad& load = threads[tid];
    const double rest = use.asleep - charged_sleep(use, charged);
    load.held_up += seen.per_second(use.asleep - rest);
    if (group.role == Role::io || group.role == Role::timer || charged == Sleeps::handed) {
      load.blocked += seen.per_second(rest);
    } else if (group.role == Role::work || group.role == Role::queue ||
               group.role == Role::barrier) {
      const double inside =
          group.can_be_lock() && use.handed > 0 ? rest : std::min(rest, use.handed_seconds);
      load.idle_inside += seen.per_second(inside);
      load.idle_outside += seen.per_second(rest - inside);
    } else {
      load.held_up += seen.per_second(rest);
    }
  }
}

// The outermost function of the user's that a thread was seen in.
std::string entry_of(const Observed& seen, const ThreadEvidence& thread) {
  StackWeights stacks = thread.ran_in;
  for (const auto& [call, found] : thread.found_asleep_at) add_stacks(stacks, found);
  for (const auto& [call, taken] : thread.fell_asleep_at) add_stacks(stacks, taken);
  const Stack* deepest = nullptr;
  for (const auto& [stack, weight] : stacks) {
    const Stack& frames = seen.evidence.stacks()[stack];
    if (deepest == nullptr || frames.size() > deepest->size()) deepest = &frames;
  }
  if (deepest == nullptr) return "";
  const auto own = std::find_if(deepest->rbegin(), deepest->rend(), [](const Frame& frame) {
    return !frame.library && !frame.function.empty() && frame.function != "_start";
  });
  return own == deepest->rend() ? "" : own->function;
}

void form_teams(const Observed& seen, Load& load) {
  std::map<std::pair<std::string, bool>, size_t> known;
  for (const auto& [tid, thread] : seen.evidence.threads) {
    std::string name = name_without_numbers(thread.name);
    // A thread that nobody has named has its process's name.
    if (thread.name == seen.evidence.processes.at(thread.pid).name) {
      if (const std::string entry = entry_of(seen, thread); !entry.empty()) name += ": " + entry;
    }
    const bool saturated = load.threads.at(tid).saturated;
    const auto [team, fresh] = known.try_emplace({name, saturated}, load.teams.size());
    if (fresh) load.teams.push_back({std::move(name), {}, saturated});
    load.teams[team->second].threads.push_back(tid);
    load.team_of[tid] = team->second;
  }
}

void share_cpus(const Observed& seen, Load& load) {
  const Evidence& evidence = seen.evidence;
  const double machine = std::max(1, seen.info.cpus);
  load.cpus = std::clamp<double>(seen.allowed_cpus(), 1, machine);
  load.by_quota = evidence.quota && evidence.quota->cpus > 0 && evidence.quota->cpus < load.cpus;
  if (load.by_quota) load.cpus = evidence.quota->cpus;

  std::set<Pid> wakers;
  for (const WaitGroup& group : seen.groups) {
    for (const auto& [pid, seconds] : group.total.woken_by_others) wakers.insert(pid);
  }
  double rivals = 0;
  double clients = 0;
  for (const auto& [pid, rival] : evidence.rivals) {
    rivals += ratio(rival.samples, evidence.ticks);
    if (wakers.contains(pid)) clients += ratio(rival.samples, evidence.ticks);
  }
  // Samples name only the busiest rivals, and the machine's own count is coarse.
  const double others = std::max(rivals, seen.per_second(evidence.machine_busy - seen.cpu -
                                                         evidence.own_cpu - evidence.probe_cpu));
  load.others = std::clamp(others - (machine - load.cpus), 0.0, load.cpus);
  load.clients = load.others * ratio(clients, rivals);
  if (load.others - load.clients < kBackgroundLoad) load.others = load.clients;
}

}  // namespace

std::string name_without_numbers(std::string_view name) {
  std::string plain;
  for (const unsigned char letter : name) {
    if (std::isdigit(letter) == 0) {
      plain += static_cast<char>(letter);
    } else if (!plain.ends_with('#')) {
      plain += '#';
    }
  }
  return plain;
}

Load::Load(const Observed& seen, const Attribution& attribution) {
  for (const Claim& claim : attribution.others) {
    for (const auto& [tid, charge] : claim.charges) {
      threads[tid].polling += seen.per_second(charge.user_samples * seen.sample_seconds);
    }
  }
  for (const auto& [tid, thread] : seen.evidence.threads) {
    ThreadLoad& load = threads[tid];
    load.alive = seen.per_second(thread.alive);
    load.polling = std::min(load.polling, seen.per_second(thread.running));
    load.working = seen.per_second(thread.running) - load.polling;
    load.saturated = seen.busy_share(tid) - load.polling >= limit::kSaturated;
    working += load.working;
    polling += load.polling;
    queued += seen.per_second(thread.queued);
    switching += seen.per_second(thread.voluntary * seen.prices.context_switch);
  }
  for (const WaitGroup& group : seen.groups) {
    if (group.key.call != Call::kernel_lock)
      add_waits(seen, group, attribution.charged[seen.index_of(group)], threads);
  }
  form_teams(seen, *this);
  share_cpus(seen, *this);
}

bool Load::cpus_are_full() const {
  const double used = working + polling;
  if (used >= limit::kSaturated * cpus) return true;
  return used + others >= limit::kSaturated * cpus && queued >= kQueueingShare * used &&
         used >= limit::kIdleLoad;
}

}  // namespace conclevel
