#include "conclevel/decode/decoder.h"

#include <unordered_map>

#include "src/decode/charge.h"
#include "src/decode/spin.h"

namespace conclevel {
namespace {

// A few megabytes. Hot code is far smaller, so starting afresh when it fills costs little.
constexpr size_t kMaxPlans = 16384;

decode::Charge charge_sample(decode::Code& code, CodeSource& source, Address ip) {
  if (!code.at(ip)) return {Access::unknown, ip};
  if (auto retry = decode::charge_retry_loop(code, ip)) return *retry;

  const auto lead_up = decode::find_lead_up(code, ip, source.function_start(ip));
  decode::Charge charge{Access::unknown, ip};
  if (lead_up) charge = decode::charge_instruction(code, *lead_up, ip);

  // An atomic that runs straight into a wait loop, as a ticket lock's does, keeps its samples.
  const decode::Instruction* slow =
      charge.access == Access::atomic ? code.at(charge.code) : nullptr;
  if (slow && slow->atomic() && slow->end() == ip) return charge;
  return decode::charge_wait_loop(code, ip).value_or(charge);
}

}  // namespace

struct Decoder::Impl {
  struct Plan {
    decode::Charge charge;
    std::optional<decode::Fingerprint> fingerprint;  // for code that may be rewritten
  };

  const decode::FrontEnd& front_end;
  CodeSource& source;
  std::unordered_map<Address, Plan> plans;
  decode::ChunkHashes recent_chunks;

  const decode::Charge& charge_at(Address ip) {
    if (const auto known = plans.find(ip); known != plans.end()) {
      const Plan& plan = known->second;
      // Code that could not be read may have been mapped since.
      const bool settled = plan.charge.access != Access::unknown;
      if (settled && (!plan.fingerprint || plan.fingerprint->matches(source, recent_chunks)))
        return plan.charge;
    }
    if (plans.size() >= kMaxPlans) plans.clear();
    decode::Code code(front_end, source);
    Plan& plan = plans[ip] = {charge_sample(code, source, ip)};
    if (source.may_change(ip)) plan.fingerprint.emplace(code.fingerprint()).add_to(recent_chunks);
    return plan.charge;
  }
};

Decoder::Decoder(Arch arch, CodeSource& code)
    : impl_(new Impl{decode::front_end_for(arch), code}) {}

Decoder::~Decoder() = default;

void Decoder::forget() {
  impl_->plans.clear();
}

void Decoder::recheck() {
  impl_->recent_chunks.clear();
}

Decoded Decoder::decode(const Registers& registers) {
  const decode::Charge& charge = impl_->charge_at(registers.ip);
  const Address address = charge.address ? charge.address->evaluate(registers) : 0;
  // An exchange of one byte leaves the rest of the register as it was.
  const std::uint64_t mask = charge.size == 1 ? 0xff : charge.size == 2 ? 0xffff : 0xffffffff;
  const bool acquired =
      charge.found && (decode::Formula::of(*charge.found).evaluate(registers) & mask) == 0;
  return {acquired ? Access::atomic : charge.access, address, charge.size, charge.code};
}

}  // namespace conclevel
