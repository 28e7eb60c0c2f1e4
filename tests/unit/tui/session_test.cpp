#include <random>

#include "src/tui/picture.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/view/samples.h"

using namespace conclevel;
using namespace conclevel::test;
using namespace conclevel::tui;

namespace {

Overview three_processes() {
  return overview_of({convoy_report(), deadlock_report(), idle_report(1, "init")});
}

// A user at a screen of 80x24, without a terminal.
struct User {
  Session session;

  explicit User(const Overview& overview = three_processes()) { receive(session, overview); }

  void hit(Key::Kind kind) { press(session, {kind}); }
  void type(const std::string& text) {
    for (const char byte : text) press(session, byte == '\n' ? Key{Key::enter} : typed(byte));
  }
  std::string screen() const { return view::print(draw(session).lines, {}); }
  bool sees(const std::string& text) const { return contains(screen(), text); }
  bool has_selected(const std::string& text) const {
    const Picture picture = draw(session);
    return picture.selected && contains(picture.lines.at(*picture.selected).text(), text);
  }
  void click(const std::string& text) {
    const Picture picture = draw(session);
    for (int y = 0; y < session.height; ++y) {
      const size_t x = picture.lines[y].text().find(text);
      if (x != std::string::npos) return press(session, {Key::click, static_cast<int>(x), y});
    }
    FAIL(text << " is not on the screen:\n" << screen());
  }
  std::vector<std::string> order() const { return body_of(session).ids; }
};

using Order = std::vector<std::string>;

}  // namespace

TEST_CASE("Enter leads from a process to a source line, and Esc leads back") {
  User user;
  CHECK(user.has_selected("lock-convoy queue_lock"));
  CHECK(in_focus(user.session) == 0);
  user.type("\n");
  CHECK(in_focus(user.session) == 100);
  CHECK(user.has_selected("orders.cpp:88"));
  user.type("\n");
  CHECK(user.sees("handed over in enqueue (orders.cpp:97)"));
  CHECK(user.sees("< 16 us"));
  user.hit(Key::end);
  CHECK(user.sees("serve (orders.cpp:30)"));
  user.hit(Key::escape);
  user.type("j\n");
  CHECK(user.sees("101       WWWWWWWW........"));
  CHECK(user.sees("102       ........rrrrrrrr"));
  user.hit(Key::escape);
  user.hit(Key::tab);
  CHECK(user.has_selected("101 worker"));
  user.hit(Key::tab);
  CHECK(user.sees("4 context switch      ......####"));
  user.hit(Key::escape);
  CHECK(user.has_selected("shop"));
  CHECK(in_focus(user.session) == 0);
}

TEST_CASE("sorting and refreshes leave the selection on its row") {
  User user;
  user.type("j<<");
  CHECK(user.sees("LEVELv"));
  CHECK(user.order() == Order{"300", "100", "1"});
  user.type("<");
  CHECK(user.order() == Order{"300", "1", "100"});
  user.type("R");
  CHECK(user.sees("NAME^"));
  CHECK(user.order() == Order{"100", "1", "300"});
  CHECK(user.has_selected("bank"));
  receive(user.session, overview_of({idle_report(7, "awk"), deadlock_report()}));
  CHECK(user.has_selected("bank"));
  receive(user.session, overview_of({idle_report(7, "awk")}));
  CHECK(user.has_selected("awk"));
}

TEST_CASE("the selection moves between findings that have one name and no address") {
  Report report = convoy_report();
  report.findings[0].object.address.reset();
  report.findings[1] = report.findings[0];
  report.findings[1].sites = {site_at("audit", 7)};
  User user(overview_of({report}));
  user.type("\nj");
  receive(user.session, overview_of({report}));
  CHECK(user.has_selected("orders.cpp:7"));
}

TEST_CASE("until the user acts, the costliest process is selected") {
  User user;
  receive(user.session, overview_of({deadlock_report(), convoy_report()}));
  CHECK(user.has_selected("bank"));
}

TEST_CASE("the filter works as it is typed, and takes keys that are otherwise commands") {
  User user;
  user.type("/QUEUE");
  CHECK(user.order() == Order{"100"});
  user.type("q");
  CHECK(!user.session.quit);
  CHECK(user.sees("Nothing matches"));
  user.hit(Key::backspace);
  user.type("\n");
  CHECK(user.sees("filter: QUEUE"));
  user.hit(Key::escape);
  CHECK(user.order().size() == 3);
}

TEST_CASE("the list shows the gain and the service, and filters by unit and container") {
  Report boxed = convoy_report(200);
  boxed.service.container = "3f2a9c1d07be" + std::string(52, 'e');
  User user(overview_of({limited_report(), boxed, idle_report(1, "init")}));
  CHECK(user.has_selected("1.58 3.6x"));
  CHECK(user.sees("shop (pid 100, shop.service)"));
  CHECK(user.sees("Limited by queue_lock, gain 3.6x."));
  resize(user.session, 120, 24);
  CHECK(user.sees("48k 3f2a9c1d07be "));
  user.type("/shop.serv");
  CHECK(user.order() == Order{"100"});
  user.hit(Key::escape);
  user.type("/3f2a9c1d07bee");
  CHECK(user.order() == Order{"200"});
}

TEST_CASE("a process's screen shows where its threads wait, and for whom") {
  User user(overview_of({limited_report()}));
  user.type("\n");
  CHECK(user.sees("0.5  I/O      read <- ask_bank (orders.cpp:55)"));
  resize(user.session, 80, 50);
  CHECK(
      user.sees("Who waits for whom\n"
                "  worker (2 tasks, 50% busy)\n"
                "  |-  1.4 -> queue_lock (lock, held 99%) BOTTLENECK\n"
                "  |          held by worker\n"
                "  `-  0.5 -> sockets (outside the trace)\n"));
}

TEST_CASE("a long list scrolls with the selection") {
  std::vector<Report> reports;
  for (Pid pid = 1; pid <= 100; ++pid)
    reports.push_back(idle_report(pid, "p" + std::to_string(pid)));
  User user(overview_of(reports));
  user.hit(Key::page_down);
  CHECK(user.has_selected("p16 "));
  user.hit(Key::end);
  CHECK(user.has_selected("p100 "));
  resize(user.session, 60, 10);
  CHECK(user.has_selected("p100 "));
  user.hit(Key::up);
  CHECK(user.has_selected("p99 "));
  user.hit(Key::home);
  CHECK(user.has_selected("p1 "));
}

TEST_CASE("a pause holds the screen, and its end shows the newest refresh") {
  User user;
  user.type(" ");
  const std::string paused = user.screen();
  receive(user.session, overview_of({idle_report(7, "awk")}));
  CHECK(user.screen() == paused);
  user.type(" ");
  CHECK(user.order() == Order{"7"});
}

TEST_CASE("what is open stays on the screen after it has gone") {
  User user;
  user.type("\n\n");
  receive(user.session, overview_of({idle_report(100, "shop")}));
  CHECK(user.sees("Not in this refresh"));
  receive(user.session, overview_of({}));
  CHECK(user.sees("EXITED"));
  CHECK(user.sees("orders.cpp:88"));
}

TEST_CASE("a process that has exited is listed if it had a verdict or is selected") {
  Overview overview = overview_of({convoy_report(), idle_report(1, "ls"), idle_report(2, "cat")});
  User user(overview);
  user.type("j");
  for (ProcessView& process : overview.processes) process.exited = true;
  receive(user.session, overview);
  CHECK(user.order() == Order{"100", "1"});
  CHECK(user.has_selected("(exited)"));
}

TEST_CASE("library frames are folded, except those that lead to the wait") {
  Report report = convoy_report();
  Stack& frames = report.findings[0].stacks[0].frames;
  frames.insert(frames.end(), 5, Frame{"plumbing", "", 0, "libc.so.6", 1, true});
  User user(overview_of({report}));
  resize(user.session, 160, 50);
  user.type("\n\n");
  CHECK(user.sees("pthread_cond_wait"));
  CHECK(user.sees("(5 library frames)"));
  CHECK(!user.sees("plumbing"));
}

TEST_CASE("the interval takes only a sensible number") {
  User user;
  user.type("d2.5\n");
  for (const char* wrong : {"d0\n", "dnan\n", "d3s\n", "d1e9\n"}) {
    user.type(wrong);
    CHECK(user.session.interval == 2.5);
    CHECK(user.sees("from 0.1 to 3600"));
  }
}

TEST_CASE("a replay steps, seeks and stops at its ends") {
  User user;
  user.session.recorded = 30;
  user.hit(Key::left);
  CHECK(user.sees("replay 1/30"));
  user.hit(Key::right);
  user.type("]");
  CHECK(user.sees("replay 12/30"));
  user.type("g31\n");
  CHECK(user.sees("refreshes 1 to 30"));
  user.type("g29\n ");
  CHECK(!user.session.paused);
  play(user.session);
  CHECK(user.sees("PAUSED  replay 30/30"));
  user.type("{");
  CHECK(user.session.position == 0);
}

TEST_CASE("the mouse selects, opens, sorts and presses keys") {
  User user;
  user.click("PID");
  CHECK(user.order() == Order{"1", "100", "300"});
  user.click("bank");
  CHECK(user.has_selected("bank"));
  user.click("bank");
  CHECK(in_focus(user.session) == 300);
  user.click("History");
  CHECK(user.session.page == Page::history);
  user.click("quit");
  CHECK(user.session.quit);
}

TEST_CASE("help explains the six levels on its first screen") {
  User user;
  user.type("\n?");
  for (int level = 0; level < kLevels; ++level) CHECK(user.sees(std::string(level_name(level))));
  CHECK(user.sees("reverse the order"));
  user.hit(Key::escape);
  CHECK(user.session.page == Page::summary);
}

TEST_CASE("any keys on any screen give a picture that fits and is plain text") {
  const std::array overviews{overview_of({full_report(kHostile + "漢"), deadlock_report()}),
                             three_processes(), overview_of({})};
  const std::string letters = "hjk<>R/dg []{}1\xc3";
  std::mt19937 random(1);
  const auto below = [&](size_t limit) { return static_cast<int>(random() % limit); };
  User user;
  for (int round = 0; round < 600; ++round) {
    Session& session = user.session;
    session.recorded = round < 300 ? 0 : 5;
    if (round % 15 == 0) {
      session.style.unicode = below(2) == 0;
      resize(session, below(180), below(55));
      receive(session, overviews.at(below(overviews.size())));
    }
    const auto kind = below(4) == 0 ? Key::enter : static_cast<Key::Kind>(below(Key::click + 1));
    press(session, below(4) == 0 ? typed(letters[below(letters.size())])
                                 : Key{kind, below(session.style.width), below(session.height)});
    const Picture picture = draw(session);
    const std::string text = view::print(picture.lines, {});
    CAPTURE(round, text);
    REQUIRE(std::ssize(picture.lines) == session.height);
    REQUIRE(is_plain(text));
    REQUIRE(std::all_of(picture.lines.begin(), picture.lines.end(), [&](const view::Line& line) {
      return line.width() <= session.style.width;
    }));
  }
}
