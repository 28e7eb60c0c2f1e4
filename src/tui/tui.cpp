// The loop that joins a Feed, a Session and the Terminal.
#include "conclevel/tui/tui.h"

#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <cmath>

#include "conclevel/base/clock.h"
#include "src/tui/signals.h"
#include "src/tui/terminal.h"

namespace conclevel {
namespace tui {
namespace {

// The poll events of standard input within this time.
int input_events(double seconds) {
  pollfd input{STDIN_FILENO, POLLIN, 0};
  return poll(&input, 1, static_cast<int>(std::ceil(seconds * 1000))) > 0 ? input.revents : 0;
}

class Loop {
 public:
  Loop(Feed& feed, const TuiOptions& options)
      : feed_(feed), refreshes_(options.refreshes), interval_(options.interval) {
    signals_.rescue_with(terminal_.leaving_bytes());
    session_.style = terminal_.style();
    session_.height = terminal_.height();
    session_.source = options.source;
    session_.notice = options.notice;
    session_.interval = options.interval;
    session_.recorded = feed.count();
    session_.paused = session_.replaying() && refreshes_ == 0;
  }

  std::optional<Overview> run() {
    while (!session_.quit) {
      tell_feed();
      terminal_.paint(draw(session_));
      if (counted_out()) return session_.overview;
      wait();
      obey_signals();
      if (session_.quit) break;
      while (const auto key = terminal_.read()) press(session_, *key);
    }
    return std::nullopt;
  }

 private:
  bool counted_out() const {
    const bool ended = session_.finished || session_.position + 1 == session_.recorded;
    return refreshes_ > 0 && (received_ >= refreshes_ || ended);
  }

  void show(Overview overview) {
    receive(session_, std::move(overview));
    ++received_;
  }

  void tell_feed() {
    if (session_.replaying()) {
      if (position_ != session_.position) shown_at_ = monotonic_now();
      if (position_ != session_.position) show(feed_.seek(session_.position));
      position_ = session_.position;
      return;
    }
    if (interval_ != session_.interval) feed_.set_interval(interval_ = session_.interval);
    if (focus_ != in_focus(session_)) feed_.focus(focus_ = in_focus(session_));
  }

  bool wanted() const { return signals_.pending() || input_events(0) != 0; }

  // Until there is something new to show, a key or a signal.
  void wait() {
    if (!session_.replaying() && !session_.finished) {
      if (auto overview = feed_.advance([this] { return wanted(); }, STDIN_FILENO)) {
        show(std::move(*overview));
      }
      session_.finished = feed_.finished();
      return;
    }
    // In short waits, since a signal may come just before one begins.
    constexpr double kLongestWait = 0.2;
    const bool playing = session_.replaying() && !session_.paused;
    if (playing && was_paused_) shown_at_ = monotonic_now();
    was_paused_ = !playing;
    while (!wanted()) {
      const double left = playing ? shown_at_ + session_.interval - monotonic_now() : kLongestWait;
      if (left <= 0) return play(session_);
      input_events(std::min(left, kLongestWait));
    }
  }

  void obey_signals() {
    const bool hung_up = (input_events(0) & (POLLHUP | POLLERR | POLLNVAL)) != 0;
    const bool suspend = signals_.take(Signals::suspend);
    if (suspend) {
      feed_.rest();
      terminal_.leave();
      signals_.stop();
    }
    // `kill %1` continues a stopped job in the background, where the terminal is not ours to take.
    if (signals_.take(Signals::quit) || hung_up) {
      session_.quit = true;
    } else if (signals_.take(Signals::repaint) || suspend) {
      terminal_.enter();
      resize(session_, terminal_.style().width, terminal_.height());
    }
  }

  Feed& feed_;
  Signals signals_;
  Terminal terminal_;
  Session session_;
  size_t refreshes_;
  size_t received_ = 0;
  double shown_at_ = 0;  // when a playing recording last moved
  bool was_paused_ = false;
  // What the feed was last told.
  double interval_;
  Pid focus_ = 0;
  std::optional<size_t> position_;
};

}  // namespace
}  // namespace tui

std::optional<Overview> run_tui(Feed& feed, const TuiOptions& options) {
  return tui::Loop(feed, options).run();
}

}  // namespace conclevel
