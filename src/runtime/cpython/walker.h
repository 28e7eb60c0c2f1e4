#pragma once

#include "src/runtime/cpython/code.h"
#include "src/runtime/cpython/pages.h"
#include "src/runtime/cpython/states.h"

namespace conclevel::runtime::cpython {

// One call of a Python function.
struct PythonFrame {
  Address address = 0;
  std::shared_ptr<Code> code;
  int offset = 0;  // of its instruction
  int line = 0;
  Address globals = 0;
  Address self = 0;  // its first local, whatever that is
  // What its open `with` and `for` statements keep on the value stack.
  std::vector<Address> entered;
  // Without a GIL, the next few values, which are those of the call that it makes or last made.
  std::array<Address, 4> operands{};
};
// Innermost first.
using Walk = std::vector<PythonFrame>;

// Reads the frames of threads, which may be changing them.
class Walker {
 public:
  explicit Walker(Objects& objects)
      : layout_(objects.layout()), codes_(objects), pages_(objects.target()) {}

  void begin_look();
  // Empty if no reading passed the checks. The frames of a thread that is `moving` are read twice,
  // and the inner calls on which the readings differ are left out.
  std::optional<Walk> walk(const ThreadState& state, bool moving);

 private:
  std::optional<Walk> read_once(const ThreadState& state);
  std::optional<Address> top_frame(const ThreadState& state);
  std::optional<PythonFrame> frame_at(Address address);
  std::optional<int> offset_in(Address frame, Address code_address, const Code& code);
  std::vector<Address> entered_by(Address frame, const Code& code, int depth);

  const Layout& layout_;
  Codes codes_;
  Pages pages_;
  size_t frames_left_ = 0;  // in this look
};

}  // namespace conclevel::runtime::cpython
