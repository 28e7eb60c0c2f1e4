#include "conclevel/view/diff.h"

#include <nlohmann/json.hpp>

#include "conclevel/export/json.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;
using nlohmann::json;

namespace {

json diff_of(const Report& before, const Report& after) {
  return json::parse(diff_json({before, after}));
}

// gone, new, changed, unchanged
std::vector<size_t> diff_counts(const Report& before, const Report& after) {
  const json diff = diff_of(before, after);
  return {diff["gone"].size(), diff["new"].size(), diff["changed"].size(),
          diff["unchanged"].size()};
}

Report limited_by(Limit kind, const std::vector<Frame>& sites = {}) {
  Report report = convoy_report();
  report.bottleneck = Bottleneck{kind, "", {}, {}, sites};
  return report;
}

}  // namespace

TEST_CASE("a diff matches findings by name and site, not by address or line") {
  using Counts = std::vector<size_t>;
  const Report before = convoy_report();
  Report after = before;
  Finding& lock = after.findings[0];
  lock.object.address = 0x1000;
  lock.sites = {site_at("dequeue", 131)};
  CHECK(diff_counts(before, after) == Counts{0, 0, 0, 2});
  lock.level = 2;
  CHECK(diff_counts(before, after) == Counts{0, 0, 1, 1});
  lock.sites = {site_at("elsewhere", 88)};
  CHECK(diff_counts(before, after) == Counts{1, 1, 0, 1});
  lock = before.findings[0];
  lock.object.name = "another_lock";
  CHECK(diff_counts(before, after) == Counts{1, 1, 0, 1});
}

TEST_CASE("a diff matches objects that have no symbol, wherever they were allocated") {
  using Counts = std::vector<size_t>;
  Report before = convoy_report();
  before.findings[0].object = {"heap object at 0x1000", 0x1000, "heap", true};
  before.findings[0].sites.clear();
  Report after = before;
  after.findings[0].object = {"heap object at 0x2000", 0x2000, "heap", true};
  CHECK(diff_counts(before, after) == Counts{0, 0, 0, 2});
  after.findings[0].pattern = Pattern::handoff;
  CHECK(diff_counts(before, after) == Counts{1, 1, 0, 1});
}

TEST_CASE("a diff gives the change in level and impact") {
  Report after = convoy_report();
  after.level = 2;
  after.impact = 0.2;
  after.findings.erase(after.findings.begin());
  CHECK(diff_of(convoy_report(), after)["level_change"] == -2);
  CHECK(diff_of(convoy_report(), after)["impact_change"] == -0.59);
  CHECK(diff_of(convoy_report(), idle_report(1, "shop")).at("level_change").is_null());
  const std::string text = diff_text({convoy_report(), after}, {});
  CHECK(text.starts_with(
      "Level 4 (context switch) -> Level 2 (contended line)\nImpact 79% -> 20% (-59 points)\n"));
  CHECK(contains(text, "Gone\n  - Level 4, 71%: lock convoy on queue_lock\n"));
}

TEST_CASE("a diff leads with whether the bottleneck moved") {
  const auto check = [](const Report& before, const Report& after, const json& moved,
                        const char* words) {
    const std::string text = diff_text({before, after}, {120});
    CHECK(text.substr(0, text.find('\n')) == words);
    CHECK(diff_of(before, after).at("bottleneck_moved") == moved);
  };
  const Report before = limited_report();
  Report after = before;
  after.bottleneck->kind = Limit::pool;
  check(before, after, false, "The bottleneck did not move: it is still queue_lock.");
  after.findings[0].object.name = "ledger";
  check(before, after, true, "The bottleneck moved from queue_lock to ledger.");
  check(before, limited_by(Limit::cpu), true, "The bottleneck moved from queue_lock to the CPUs.");
  check(before, limited_by(Limit::demand), true,
        "The bottleneck is gone. It was queue_lock; now the program keeps up with its work.");
  check(limited_by(Limit::demand), before, true, "There is a new bottleneck: queue_lock.");
  check(before, convoy_report(), nullptr,
        "Cannot tell whether the bottleneck moved: it was queue_lock, and is now not seen.");
  const Report parser = limited_by(Limit::thread, {site_at("parse", 1)});
  check(parser, limited_by(Limit::thread, {site_at("parse", 5)}), false,
        "The bottleneck did not move: it is still one stage.");
  check(parser, limited_by(Limit::thread, {site_at("encode", 9)}), true,
        "The bottleneck moved to another place in the code: one stage.");
}

TEST_CASE("a diff sets the measured gain beside the predicted one") {
  const Report before = limited_report();
  const Report after = limited_by(Limit::cpu);
  const auto text = [&](double measured) {
    return diff_text({before, after, Throughputs{100, measured}}, {120});
  };
  CHECK(contains(
      text(350),
      "\nPredicted gain 3.6x (3.1 to 4.0); measured 3.50x (100 to 350), within that range.\n"));
  CHECK(contains(text(300), "below that range"));
  CHECK(contains(text(410), "above that range"));
  CHECK(contains(diff_text({after, after, Throughputs{4, 2}}, {}),
                 "Measured gain 0.50x (4 to 2). None was predicted."));
  const json diff = json::parse(diff_json({before, after, Throughputs{100, 350}}));
  CHECK(diff["predicted_speedup"]["expected"] == 3.6);
  CHECK(diff["measured_speedup"] == 3.5);
  CHECK(diff_of(before, after).at("measured_speedup").is_null());
}
