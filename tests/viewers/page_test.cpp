// The web page, as Chromium shows it on a phone.
#include <nlohmann/json.hpp>
#include <sstream>

#include "conclevel/export/html.h"
#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;

namespace {

const std::string kMarkupName = "</script><img src=x>";

struct Visit {
  std::string errors;  // as JSON
  std::vector<std::string> requests;
  std::string text;
  int width = 0;
  int foreign_elements = 0;
  std::string zoom;  // as JSON: a frame's share of the graph's width, before and after a click
};

// Chromium is slow to start, so it opens every page at once.
std::map<std::string, Visit> visit_all() {
  const Report hostile = full_report(kMarkupName);
  const Report quoted = full_report("\"><img src=x onerror='alert(1)'>&amp;" + kHostile);
  const std::map<std::string, std::string> pages{
      {"convoy", to_html(limited_report())},
      {"deadlock", to_html(deadlock_report())},
      {"idle", to_html(idle_report(1, "init"))},
      {"hostile", to_html(hostile)},
      {"quoted", to_html(quoted)},
      {"long", to_html(full_report(std::string(300, 'x')))},
      {"diff", diff_html({limited_report(), hostile, Throughputs{100, 350}})},
      {"faulty", "<img src=x><script>throw 1</script><p style='width:900px'>wide"}};
  const TempDir folder;
  Argv command{"/usr/bin/python3",
               source("scripts/browse.py"),
               "--width=360",
               "--evaluate=document.documentElement.scrollWidth",
               "--evaluate=document.querySelectorAll('img,script,[onerror]').length",
               R"(--evaluate={
                 const box = document.querySelector('.flame [title^=dequeue]').parentNode;
                 const share = () => box.offsetWidth / box.closest('.flame').offsetWidth;
                 [share(), (box.focus(), share())]})"};
  for (const auto& [name, page] : pages) {
    command.push_back(folder / (name + ".html"));
    write_file(command.back(), page);
  }
  const Outcome outcome = run(command);
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  std::istringstream lines(outcome.out);
  std::map<std::string, Visit> visits;
  for (const auto& [name, page] : pages) {
    nlohmann::json line;
    lines >> line;
    visits[name] = {line["errors"].dump(), line["requests"],  line["text"],
                    line["values"][0],     line["values"][1], line["values"][2].dump()};
  }
  return visits;
}

const Visit& visit_to(std::string_view name) {
  static const std::map<std::string, Visit> visits = visit_all();
  return visits.at(std::string(name));
}

void check_shown(const std::string& page, const std::vector<std::string>& parts) {
  const std::string& text = visit_to(page).text;
  for (const std::string& part : parts) {
    CAPTURE(text, part);
    CHECK(contains(text, part));
  }
}

}  // namespace

TEST_CASE("a page opens with no error and no request, and fits a phone") {
  for (const char* name : {"convoy", "deadlock", "idle", "hostile", "quoted", "long", "diff"}) {
    const Visit& visit = visit_to(name);
    CAPTURE(name, visit.requests);
    CHECK(visit.errors == "[]");
    CHECK(visit.requests.empty());
    CHECK(visit.foreign_elements == 0);
    CHECK(visit.width == 360);
  }
}

TEST_CASE("the browser would tell of each of those faults") {
  const Visit& visit = visit_to("faulty");
  CHECK(visit.errors != "[]");
  CHECK(visit.requests.size() == 1);
  CHECK(visit.foreign_elements == 2);
  CHECK(visit.width > 900);
}

TEST_CASE("a page shows the verdict, the gain, the culprit and the advice") {
  check_shown("convoy",
              {"Level 4 (context switch)", "lock convoy on queue_lock", "Limited by queue_lock.",
               "3.6x", "3.1 to 4.0", "bottleneck: lock, held 99%", "enqueue (orders.cpp:88)",
               "price_basket (orders.cpp:61)", "Each group of threads", "< 16 us", "The cache line",
               "Try an unfair one."});
  check_shown("deadlock", {"Deadlock", "debit (301)", "audit (302)",
                           "301 (debit) waits for accounts, held by 302"});
  check_shown("idle", {"Idle", "every thread is waiting for work"});
  check_shown("diff", {"The bottleneck moved from queue_lock to " + kMarkupName,
                       "measured 3.50x (100 to 350), within"});
}

TEST_CASE("a name that looks like markup shows as those characters") {
  check_shown("hostile", {"lock convoy on " + kMarkupName, kMarkupName + " (script><img src=x>:7)",
                          kMarkupName + " L4"});
  check_shown("quoted", {R"("><img src=x onerror='alert(1)'>&amp;a\x1b[2J)"});
}

TEST_CASE("a flame graph's frames are as wide as their time, and zoom") {
  const auto zoom = nlohmann::json::parse(visit_to("convoy").zoom);
  CAPTURE(zoom.dump());
  CHECK(std::abs(zoom.at(0).get<double>() - 1.065 / 4.74) < 0.01);
  CHECK(zoom.at(1) == 1);
}
