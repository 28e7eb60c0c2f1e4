#include "conclevel/view/facts.h"

#include <fmt/format.h>

#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

class FactList {
 public:
  explicit FactList(size_t limit) : limit_(limit) {}

  void add(const std::string& label, const std::string& text, Fact::Kind kind = Fact::plain) {
    if (!text.empty()) facts_.push_back({label, text, kind});
  }

  void add_list(const char* label, const std::vector<std::string>& entries, size_t limit) {
    for (size_t i = 0; i < std::min(entries.size(), limit); ++i)
      add(i == 0 ? label : "", entries[i]);
    if (entries.size() > limit)
      add("", fmt::format("and {} more", entries.size() - limit), Fact::remainder);
  }

  void add_sites(const char* label, const std::vector<Frame>& sites,
                 const std::vector<WeightedStack>& stacks) {
    for (size_t i = 0; i < std::min(sites.size(), limit_); ++i) {
      add(i == 0 ? label : "", site_words(sites[i], stacks), i == 0 ? Fact::main_site : Fact::site);
    }
  }

  const std::vector<Fact>& all() const { return facts_; }

 private:
  size_t limit_;
  std::vector<Fact> facts_;
};

std::string thread_list(const std::vector<Pid>& tids) {
  std::vector<std::string> ids;
  ids.reserve(tids.size());
  for (const Pid tid : tids) ids.push_back(std::to_string(tid));
  return join(ids, ", ");
}

std::string object_words(const Finding& finding) {
  std::vector<std::string> parts;
  const Object& object = finding.object;
  if (object.address) {
    parts.push_back(fmt::format("{:#x}{}{}", *object.address, object.region.empty() ? "" : " in ",
                                object.region));
  }
  if (!finding.threads.empty()) parts.push_back(counted(finding.threads.size(), "thread"));
  if (finding.operations_per_second) {
    parts.push_back(fmt::format("~{} ops/s", human_count(*finding.operations_per_second)));
  }
  return join(parts, ", ");
}

// Empty if it would only repeat the first site.
std::string path_words(const Finding& finding) {
  if (finding.stacks.empty()) return "";
  const Frame* site = finding.sites.empty() ? nullptr : &finding.sites.front();
  const Stack* stack = site != nullptr ? stack_with(*site, finding.stacks) : nullptr;
  const std::string path =
      call_path(stack != nullptr ? *stack : finding.stacks.front().frames, site);
  return site != nullptr && site_words(*site, finding.stacks) == path ? "" : path;
}

std::string held_words(const Finding& finding) {
  return join(
      {finding.busy_share ? human_share(*finding.busy_share) + " of the time" : "",
       finding.hold_seconds ? "about " + human_duration(*finding.hold_seconds) + " each time" : ""},
      ", ");
}

std::string wait_words(const WaitStats& waits) {
  std::string text = human_count(waits.waits);
  if (waits.slept_share)
    text += fmt::format(", of which {} slept", human_share(*waits.slept_share));
  if (waits.woken_per_wake) text += fmt::format("; {:.1f} woken per wake", *waits.woken_per_wake);
  return text;
}

std::string sleep_words(const WaitStats& waits) {
  std::vector<std::string> parts;
  if (waits.p50) parts.push_back("p50 " + human_duration(*waits.p50));
  if (waits.p99) parts.push_back("p99 " + human_duration(*waits.p99));
  if (waits.max) parts.push_back("max " + human_duration(*waits.max));
  return join(parts, ", ");
}

std::vector<std::string> cycle_words(const std::vector<CycleStep>& cycle) {
  std::vector<std::string> steps;
  steps.reserve(cycle.size());
  for (const CycleStep& step : cycle) {
    steps.push_back(fmt::format("{} ({}) waits for {}, held by {}{}", step.tid, step.thread,
                                step.lock.name, step.holder,
                                is_known(step.site) ? ", in " + brief(step.site) : ""));
  }
  return steps;
}

std::vector<std::string> line_map_words(const std::vector<LineUse>& uses) {
  std::vector<std::string> rows;
  rows.reserve(uses.size());
  for (const LineUse& use : uses) {
    rows.push_back(
        fmt::format("+{:<2} {} {} {}{}, {}", use.offset, use.tid, use.writes ? "writes" : "reads",
                    use.member.empty() ? counted(use.size, "byte") : use.member,
                    is_known(use.site) ? " in " + brief(use.site) : "", human_share(use.share)));
  }
  return rows;
}

}  // namespace

std::vector<Fact> facts_of(const Finding& finding, size_t limit) {
  FactList facts(limit);
  if (finding.cycle.empty()) {
    facts.add_sites(finding.waits ? "waiting in" : "paid in", finding.sites, finding.stacks);
    facts.add("call path", path_words(finding), Fact::site);
  }
  facts.add_list("cycle", cycle_words(finding.cycle), 4 * limit);
  facts.add_sites("handed over in", finding.holder_sites, finding.holder_stacks);
  facts.add_sites("holder sleeps", finding.blocking_sites, finding.holder_stacks);
  std::vector<Frame> working = finding.work_sites;
  std::erase_if(working, [&](const Frame& site) {
    return std::ranges::any_of(finding.blocking_sites, [&](const Frame& asleep) {
      return describe(asleep) == describe(site);
    });
  });
  facts.add_sites("holder runs", working, finding.work_stacks);
  facts.add("held", held_words(finding));
  // A lock that all its users, or very many, take in turn has no holder worth naming.
  if (finding.cycle.empty() && finding.holders.size() <= 2 * limit &&
      (finding.holders.size() == 1 || finding.holders.size() != finding.threads.size())) {
    facts.add("held by", thread_list(finding.holders));
  }
  facts.add(finding.object.address ? "object" : "used by", object_words(finding));
  facts.add_list("cache line", line_map_words(finding.line_map), 2 * limit);
  if (finding.waits) {
    if (finding.waits->waits >= 0.5) facts.add("waits", wait_words(*finding.waits));
    facts.add("sleeps", sleep_words(*finding.waits));
  }
  facts.add("evidence", join({join(finding.evidence, " "),
                              fmt::format("Confidence {}.", name_of(finding.confidence))},
                             " "));
  facts.add(finding.reachable_level ? fmt::format("way down to {}", *finding.reachable_level)
                                    : "way down",
            finding.advice, Fact::advice);
  return facts.all();
}

}  // namespace conclevel::view
