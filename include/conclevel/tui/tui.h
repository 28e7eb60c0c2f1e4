#pragma once

#include <functional>
#include <optional>
#include <string>

#include "conclevel/model/report.h"

namespace conclevel {

// Where the interface gets its Overviews. Everything is called on one thread. A live feed overrides
// the first group and a recording the second.
class Feed {
 public:
  virtual ~Feed() = default;

  // Traces until the next Overview is ready. Returns nothing, early, once `interrupted` is true,
  // and the next call carries on with the same refresh. Ask `interrupted` whenever `wake_fd` is
  // readable or a signal came: the two are the members of a Capture::Interrupt. It is also called
  // while the display is paused, so that a recording has no gap.
  virtual std::optional<Overview> advance(const std::function<bool()>& /*interrupted*/,
                                          int /*wake_fd*/) {
    return std::nullopt;
  }
  // Every traced process has exited, so advance() is called no more. The last Overview stays up.
  virtual bool finished() const { return false; }
  virtual void set_interval(double /*seconds*/) {}
  // The process being looked at, which alone needs stacks; 0 for none.
  virtual void focus(Pid /*pid*/) {}
  // We are about to stop (Ctrl-Z).
  virtual void rest() {}

  // The Overviews in a recording, at least one; 0 for a live feed.
  virtual size_t count() const { return 0; }
  // Any one of them, in any order. The interface keeps the position and the pace.
  virtual Overview seek(size_t /*position*/) { return {}; }
};

struct TuiOptions {
  double interval = 1;   // seconds between refreshes, as the feed was set up
  size_t refreshes = 0;  // quit after this many; 0 for never
  std::string source;    // shown in the header: "pid 42", a cgroup, a recording's name
  std::string notice;    // shown until the first key: "the recording was cut short"
};

// Runs on standard input and output, which must be a terminal, until the user quits. It handles
// SIGINT, SIGTERM, SIGHUP, SIGQUIT (all four quit), SIGTSTP and SIGWINCH meanwhile, and puts the
// terminal and the handlers back however it ends. Throws Error for a terminal it cannot drive, and
// passes on what the feed throws. If it ends through `refreshes`, it returns the last one, which
// nobody has had time to read.
std::optional<Overview> run_tui(Feed& feed, const TuiOptions& options);

}  // namespace conclevel
