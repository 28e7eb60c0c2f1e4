#pragma once

#include "conclevel/runtime/target.h"

namespace conclevel::runtime::cpython {

// Where one build of CPython keeps what we read, in bytes. Names follow its own fields'.
struct Layout {
  int minor = 0;  // 11 for 3.11
  bool free_threaded = false;
  Address header = 16;  // the size of a PyObject, whose last word is its type

  Address interpreters = 0;  // in _PyRuntime
  // Up to 3.11 the GIL itself, in _PyRuntime. Later a pointer to it, in the interpreter.
  Address gil = 0;
  struct {
    Address next, threads;
  } interpreter{};
  struct {
    Address next, thread_id;
    Address frame;                  // in 3.11 and 3.12 a _PyCFrame,
    std::optional<Address> cframe;  // which has the frame here
  } thread{};
  struct {
    Address previous, code, position, globals, locals;
    Address owner;   // from 3.11
    Address blocks;  // up to 3.10: f_iblock, with f_blockstack 8 bytes on
  } frame{};
  // From the end of the header, which a free-threaded build makes longer.
  struct {
    Address file, name, first_line, flags, names, lines;
    Address local_count, bytecode;  // from 3.11
  } code{};
  Address ascii_text = 0, wide_text = 0;  // in a str, from the end of the header
  Address cached_keys = 0;                // in a class, from the end of the header
};

// For 3.9 to 3.14. From 3.13 this lacks what the process says of itself.
std::optional<Layout> layout_of(int minor, bool free_threaded);

// The CPython that a process has loaded.
struct Build {
  Layout layout;
  Address runtime = 0;  // _PyRuntime
  std::string module;   // the name of its file
};

struct Discovery {
  std::optional<Build> build;
  std::string problem;  // a sentence, if there is no build
};
Discovery discover(Target& target);

}  // namespace conclevel::runtime::cpython
