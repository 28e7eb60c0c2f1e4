#pragma once

#include "conclevel/abi.h"
#include "conclevel/decode/decoder.h"
#include "conclevel/decode/retries.h"
#include "conclevel/runtime/runtime.h"
#include "src/capture/image_target.h"

namespace conclevel {

// Reads meaning into the raw positions and addresses of one program image.
class Inspector : private CodeSource {
 public:
  Inspector(Pid pid, Image::Options options);

  Image& image() { return image_; }
  // Reads the memory map again if that is due, since addresses are reused after dlclose or munmap.
  void keep_current();

  // Told again whenever a library has been loaded.
  const runtime::Runtimes& runtimes();
  std::vector<runtime::Reader*> readers();

  Decoded decode(const cl_registers& registers);
  // `copy` begins at the stack pointer, rounded down to a chunk. `code` replaces the sampled
  // address if it is not 0, so that the stack leads with the instruction that is charged.
  Stack unwind(const cl_registers& registers, std::span<const std::uint8_t> copy, Address code = 0);
  // A sleeper's stack holds still, so it is read from here.
  struct Sleeper {
    Stack stack;
    bool retry = false;  // see OpenWait
  };
  Sleeper inspect_sleeper(const Registers& registers, Call call);
  Stack unwind_sleeper(const Registers& registers);
  // The holder that a lock's memory names, as the process numbers its threads; 0 if none.
  Pid owner_of(const OpenWait& wait, const Stack& stack);
  // The same for every process that maps the address, if it is in shared memory.
  Address shared_identity(Address address);

 private:
  void forget_unmapped_code();
  size_t read(Address address, std::span<std::uint8_t> into) override;
  std::optional<Address> function_start(Address address) override;
  bool may_change(Address address) override;

  Image image_;
  ImageTarget target_{image_};
  runtime::Runtimes runtimes_;
  unsigned runtimes_generation_ = 0;
  std::map<const runtime::Runtime*, std::unique_ptr<runtime::Reader>> readers_;
  Decoder decoder_;
  RetryFinder retries_{kHostArch, *this, [this](Address at) { return image_.function_name(at); }};
  unsigned decoded_generation_ = 0;
  double next_refresh_;
};

}  // namespace conclevel
