#pragma once

#include "conclevel/runtime/runtime.h"
#include "src/runtime/cpython/layout.h"
#include "tests/unit/runtime/fake_target.h"

namespace conclevel::test {

// A CPython made of bytes, for what a real one cannot be made to do. Thread 1 is in `inner`, called
// by `outer` inside `with guard`, and thread 2 waits for that lock. Its offsets are the reader's
// own, so it cannot show that they are right.
class FakePython {
 public:
  static constexpr Address kStart = 0x10000000;
  static constexpr Address kBytes = 16384;
  static constexpr int kFirstLine = 10;

  explicit FakePython(int minor, bool free_threaded = false)
      : layout(*runtime::cpython::layout_of(minor, free_threaded)) {
    target.map(kStart, kBytes);
    metatype_ = take(320);
    target.put(metatype_ + layout.header + 152, Address{1} << 31);
    code_type_ = type("code");
    str_type_ = type("str");
    bytes_type_ = type("bytes");
    make_runtime();
    lock = object(type("_thread.lock"), 112);
    const Address globals = dict("guard", lock);
    outer = frame(code("outer"), 0, globals);
    inner = frame(code("inner"), outer, globals);
    enter(outer);
    add_thread(inner);
    add_thread(frame(code("waiter"), 0, globals));
    wait_for_lock(threads.back());
    reader_ = runtime::runtimes_named({"cpython"}).front()->open_reader(target);
  }

  // The look that finds the interpreter does not count, so a failed one is taken again.
  runtime::Look look() {
    const auto unwind = [](const auto&) { return Stack{{"native"}}; };
    runtime::Look first = reader_->look(now_ += 0.4, threads, unwind);
    return first.failed && first.notes.empty() ? reader_->look(now_, threads, unwind) : first;
  }

  Address text(std::string_view ascii) {
    const Address str = object(str_type_, layout.ascii_text + ascii.size());
    target.put(str + layout.header, Address{ascii.size()});
    target.put(str + layout.header + 16,
               0x19 << (layout.free_threaded && layout.minor >= 14 ? 8 : 2));
    target.write(str + layout.header + layout.ascii_text, ascii);
    return str;
  }

  // Of four instructions on one line, all inside a `with`.
  Address code(std::string_view name) {
    using namespace std::string_view_literals;
    const Address made = object(code_type_, 216);
    const Address fields = made + layout.header;
    target.put(fields, Address{4});
    target.put(fields + layout.code.name, text(name));
    target.put(fields + layout.code.file, text("shop.py"));
    target.put(fields + layout.code.first_line, kFirstLine);
    const std::string_view lines = layout.minor >= 11   ? "\xd3\x00\x00"sv
                                   : layout.minor == 10 ? "\x08\x00"sv
                                                        : ""sv;
    target.put(fields + layout.code.lines, bytes(lines));
    if (layout.minor >= 11) target.put(fields + layout.code.names + 8, bytes("\x80\x04\x04\x03"));
    return made;
  }

  Address frame(Address of_code, Address previous, Address globals = 0) {
    const Address made = take(layout.frame.locals + 16);
    if (layout.minor <= 10) target.put(made, Address{1});  // its references
    run(made, of_code);
    target.put(made + layout.frame.previous, previous);
    target.put(made + layout.frame.globals, globals);
    return made;
  }
  void run(Address in_frame, Address of_code) {
    target.put(in_frame + layout.frame.code, of_code);
    if (layout.minor < 11) return;
    target.put(in_frame + layout.frame.position, of_code + layout.header + layout.code.bytecode);
  }

  FakeTarget target;
  runtime::cpython::Layout layout;
  std::vector<runtime::KernelThread> threads;
  std::vector<Address> states;
  Address runtime = 0, version = 0, gil = 0, lock = 0, outer = 0, inner = 0;
  Address used = 0;

 private:
  Address take(Address size) { return kStart + std::exchange(used, used + (size + 15) / 16 * 16); }
  Address object(Address of_type, Address size) {
    const Address made = take(layout.header + size);
    target.put(made + layout.header - 8, of_type);
    return made;
  }
  Address type(std::string_view name) {
    const Address made = object(metatype_, 16);
    const Address spelling = take(name.size() + 1);
    target.write(spelling, name);
    target.put(made + layout.header + 8, spelling);
    return made;
  }
  Address bytes(std::string_view data) {
    const Address made = object(bytes_type_, 16 + data.size());
    target.put(made + layout.header, Address{data.size()});
    target.write(made + layout.header + 16, data);
    return made;
  }
  Address dict(std::string_view key, Address value) {
    using Words = std::array<Address, 9>;
    const Address keys = take(sizeof(Words));
    target.put(keys, layout.minor >= 11 ? Words{1, 0x010303, 0, 1, 0, text(key), value}
                                        : Words{1, 8, 0, 0, 1, 0, 0, text(key), value});
    const Address made = object(type("dict"), 32);
    target.put(made + layout.header + 16, keys);
    return made;
  }

  void make_runtime() {
    runtime = take(640);
    interpreter_ = take(400);
    version = take(8);
    target.put(version, 3 << 24 | layout.minor << 16);
    FakeTarget::File& file = target.add_file("server", true);
    file.symbols = {{"_PyRuntime", {runtime}}, {"PyCode_Type", {code_type_}}};
    file.symbols[layout.minor >= 11   ? "Py_Version"
                 : layout.minor == 10 ? "Py_NewRef"
                                      : "PyCMethod_New"] = {version};
    if (layout.minor >= 13) describe_itself();
    target.put(runtime + layout.interpreters, interpreter_);
    gil = layout.minor >= 12 ? take(224) : runtime + layout.gil;
    if (layout.minor >= 12) target.put(interpreter_ + layout.gil, gil);
  }

  void describe_itself() {
    layout.interpreters = 632;
    layout.thread.cframe.reset();
    const bool newer = layout.minor >= 14;
    const std::vector<std::pair<Address, Address>> words{
        {2, layout.free_threaded},
        {5, layout.interpreters},
        {9, layout.interpreter.threads},
        {newer ? 15 : 14, layout.gil},
        {newer ? 24 : 21, layout.thread.next},
        {newer ? 26 : 23, layout.thread.frame},
        {newer ? 27 : 24, layout.thread.thread_id},
        {newer ? 34 : 31, layout.frame.position},
        {newer ? 35 : 32, layout.frame.locals},
        {newer ? 40 : 35, layout.header + layout.code.file},
        {newer ? 48 : 43, layout.header + layout.code.bytecode}};
    target.write(runtime, "xdebugpy");
    for (const auto& [word, value] : words) target.put(runtime + 8 * word, value);
  }

  void enter(Address in_frame) {
    const Address method = object(type("builtin_function_or_method"), 16);
    target.put(method + layout.header + 8, lock);
    target.put(in_frame + layout.frame.locals, layout.minor >= 14 ? lock : method);
    if (layout.minor >= 11) return;
    target.put(in_frame + 64, in_frame + layout.frame.locals);
    target.put(in_frame + layout.frame.blocks, std::array<std::int32_t, 5>{1, 0, 0, 0, 1});
  }

  void add_thread(Address top) {
    const Address state = take(192);
    const Pid tid = static_cast<Pid>(threads.size() + 1);
    const Address pthread = Address{0x7000'0000} * tid;
    threads.push_back({.tid = tid, .registers = {.thread_pointer = pthread}});
    target.put(state + layout.thread.thread_id, pthread);
    target.put(state + layout.thread.next, states.empty() ? 0 : states.back());
    target.put(interpreter_ + layout.interpreter.threads, state);
    states.push_back(state);
    Address field = state + layout.thread.frame;
    if (layout.thread.cframe) {
      const Address cframe = take(16);
      target.put(field, cframe);
      field = cframe + *layout.thread.cframe;
    }
    target.put(field, top);
  }

  void wait_for_lock(runtime::KernelThread& thread) {
    const Address semaphore = take(32);
    const Address stack = take(64);
    const bool parked = layout.minor >= 13;
    target.put(stack + 8, parked ? lock + layout.header : lock);
    if (!parked) target.put(lock + layout.header, semaphore);
    thread.wait = {.call = Call::futex, .object = parked ? stack + 16 : semaphore};
    thread.registers.general[kHostArch == Arch::arm64 ? 31 : 7] = stack;
  }

  std::unique_ptr<runtime::Reader> reader_;
  Address metatype_ = 0, code_type_ = 0, str_type_ = 0, bytes_type_ = 0, interpreter_ = 0;
  double now_ = 0;
};

}  // namespace conclevel::test
