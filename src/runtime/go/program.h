#pragma once

#include "conclevel/base/go_table.h"
#include "conclevel/model/registers.h"
#include "src/runtime/go/types.h"

namespace conclevel::runtime::go {

// The fields that we read, named as in Go's source. One of size 0 is absent from this release.
struct Layout {
  struct {
    Field stack_lo, stack_hi, m, sp, pc, lr, syscallsp, syscallpc, atomicstatus, goid, waitreason;
    Field trackingSeq, trackingStamp, gopc, waiting, sleepWhen;
    size_t bytes = 0;  // that cover them all
  } g;
  struct {
    Field g, elem, waitlink, c;
    size_t bytes = 0;
  } sudog;
  struct {
    Field dataqsiz, elemsize, elemtype, recvq, sendq;
    size_t bytes = 0;
  } hchan;
  Field procid;              // of m
  Field max_open;            // of sql.DB
  Field max_conns_per_host;  // of http.Transport
};

// 0 for an absent field.
inline std::uint64_t value_of(std::string_view object, Field field) {
  std::uint64_t value = 0;
  if (field.offset + field.size <= object.size() && field.size > 0) {
    std::memcpy(&value, object.data() + field.offset, field.size);
  }
  return value;
}

// What a Go program says about itself.
struct Program {
  LoadedFile file;
  GoTable table;
  Arch arch = Arch::x86_64;
  Extent types;
  Layout layout;
  // The runtime's globals for readers that take no lock: allglen and allgptr.
  Address goroutine_count = 0;
  Address goroutine_list = 0;
};

struct Discovery {
  std::optional<Program> program;
  std::string problem;  // otherwise; a clause such as "its table of functions was not found"
};
Discovery discover_program(Target& target);

}  // namespace conclevel::runtime::go
