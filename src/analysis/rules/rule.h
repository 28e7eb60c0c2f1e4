#pragma once

#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "src/analysis/thresholds.h"
#include "src/analysis/waits/observed.h"
#include "src/analysis/waits/sites.h"

// A rule reads what was observed, and proposes findings. It knows nothing of the other rules: where
// two want the same time, the arbiter decides.
namespace conclevel {

// What a proposal was granted, for its words.
struct Subject {
  const Observed& seen;
  const WaitGroup* group;  // null for a finding on samples alone
  const CellSet& cells;
  double cpu_share;  // of all CPU time, that is charged to it
};

struct Advice {
  std::string words;
  std::optional<int> reaches;  // levels 3 to 5 are bugs, so the aim is 2 or 1 and not the next down
  // What the object's runtime advises is about the same cost, and takes the place of these words.
  bool general = true;
};

// The numbers behind a proposal. They become sentences only once the arbiter has decided.
struct Facts {
  virtual ~Facts() = default;
  virtual std::vector<std::string> evidence(const Subject& subject) const = 0;
  virtual Advice advice(const Subject& subject) const = 0;
  // For what else a finding has than its object, sites and stacks.
  virtual void complete(const Subject& /*subject*/, Finding& /*finding*/) const {}
};

enum class Sleeps { none, handed, all };

// The time on a group that a proposal asks for: its calls, and perhaps its sleeps.
struct Take {
  size_t group = 0;
  Sleeps sleeps = Sleeps::none;
  // For a part of the calls, which leaves the group to other rules: the share, for each thread.
  std::map<Pid, double> part;
};

// Gives time another use than a finding, or only leaves a note.
constexpr int kNoFinding = 0;

struct Proposal {
  int level = kNoFinding;
  Pattern pattern{};
  std::shared_ptr<const Facts> facts;
  Use use = Use::polling;  // of its time, if it is no finding

  // It stands only if its group is still free, or without one most of its cells.
  std::optional<size_t> group;
  std::vector<Take> takes;  // these are charged as far as they are free
  CellSet cells;
  double cell_share = 1;
  bool takes_leftovers = false;  // of its cells, however few
  Access named_after = Access::atomic;
  std::map<Pid, double> queued;
  std::map<Pid, double> plain_samples;  // in user code, and on no cell

  std::string kin;  // if not empty, a rule's proposals with the same are one finding

  double observations = 0;
  double ample = limit::kAmpleEvents;  // so many of them give high confidence
  Confidence at_most = Confidence::high;

  std::optional<double> operations;  // in the whole trace
  std::optional<double> busy_share;
  std::optional<double> hold_seconds;
  // Of its CPU time, the share that the same operations would still take after the fix.
  double cpu_share_left = 0;
  bool waits_for_work = false;  // its sleeps are no stalls
  bool tasks_unseen = false;    // those that it holds up are out of sight
};
using Proposals = std::vector<Proposal>;

// A proposal for a group's calls, its own memory, and these of its sleeps.
Proposal propose_on(const Observed& seen, const WaitGroup& group, int level, Pattern pattern,
                    Sleeps sleeps);
Proposal propose_on(const CellSet& cells, Access named_after, int level, Pattern pattern);
// The same for all the waits for a lock or a pool, with its companions and its kin.
Proposal propose_on_lock(const Observed& seen, const WaitGroup& group, int level, Pattern pattern);
// Adds the mutex and the internal words that go with a condition variable.
void add_companions(const Observed& seen, const WaitGroup& group, Proposal& proposal);

// A rule's facts are a plain struct of numbers with these two functions, and perhaps `complete`.
template <typename Kind>
concept Explained = requires(const Kind& facts, const Subject& subject) {
  { facts.evidence(subject) } -> std::same_as<std::vector<std::string>>;
  { facts.advice(subject) } -> std::same_as<Advice>;
};

template <Explained Kind, typename... Numbers>
std::shared_ptr<const Facts> facts_of(Numbers&&... numbers) {
  struct Made : Facts, Kind {
    explicit Made(Kind kind) : Kind(std::move(kind)) {}
    std::vector<std::string> evidence(const Subject& of) const override {
      return Kind::evidence(of);
    }
    Advice advice(const Subject& of) const override { return Kind::advice(of); }
    void complete(const Subject& of, Finding& finding) const override {
      if constexpr (requires(const Kind& kind) { kind.complete(of, finding); }) {
        Kind::complete(of, finding);
      }
    }
  };
  return std::make_shared<Made>(Kind{std::forward<Numbers>(numbers)...});
}

}  // namespace conclevel
