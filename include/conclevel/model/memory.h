#pragma once

#include <span>

#include "conclevel/model/basics.h"

// The memory and files of a traced process, as the modules that read it speak of them.
namespace conclevel {

struct Extent {
  Address start = 0;
  Address size = 0;

  bool contains(Address address) const { return address - start < size; }
};

struct Segment : Extent {
  bool writable = false;
  bool executable = false;
};

// An executable or library, as the process has loaded it.
struct LoadedFile {
  std::string name;      // without its folder
  bool program = false;  // the process's executable
  Address code = 0;      // where its code begins, which tells it from the others
};

struct MemoryRead {
  Address address = 0;
  std::span<std::uint8_t> into;
  bool done = false;  // whole
};

}  // namespace conclevel
