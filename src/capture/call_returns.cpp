#include "src/capture/call_returns.h"

#include "conclevel/model/registers.h"

namespace conclevel {
namespace {

constexpr size_t kMostCallSites = 4096;
// The DWARF numbers of rcx and rdi.
constexpr size_t kReturnAddress = 2;
constexpr size_t kFirstArgument = 5;

}  // namespace

void CallReturns::attribute(const cl_registers& registers, Sample& sample) {
  // Only `syscall` leaves its return address in a register, and the first argument in another.
  if (kHostArch != Arch::x86_64 || registers.general[kReturnAddress] != registers.ip) return;
  if (sample.kernel) {
    if (sample.call != Call::none && calls_.size() < kMostCallSites)
      calls_[registers.ip] = sample.call;
    return;
  }
  const auto known = calls_.find(registers.ip);
  sample.kernel = true;
  sample.call = known == calls_.end() ? Call::other : known->second;
  const Address argument = registers.general[kFirstArgument];
  if (sample.call == Call::futex) sample.object = argument;
  if (sample.call == Call::read || sample.call == Call::write || sample.call == Call::semaphore) {
    sample.object = static_cast<std::uint32_t>(argument);
  }
}

}  // namespace conclevel
