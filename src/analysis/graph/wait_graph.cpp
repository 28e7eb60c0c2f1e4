#include "src/analysis/graph/wait_graph.h"

#include "src/analysis/waits/open_waits.h"

namespace conclevel {
namespace {

using Kind = WaitGraph::Kind;

// Lighter edges, and more of them, only hide the picture.
constexpr double kLightestEdge = 0.03;
constexpr size_t kMostEdges = 20;

// A runtime's waits are shared out by estimate, which leaves a little with threads that hold
// nothing.
constexpr double kHoldersShare = 0.2;

class Drawing {
 public:
  Drawing(const Observed& seen, const Attribution& attribution, const Load& load,
          std::span<const std::string> names)
      : seen_(seen), attribution_(attribution), load_(load), names_(names) {}

  void add(const WaitGroup& group) {
    const auto claim = attribution_.claim_of[seen_.index_of(group)];
    const bool charged = attribution_.charged[seen_.index_of(group)] != Sleeps::none;
    if (group.key.call == Call::kernel_lock && !charged) return;
    const bool held =
        group.role == Role::lock || group.role == Role::pool || group.role == Role::poll;
    if (claim && charged && held) return add_held(group, *claim);
    for (const auto& [tid, use] : group.total.threads) {
      // A thread that slept throughout has no part in the work.
      if (use.sleeps > 0) link(team(tid), end_of(group), use.asleep - use.handed_seconds);
    }
    for (const auto& [waking, seconds] : group.total.wakings)
      link(team(waking.sleeper), team(waking.waker), seconds);
    if (group.goroutine_seconds() == 0 || group.role == Role::work) return;
    const double awake = 1 - group.tasks->dormant_seconds / group.goroutine_seconds();
    for (const auto& [stack, seconds] : group.where)
      link(goroutines(stack), end_of(group), awake * seconds);
  }

  void add_queueing() {
    for (const auto& [tid, thread] : seen_.evidence.threads)
      link(team(tid), cpus(), thread.queued + thread.throttled);
  }

  void mark(const Limiter& limiter) {
    const auto set = [&](size_t index) { nodes_[index].limit = true; };
    if (limiter.claim && held_.contains(*limiter.claim)) {
      set(held_.at(*limiter.claim));
    } else if (limiter.kind == Limit::cpu || limiter.kind == Limit::quota) {
      set(cpus());
      for (const auto& [tid, thread] : seen_.evidence.threads)
        link(team(tid), cpus(), thread.running);
    } else if (limiter.kind == Limit::io) {
      set(end_of(seen_.groups[*limiter.group]));
    } else {
      for (const Pid tid : limiter.threads) set(team(tid));
    }
  }

  WaitGraph finish() const {
    std::vector<WaitGraph::Edge> edges;
    for (const auto& [ends, seconds] : edges_) {
      if (seen_.per_second(seconds) >= kLightestEdge)
        edges.push_back({ends.first, ends.second, seen_.per_second(seconds)});
    }
    std::ranges::stable_sort(edges, std::greater{}, &WaitGraph::Edge::waiters);
    edges.resize(std::min(edges.size(), kMostEdges));
    WaitGraph graph;
    std::map<size_t, size_t> kept;
    const auto keep = [&](size_t index) {
      const auto [entry, fresh] = kept.try_emplace(index, graph.nodes.size());
      if (fresh) graph.nodes.push_back(nodes_[index]);
      return entry->second;
    };
    for (const WaitGraph::Edge& edge : edges)
      graph.edges.push_back({keep(edge.from), keep(edge.to), edge.waiters});
    for (size_t index = 0; index < nodes_.size() && graph.nodes.size() <= 2 * kMostEdges; ++index) {
      if (nodes_[index].limit) keep(index);
    }
    return graph;
  }

 private:
  size_t node(Kind kind, const std::string& name) {
    const auto [entry, fresh] = named_.try_emplace({kind, name}, nodes_.size());
    if (fresh) nodes_.push_back({kind, name});
    return entry->second;
  }

  size_t cpus() { return node(Kind::cpu, "the CPUs"); }

  size_t team(Pid tid) {
    const auto [entry, fresh] = teams_.try_emplace(load_.team_of.at(tid), nodes_.size());
    if (!fresh) return entry->second;
    const Team& team = load_.teams[entry->first];
    double working = 0;
    for (const Pid member : team.threads) working += load_.threads.at(member).working;
    const auto size = static_cast<double>(team.threads.size());
    nodes_.push_back({Kind::tasks, team.name, team.threads, size, std::min(1.0, working / size)});
    return entry->second;
  }

  // Goroutines are known by the outermost function of the user's that they are in.
  size_t goroutines(size_t stack) {
    const Stack& frames = seen_.evidence.stacks()[stack];
    const auto own =
        std::find_if(frames.rbegin(), frames.rend(), [](const Frame& at) { return !at.library; });
    const Frame& entry =
        own != frames.rend() ? *own : frames[frames.size() - std::min<size_t>(2, frames.size())];
    return node(Kind::tasks, "goroutines: " + entry.function);
  }

  // Where a wait ends that none of the threads ends.
  size_t end_of(const WaitGroup& group) {
    if (group.role == Role::timer || group.role == Role::poll) return node(Kind::timer, "timers");
    const auto& others = group.total.woken_by_others;
    if (!others.empty()) {
      const Pid pid =
          std::ranges::max_element(others, {}, [](const auto& one) { return one.second; })->first;
      const auto rival = seen_.evidence.rivals.find(pid);
      return node(Kind::process,
                  rival != seen_.evidence.rivals.end() ? rival->second.name : "other programs");
    }
    const Call call = group.key.call;
    if (call == Call::flush || call == Call::none || call == Call::memory)
      return node(Kind::device, "the disk");
    if (group.goroutine_seconds() > 0 && group.role != Role::io)
      return node(Kind::tasks, "other goroutines");
    if (call == Call::futex && group.role != Role::io) return node(Kind::timer, "timers");
    return node(Kind::outside, "I/O and requests");
  }

  void add_held(const WaitGroup& group, size_t claim) {
    const auto [entry, fresh] = held_.try_emplace(claim, nodes_.size());
    const size_t lock = entry->second;
    const auto busy = attribution_.claims[claim].proposal.busy_share;
    if (fresh)
      nodes_.push_back({.kind = group.role == Role::pool ? Kind::pool : Kind::lock,
                        .name = names_[claim],
                        .busy = busy});
    const Sleeps sleeps = attribution_.charged[seen_.index_of(group)];
    for (const auto& [tid, use] : group.total.threads) {
      link(team(tid), lock, charged_sleep(use, sleeps));
    }
    // Those that end most of the waiting hold it. In a hang nobody does, but the lock may name its
    // owner.
    std::map<size_t, double> ended;
    for (const auto& [waking, seconds] : group.total.wakings) ended[team(waking.waker)] += seconds;
    for (const auto& [holder, seconds] : ended) {
      if (seconds >= kHoldersShare * group.total.all.handed_seconds) link(lock, holder, seconds);
    }
    for (const auto& [tid, use] : group.total.threads) {
      const auto wait =
          ended.empty() ? unended_wait(seen_, seen_.evidence.threads.at(tid)) : std::nullopt;
      if (wait && seen_.evidence.threads.contains(wait->owner))
        link(lock, team(wait->owner), use.asleep);
    }
    if (group.goroutine_seconds() == 0) return;
    for (const auto& [stack, seconds] : group.where) {
      link(goroutines(stack), lock, seconds);
      nodes_[goroutines(stack)].tasks += seen_.per_second(seconds);
    }
    const Holders& holders = group.holders;
    const StackWeights& inside =
        holders.blocked_at.empty() ? holders.working_at : holders.blocked_at;
    if (const auto stack = commonest_stack(seen_.evidence, inside))
      link(lock, goroutines(*stack), group.seconds());
  }

  void link(size_t from, size_t to, double seconds) { edges_[{from, to}] += seconds; }

  const Observed& seen_;
  const Attribution& attribution_;
  const Load& load_;
  std::span<const std::string> names_;
  std::vector<WaitGraph::Node> nodes_;
  std::map<std::pair<Kind, std::string>, size_t> named_;
  std::map<size_t, size_t> teams_;
  std::map<size_t, size_t> held_;  // by claim
  std::map<std::pair<size_t, size_t>, double> edges_;
};

}  // namespace

WaitGraph draw_graph(const Observed& seen, const Attribution& attribution, const Load& load,
                     const std::optional<Limiter>& limiter, std::span<const std::string> names) {
  Drawing drawing(seen, attribution, load, names);
  for (const WaitGroup& group : seen.groups) {
    if (group.seconds() > 0) drawing.add(group);
  }
  drawing.add_queueing();
  if (limiter) drawing.mark(*limiter);
  return drawing.finish();
}

}  // namespace conclevel
