// The profiles, as Go's own pprof reads them.
#include "conclevel/export/pprof.h"

#include <sstream>

#include "tests/support/catch.h"
#include "tests/support/child.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;

namespace {

// The distribution's Go has pprof ready; other installations may compile it at first use.
std::string pprof(Argv arguments, const std::string& profile) {
  const TempDir folder;
  write_file(folder / "profile", profile);
  arguments.insert(arguments.begin(), {"env", "-u", "GOROOT", "HOME=" + folder.path(),
                                       "/usr/bin/go", "tool", "pprof"});
  arguments.push_back(folder / "profile");
  const Outcome outcome = run(arguments);
  CAPTURE(outcome.err);
  REQUIRE(outcome.status == 0);
  return outcome.out;
}

// The column "cum" of the row of -top that ends in `place`.
std::string cumulative(const std::string& top, const std::string& place) {
  std::istringstream rows(top);
  for (std::string row; std::getline(rows, row);) {
    std::string skipped, sum;
    std::istringstream(row) >> skipped >> skipped >> skipped >> sum;
    if (row.ends_with(place)) return sum;
  }
  return "no such row in:\n" + top;
}

const std::string kEnqueue = "enqueue /src/shop/orders.cpp:88";

}  // namespace

TEST_CASE("pprof shows the culprit's line, and totals that match the report") {
  const std::string profile = to_pprof(limited_report());
  const std::string top = pprof({"-top", "-lines", "-unit=ms"}, profile);
  CAPTURE(top);
  CHECK(contains(top, "Type: delay"));
  CHECK(contains(top, "of 4740ms total"));  // the two findings' 4.26 s and 0.48 s
  CHECK(cumulative(top, kEnqueue) == "3195ms");
  CHECK(!contains(top, "next_job"));
  CHECK(cumulative(pprof({"-top", "-lines", "-sample_index=contentions"}, profile), kEnqueue) ==
        "108000");
}

TEST_CASE("pprof has every wait once, and filters by the labels") {
  const std::string profile = to_pprof(limited_report());
  const std::string waits =
      pprof({"-top", "-unit=ms", "-sample_index=wait", "-tagignore=role=work"}, profile);
  CAPTURE(waits);
  CHECK(contains(waits, "accounting for 5760ms"));
  CHECK(contains(waits, "of 155760ms total"));
  CHECK(cumulative(waits, "ask_bank") == "1500ms");
  const std::string tags = pprof({"-tags"}, profile);
  for (const char* label :
       {"level:", "pattern:", "lock-convoy", "role:", "object:", "queue_lock"}) {
    CAPTURE(tags);
    CHECK(contains(tags, label));
  }
}

TEST_CASE("the holders' profile puts the same time on the code that holds the lock") {
  const std::string top = pprof({"-top", "-lines", "-unit=ms"}, to_holders_pprof(limited_report()));
  CHECK(contains(top, "of 4740ms total"));
  CHECK(cumulative(top, "price_basket /src/shop/orders.cpp:61") == "3195ms");
  CHECK(!contains(top, kEnqueue));
}

TEST_CASE("pprof subtracts one profile from another") {
  Report after = limited_report();
  after.findings[0].seconds = 0.26;
  const TempDir folder;
  write_file(folder / "before", to_pprof(limited_report()));
  const std::string top =
      pprof({"-top", "-lines", "-unit=ms", "-diff_base=" + folder / "before"}, to_pprof(after));
  CHECK(cumulative(top, kEnqueue) == "-3000ms");
  CHECK(!contains(top, "count_hit"));
}

TEST_CASE("pprof reads a profile without samples, and prints hostile names as plain text") {
  CHECK(contains(pprof({"-raw"}, to_pprof(idle_report(1, "init"))),
                 "contentions/count delay/nanoseconds"));
  const std::string raw = pprof({"-raw"}, to_pprof(full_report(kHostile)));
  CHECK(is_plain(raw));
  CHECK(contains(raw, R"(a\x1b[2J)"));
}
