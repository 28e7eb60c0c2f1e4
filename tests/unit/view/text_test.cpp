#include "conclevel/view/text.h"

#include <sstream>

#include "conclevel/view/batch.h"
#include "conclevel/view/diff.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/line.h"
#include "conclevel/view/words.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;

namespace {

std::string first_line(const std::string& text) {
  return text.substr(0, text.find('\n'));
}

int widest_line(const std::string& text) {
  std::istringstream lines(text);
  int widest = 0;
  for (std::string line; std::getline(lines, line);) widest = std::max(widest, columns(line));
  return widest;
}

}  // namespace

TEST_CASE("escaping spells out all that a terminal would act on") {
  CHECK(escape(kHostile) == R"(a\x1b[2J\x1b]0;x\x07"q"\\n;\u009b\u202e\xff\xc3z)");
  CHECK(escape(escape(kHostile)) == escape(kHostile));
  CHECK(escape("caf\xc3\xa9") == "caf\xc3\xa9");
  CHECK(escape("caf\xc3\xa9", false) == R"(caf\u00e9)");
  CHECK(escape("\xc0\xaf") == R"(\xc0\xaf)");                  // overlong
  CHECK(escape("\xed\xa0\x80") == R"(\xed\xa0\x80)");          // a surrogate
  CHECK(escape("\xf4\x90\x80\x80") == R"(\xf4\x90\x80\x80)");  // beyond Unicode
  CHECK(escape("\xe6\xbc") == R"(\xe6\xbc)");  // cut short, as the kernel cuts names
}

TEST_CASE("wide characters take two columns and are never cut in half") {
  const Style style{80, false, true};
  CHECK(columns("漢字e\xcc\x81") == 5);
  CHECK(view::Line(style, "漢字漢字").fit(6).text() == "漢字… ");
  CHECK(view::Line(style, "漢字漢").fit(6).text() == "漢字漢");
  CHECK(view::Line(Style{}, "abcdefg").fit(4).text() == "abc~");
}

TEST_CASE("a function and its line are wrapped together") {
  const Style style{20};
  CHECK(view::print(view::wrap(style, view::Line(style), "mostly in push (q.h:3)."), style) ==
        "mostly in\npush (q.h:3).\n");
}

TEST_CASE("qualified names keep their last two parts") {
  CHECK(view::shorten_names("in a::b::Queue::push (q.h:3)") == "in Queue::push (q.h:3)");
  CHECK(view::shorten_names("a::b::Map<c::d::Key>::Node::get") == "b::Map<d::Key>::Node::get");
  CHECK(view::shorten_names("a::main::{lambda}") == "main::{lambda}");
  CHECK(view::shorten_names("sync.(*Mutex).Lock ::") == "sync.(*Mutex).Lock ::");
}

TEST_CASE("the verdict is the first line") {
  CHECK(first_line(to_text(convoy_report(), {})) ==
        "Level 4 (context switch): lock convoy on queue_lock");
  Report report = idle_report(1, "init");
  report.summary = "why";
  for (const auto& [state, verdict] :
       {std::pair{State::idle, "Idle: why"}, std::pair{State::deadlock, "Deadlock: why"},
        std::pair{State::stuck, "Stuck: why"},
        std::pair{State::inconclusive, "Cannot tell: why"}}) {
    report.state = state;
    CHECK(first_line(to_text(report, {})) == verdict);
    CHECK(verdict_line(report) == verdict);
    CHECK(!contains(to_text(report, {}), "Impact"));
  }
}

TEST_CASE("a report names the culprit, both sides of it and the way down") {
  const std::string text = to_text(convoy_report(), {});
  for (const char* part :
       {"Impact 79% of active thread time. Confidence high.\nLongest stall: 3.0 ms on queue_lock",
        "enqueue (orders.cpp:88)", "handed over in enqueue (orders.cpp:97)",
        "p50 12 us, p99 80 us, max 3.0 ms", "way down to 2", "101 writes stats.hits",
        "102 reads stats.misses", "In all: 1 exit.", "50 idle threads", "4.3 s   71%", "1.2%",
        "built in"}) {
    CAPTURE(text, part);
    CHECK(contains(text, part));
  }
  CHECK(!contains(text, "pool"));
  CHECK(std::count(text.begin(), text.end(), '\n') < 50);
}

TEST_CASE("a report shows cycles, phases, counters and losses when there are any") {
  const std::string deadlock = to_text(deadlock_report(), {});
  CHECK(contains(deadlock, "301 (debit) waits for accounts, held by 302"));
  CHECK(contains(deadlock, "302 (audit) waits for ledger, held by 301"));
  for (const char* part : {"Phases", "0.50 a cycle", "Dropped: 12 records", "holder sleeps"}) {
    CAPTURE(part);
    CHECK(contains(to_text(full_report("x"), {}), part));
    CHECK(!contains(to_text(convoy_report(), {}), part));
  }
}

TEST_CASE("a deadlock is shown in full although other findings cost more") {
  Report report = deadlock_report();
  report.findings.insert(report.findings.begin(), 6, convoy_finding());
  CHECK(culprit_of(report)->pattern == Pattern::deadlock);
  CHECK(contains(to_text(report, {}), "301 (debit) waits for accounts, held by 302"));
}

TEST_CASE("threads that are queued for a CPU are not called idle") {
  Report report = convoy_report();
  for (ThreadRow& thread : report.threads) thread.main_use = Use::queued;
  CHECK(!contains(to_text(report, {}), "idle thread"));
}

TEST_CASE("a report fits its width, whatever the names") {
  std::string wide;
  for (int i = 0; i < 90; ++i) wide += "漢";
  for (const std::string& name : {kHostile, std::string(300, 'x'), wide}) {
    for (const int width : {60, 80, 100}) {
      CAPTURE(width, escape(name));
      CHECK(widest_line(to_text(full_report(name), {width, false, true})) <= width);
      CHECK(widest_line(to_text(full_report(name), {width, false, false})) <= width);
    }
  }
}

TEST_CASE("hostile names stay plain text, and ASCII stays ASCII") {
  const Report report = full_report(kHostile + "漢");
  for (const bool unicode : {false, true}) {
    const Style style{80, false, unicode};
    for (const std::string& text :
         {to_text(report, style), to_batch(overview_of({report}), style),
          diff_text({report, convoy_report()}, style), verdict_line(report, unicode)}) {
      CHECK(is_plain(text));
      CHECK(contains(text, R"(a\x1b[2J)"));
      CHECK(std::any_of(text.begin(), text.end(), [](char c) { return (c & 0x80) != 0; }) ==
            unicode);
    }
  }
  CHECK(contains(to_text(convoy_report(), {80, true, false}), "\033["));
}

TEST_CASE("batch text has a row for each process, with the culprit at full length") {
  Report convoy = convoy_report();
  convoy.findings[0].object.name = std::string(90, 'q');
  const std::string text = to_batch(overview_of({convoy, idle_report(1, "init")}), {});
  CAPTURE(text);
  CHECK(contains(text, "CPUs 8   Switches 51k/s   Futex 96k/s"));
  CHECK(contains(text, "L4:1  L5:0  idle:1"));
  CHECK(contains(
      text, "100 shop             4       79% 1.58    -   103   48k -                lock-convoy " +
                convoy.findings[0].object.name + "\n"));
  CHECK(contains(text, "1 init            idle       -"));
}
