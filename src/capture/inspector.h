#pragma once

#include <optional>
#include <span>

#include "conclevel/abi.h"
#include "conclevel/decode/decoder.h"
#include "conclevel/runtime/runtime.h"

namespace conclevel {

// Reads meaning into the raw positions and addresses of one program image: a process's memory and
// files, from one exec to the next. What cannot be read comes back empty.
class Inspector {
 public:
  struct Sleeper {
    Stack stack;
    bool retry = false;  // see OpenWait
  };
  virtual ~Inspector() = default;

  // False after an exit or an exec.
  virtual bool still_running() = 0;
  // Reads the memory map again, since addresses are reused after dlclose or munmap.
  virtual void refresh() = 0;
  // Told again whenever a library has been loaded.
  virtual const runtime::Runtimes& runtimes() = 0;
  virtual std::vector<runtime::Reader*> readers() = 0;

  virtual Decoded decode(const cl_registers& registers) = 0;
  virtual Stack frames_at(Address instruction) = 0;
  // `copy` begins at the stack pointer, rounded down to a chunk. `code` replaces the sampled
  // address if it is not 0, so that the stack leads with the instruction that is charged.
  virtual Stack unwind(const cl_registers& registers, std::span<const std::uint8_t> copy,
                       Address code) = 0;
  // A sleeper's stack holds still, so it is copied from here.
  virtual std::vector<std::uint8_t> copy_stack(const Registers& registers) = 0;
  virtual Sleeper unwind_sleeper(const Registers& registers, std::span<const std::uint8_t> copy,
                                 Call call) = 0;
  // The holder that a lock's memory names, as the process numbers its threads; 0 if none.
  virtual Pid owner_of(const OpenWait& wait, const Stack& stack) = 0;

  virtual Place place_of(Address address) = 0;
  virtual std::string descriptor_name(int fd) = 0;
  // The same for every process that maps the address, if it is in shared memory.
  virtual Address shared_identity(Address address) = 0;
  // Whole sentences on what could not be read, each given once.
  virtual std::vector<std::string> take_notes() = 0;
};

}  // namespace conclevel
