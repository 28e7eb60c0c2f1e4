#pragma once

#include "conclevel/model/report.h"
#include "conclevel/view/style.h"
#include "src/tui/key.h"

// All that the interface remembers, as plain data. Nothing here knows a terminal or a feed: the
// loop in tui.cpp carries changes out to those.
namespace conclevel::tui {

// summary, threads and history are the tabs of one process.
enum class Page { processes, summary, threads, history, finding, help, count };
enum class Prompt { none, filter, interval, position };

// The user's place on one page.
struct Cursor {
  size_t row = 0;
  size_t top = 0;  // the first line in sight
  std::string id;  // of the selected row; until the user acts, empty, and the first row is selected
  std::optional<size_t> sort;  // a column; empty for the costliest first
  bool reverse = false;
  std::string filter;
};

struct Session {
  Style style;
  int height = 24;
  std::string source;
  std::string notice;  // until the next key
  double interval = 1;
  bool paused = false;
  bool finished = false;  // a live feed has no more to give
  bool quit = false;
  size_t recorded = 0;  // the Overviews in the recording; 0 when live
  size_t position = 0;

  std::optional<Overview> overview;
  std::optional<Overview> held;  // the newest, while a live display is paused
  // What is open. They are copies, so that they stay on the screen after they have gone.
  std::optional<ProcessView> process;
  std::optional<Finding> finding;
  bool process_gone = false;
  bool finding_gone = false;

  Page page = Page::processes;
  Page before_help = Page::processes;
  Prompt prompt = Prompt::none;
  std::string input;
  std::array<Cursor, static_cast<size_t>(Page::count)> cursors;

  Cursor& cursor_of(Page which) { return cursors.at(static_cast<size_t>(which)); }
  Cursor& cursor() { return cursor_of(page); }
  const Cursor& cursor() const { return cursors.at(static_cast<size_t>(page)); }
  bool replaying() const { return recorded > 0; }
};

void receive(Session& session, Overview overview);
void resize(Session& session, int width, int height);
void press(Session& session, Key key);
// Moves a playing recording on by one refresh, and pauses it at its end.
void play(Session& session);
// The process that needs stacks, or 0.
Pid in_focus(const Session& session);

}  // namespace conclevel::tui
