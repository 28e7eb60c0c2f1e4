#pragma once

#include <functional>
#include <string>
#include <string_view>

// The standard streams.
namespace conclevel {

// To standard output. Throws Error if it cannot be written.
void print_output(std::string_view text);
// The same, for a reader that may stall. While it does, `give_up` is asked now and then.
void print_output(std::string_view text, const std::function<bool()>& give_up);
// "conclevel: MESSAGE" on standard error, escaped, so that it is one line whatever it quotes.
void print_message(std::string_view message);

// Keeps a file that we open from becoming a standard stream that we were started without.
void reserve_standard_streams();

// A line on standard error that is rewritten in place and erased at the end. It shows only on a
// terminal of which we are the foreground job.
class ProgressLine {
 public:
  ProgressLine();
  ProgressLine(const ProgressLine&) = delete;
  ~ProgressLine() { clear(); }

  bool visible() const { return terminal_; }
  void show(double fraction, const std::string& text);
  void clear();

 private:
  bool terminal_;
  std::string shown_;
};

}  // namespace conclevel
