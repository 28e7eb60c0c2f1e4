// The x86-64 front end, on Zydis.
#include <Zydis/Zydis.h>

#include <algorithm>
#include <array>

#include "src/decode/instruction.h"

namespace conclevel::decode {
namespace {

constexpr Register kRsi = 4;
constexpr Register kRdi = 5;
constexpr Register kRbp = 6;
constexpr Register kRsp = 7;

const ZydisDecoder& zydis() {
  static const ZydisDecoder decoder = [] {
    ZydisDecoder made;
    ZydisDecoderInit(&made, ZYDIS_MACHINE_MODE_LONG_64, ZYDIS_STACK_WIDTH_64);
    return made;
  }();
  return decoder;
}

// The general register that this is, or is part of.
std::optional<Register> dwarf_number(ZydisRegister reg) {
  constexpr std::array<Register, 16> kByEncoding{0, 2, 1,  3,  7,  6,  4,  5,
                                                 8, 9, 10, 11, 12, 13, 14, 15};
  const ZydisRegister whole = ZydisRegisterGetLargestEnclosing(ZYDIS_MACHINE_MODE_LONG_64, reg);
  if (whole < ZYDIS_REGISTER_RAX || whole > ZYDIS_REGISTER_R15) return std::nullopt;
  return kByEncoding[whole - ZYDIS_REGISTER_RAX];
}

Op op_of(const ZydisDecodedInstruction& raw) {
  switch (raw.mnemonic) {
    case ZYDIS_MNEMONIC_NOP:
    case ZYDIS_MNEMONIC_ENDBR64:
    case ZYDIS_MNEMONIC_LFENCE:
    case ZYDIS_MNEMONIC_SFENCE:
      return Op::nop;
    case ZYDIS_MNEMONIC_PAUSE:
    case ZYDIS_MNEMONIC_TPAUSE:
    case ZYDIS_MNEMONIC_UMWAIT:
      return Op::pause;
    case ZYDIS_MNEMONIC_MFENCE:
      return Op::fence;
    case ZYDIS_MNEMONIC_MOV:
    case ZYDIS_MNEMONIC_MOVZX:
    case ZYDIS_MNEMONIC_MOVSX:
    case ZYDIS_MNEMONIC_MOVSXD:
    case ZYDIS_MNEMONIC_CDQE:
    case ZYDIS_MNEMONIC_XCHG:
      return Op::move;
    case ZYDIS_MNEMONIC_INC:
    case ZYDIS_MNEMONIC_DEC:
      return Op::count;
    case ZYDIS_MNEMONIC_CMP:
    case ZYDIS_MNEMONIC_TEST:
    case ZYDIS_MNEMONIC_BT:
      return Op::compare;
    case ZYDIS_MNEMONIC_ADD:
    case ZYDIS_MNEMONIC_SUB:
    case ZYDIS_MNEMONIC_LEA:
    case ZYDIS_MNEMONIC_AND:
    case ZYDIS_MNEMONIC_OR:
    case ZYDIS_MNEMONIC_XOR:
    case ZYDIS_MNEMONIC_NOT:
    case ZYDIS_MNEMONIC_NEG:
    case ZYDIS_MNEMONIC_SHL:
    case ZYDIS_MNEMONIC_SHR:
    case ZYDIS_MNEMONIC_SAR:
    case ZYDIS_MNEMONIC_RDTSC:  // bounds a wait by time
      return Op::arithmetic;
    default:
      break;
  }
  switch (raw.meta.category) {
    case ZYDIS_CATEGORY_COND_BR:
      return Op::compare;
    case ZYDIS_CATEGORY_UNCOND_BR:
    case ZYDIS_CATEGORY_PREFETCH:
    case ZYDIS_CATEGORY_WIDENOP:
      return Op::nop;
    case ZYDIS_CATEGORY_CMOV:
    case ZYDIS_CATEGORY_SETCC:
      return Op::arithmetic;
    default:
      return Op::work;
  }
}

class X86Summary {
 public:
  X86Summary(const ZydisDecodedInstruction& raw, const ZydisDecodedOperand* operands, Address at)
      : raw_(raw), operands_(operands, raw.operand_count) {
    out_.at = at;
    out_.length = raw.length;
    out_.op = op_of(raw);
    describe_flow();
    if (out_.op == Op::nop) return;  // its memory operand is not accessed
    for (const ZydisDecodedOperand& operand : operands_) describe_operand(operand);
    describe_flags();
    describe_atomic();
    describe_result();
    describe_stack();
  }

  Instruction take() { return std::move(out_); }

 private:
  bool is(ZydisMnemonic mnemonic) const { return raw_.mnemonic == mnemonic; }

  void describe_flow() {
    const bool direct = !operands_.empty() && operands_[0].type == ZYDIS_OPERAND_TYPE_IMMEDIATE &&
                        operands_[0].imm.is_relative;
    if (direct) out_.target = out_.end() + operands_[0].imm.value.u;
    const ZydisInstructionCategory category = raw_.meta.category;
    if (category == ZYDIS_CATEGORY_COND_BR && direct) {
      out_.flow = Flow::branch;
    } else if (is(ZYDIS_MNEMONIC_JMP)) {
      out_.flow = direct ? Flow::jump : Flow::leave;
    } else if (category == ZYDIS_CATEGORY_CALL) {
      out_.flow = Flow::call;
    } else if (category == ZYDIS_CATEGORY_RET || is(ZYDIS_MNEMONIC_UD2) ||
               is(ZYDIS_MNEMONIC_INT3) || is(ZYDIS_MNEMONIC_HLT)) {
      out_.flow = Flow::leave;
    }
    out_.returns = category == ZYDIS_CATEGORY_RET;
    out_.system_call = is(ZYDIS_MNEMONIC_SYSCALL);
    if (out_.system_call || out_.flow == Flow::call) out_.writes |= only(0);  // the result
    if (out_.flow != Flow::next && !operands_.empty() &&
        operands_[0].type == ZYDIS_OPERAND_TYPE_MEMORY) {
      const std::optional<Formula> slot = address_of(operands_[0]);
      if (slot && slot->terms.empty()) out_.slot = slot->constant;
    }
  }

  void describe_stack() {
    if (out_.flow == Flow::call) {  // its return puts the stack pointer back
      out_.reads &= ~only(kRsp);
      out_.writes &= ~only(kRsp);
    }
    const bool push = is(ZYDIS_MNEMONIC_PUSH) || is(ZYDIS_MNEMONIC_PUSHFQ);
    out_.drops_frame = is(ZYDIS_MNEMONIC_LEAVE);
    if (push || is(ZYDIS_MNEMONIC_POP) || is(ZYDIS_MNEMONIC_POPFQ) || out_.drops_frame) {
      out_.stack_change = push ? -8 : 8;
    }
    const bool moves = is(ZYDIS_MNEMONIC_MOV) && out_.size == 8;
    if (out_.drops_frame) {
      out_.words[0] = kRbp;
    } else if (moves || is(ZYDIS_MNEMONIC_PUSH) || is(ZYDIS_MNEMONIC_POP)) {
      const ZydisDecodedOperand& data = operands_[moves && out_.stores ? 1 : 0];
      if (data.type == ZYDIS_OPERAND_TYPE_REGISTER) out_.words[0] = dwarf_number(data.reg.value);
    }
  }

  void describe_operand(const ZydisDecodedOperand& operand) {
    const bool read = operand.actions & ZYDIS_OPERAND_ACTION_MASK_READ;
    const bool written = operand.actions & ZYDIS_OPERAND_ACTION_MASK_WRITE;
    if (operand.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const std::optional<Register> reg = dwarf_number(operand.reg.value);
      // A conditional write may leave the old value.
      if (reg && (read || (operand.actions & ZYDIS_OPERAND_ACTION_CONDWRITE))) {
        out_.reads |= only(*reg);
      }
      if (reg && written) out_.writes |= only(*reg);
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && is(ZYDIS_MNEMONIC_LEA)) {
      for (const ZydisRegister part : {operand.mem.base, operand.mem.index}) {
        if (const std::optional<Register> reg = dwarf_number(part)) out_.reads |= only(*reg);
      }
    } else if (operand.type == ZYDIS_OPERAND_TYPE_MEMORY && (read || written)) {
      // Pushes, pops and string instructions move their own pointers: they get no address.
      const bool plain = operand.visibility != ZYDIS_OPERAND_VISIBILITY_HIDDEN;
      out_.address = plain ? address_of(operand) : std::nullopt;
      out_.size = std::min(operand.size / 8, 255);
      out_.loads |= read;
      out_.stores |= written;
    }
  }

  void describe_flags() {
    if (is(ZYDIS_MNEMONIC_CMP) && operands_[1].type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      out_.compared = operands_[1].imm.value.u;
    }
    const ZydisAccessedFlags* flags = raw_.cpu_flags;
    if (!flags) return;
    if (flags->tested) out_.reads |= only(kFlags);
    if (flags->modified | flags->set_0 | flags->set_1) out_.writes |= only(kFlags);
  }

  void describe_atomic() {
    const bool exchange = is(ZYDIS_MNEMONIC_XCHG) && out_.stores;
    if (!exchange && !(raw_.attributes & ZYDIS_ATTRIB_HAS_LOCK)) return;
    const bool tries = exchange || is(ZYDIS_MNEMONIC_CMPXCHG) || is(ZYDIS_MNEMONIC_BTS);
    out_.op = tries ? Op::swap : Op::update;
  }

  std::optional<Formula> address_of(const ZydisDecodedOperand& operand) const {
    const auto& memory = operand.mem;
    if (raw_.address_width != 64 || memory.segment == ZYDIS_REGISTER_GS) return std::nullopt;
    Formula formula{static_cast<std::uint64_t>(memory.disp.value), {}};
    if (memory.base == ZYDIS_REGISTER_RIP) formula.constant += out_.end();
    if (const auto base = dwarf_number(memory.base)) formula.terms.push_back({*base});
    if (memory.index != ZYDIS_REGISTER_NONE) {
      const std::optional<Register> index = dwarf_number(memory.index);
      if (!index) return std::nullopt;  // a gather
      formula.terms.push_back({*index, memory.scale});
    }
    if (memory.segment == ZYDIS_REGISTER_FS && !is(ZYDIS_MNEMONIC_LEA)) {
      formula.terms.push_back({kThreadPointer});
    }
    return formula;
  }

  // Finds counters, and values that addresses can be traced through.
  void describe_result() {
    if (out_.op == Op::work || out_.atomic() || operands_.size() < 2) return;
    if (operands_[0].type != ZYDIS_OPERAND_TYPE_REGISTER) return;
    const std::optional<Register> to = dwarf_number(operands_[0].reg.value);
    if (!to) return;
    std::optional<Formula> value = result(*to, operands_[1]);
    if (!value) return;

    const bool adds = value->terms.size() == 1 && value->terms[0].scale == 1;
    if (value->terms.empty()) {
      out_.op = Op::move;
      out_.reads = 0;
    } else if (out_.op == Op::arithmetic && adds) {
      out_.op = Op::count;
    }
    if (operands_[0].size == 32) {  // clears the upper half
      const Formula low{0, {{*to, 1, Width::unsigned32}}};
      value = low.substitute([&](Register) { return value; });
    }
    if (value && operands_[0].size >= 32) out_.assignment = {*to, *value};
  }

  std::optional<Formula> result(Register to, const ZydisDecodedOperand& from) const {
    if (is(ZYDIS_MNEMONIC_INC)) return Formula::of(to, 1);
    if (is(ZYDIS_MNEMONIC_DEC)) return Formula::of(to, -1);
    if (is(ZYDIS_MNEMONIC_LEA)) return address_of(from);
    if (from.type == ZYDIS_OPERAND_TYPE_IMMEDIATE) {
      const std::uint64_t constant = from.imm.value.u;
      if (is(ZYDIS_MNEMONIC_MOV)) return Formula{constant, {}};
      if (is(ZYDIS_MNEMONIC_ADD)) return Formula::of(to, constant);
      if (is(ZYDIS_MNEMONIC_SUB)) return Formula::of(to, -constant);
    } else if (from.type == ZYDIS_OPERAND_TYPE_REGISTER) {
      const std::optional<Register> reg = dwarf_number(from.reg.value);
      if (!reg) return std::nullopt;
      const bool same = from.reg.value == operands_[0].reg.value;
      if (same && (is(ZYDIS_MNEMONIC_XOR) || is(ZYDIS_MNEMONIC_SUB))) return Formula{};
      if (is(ZYDIS_MNEMONIC_MOV)) return Formula::of(*reg);
      if (is(ZYDIS_MNEMONIC_MOVSXD)) return Formula{0, {{*reg, 1, Width::signed32}}};
    } else if (is(ZYDIS_MNEMONIC_MOV) && out_.address == Formula::of(kThreadPointer)) {
      return out_.address;  // by the ABI, fs:0 points to itself
    }
    return std::nullopt;
  }

  const ZydisDecodedInstruction& raw_;
  std::span<const ZydisDecodedOperand> operands_;
  Instruction out_;
};

std::optional<Instruction> summarise_x86(Bytes bytes, Address at) {
  ZydisDecodedInstruction raw;
  std::array<ZydisDecodedOperand, ZYDIS_MAX_OPERAND_COUNT> operands;
  if (bytes.empty() || !ZYAN_SUCCESS(ZydisDecoderDecodeFull(&zydis(), bytes.data(), bytes.size(),
                                                            &raw, operands.data()))) {
    return std::nullopt;
  }
  return X86Summary(raw, operands.data(), at).take();
}

size_t measure_x86(Bytes bytes) {
  if (bytes.empty()) return 0;
  ZydisDecodedInstruction raw;
  const ZyanStatus status =
      ZydisDecoderDecodeInstruction(&zydis(), nullptr, bytes.data(), bytes.size(), &raw);
  return ZYAN_SUCCESS(status) ? raw.length : 0;
}

}  // namespace

const FrontEnd kX86FrontEnd{summarise_x86, measure_x86, 0, kRsp, kRbp, {kRdi, kRsi}};

}  // namespace conclevel::decode
