// The arm64 front end. Whatever it does not know counts as work, which is never part of a spin.
#include "src/decode/arm64.h"

namespace conclevel::decode {
namespace {

constexpr size_t kWordBytes = 4;
constexpr Register kFp = 29;

// A result in a 32-bit register is known only if it is a constant.
void assign(Arm64Word word, Instruction& out, Formula value) {
  if (!(out.writes & only(word.reg(kRd)))) return;
  if (!word.bit(31)) {
    if (!value.terms.empty()) return;
    value.constant &= 0xffffffff;
  }
  out.assignment = {word.reg(kRd), std::move(value)};
}

void set_flags(Instruction& out) {
  if (!out.writes) out.op = Op::compare;
  out.writes |= only(kFlags);
}

void describe_immediate(Arm64Word word, Instruction& out) {
  out.op = Op::arithmetic;
  out.reads = word.data(kRn);
  out.writes = word.data(kRd);
  if (word.matches(0x1f000000, 0x10000000)) {  // adr, adrp
    const std::uint64_t offset = word.signed_field(23, 5) << 2 | word.field(30, 29);
    const Address value = word.bit(31) ? (out.at & ~0xfffULL) + (offset << 12) : out.at + offset;
    out.op = Op::move;
    out.reads = 0;
    if (out.writes) out.assignment = {word.reg(kRd), {value, {}}};
  } else if (word.matches(0x1f800000, 0x11000000)) {  // add, sub, cmp, mov to or from sp
    const std::uint64_t amount = word.field(21, 10) << (word.bit(22) ? 12 : 0);
    out.op = amount ? Op::count : Op::move;
    out.reads = only(word.reg(kRn));
    if (!word.bit(29)) out.writes = only(word.reg(kRd));
    assign(word, out, Formula::of(word.reg(kRn), word.bit(30) ? -amount : amount));
    if (word.bit(29)) set_flags(out);
    if (out.op == Op::compare && word.bit(30)) out.compared = amount;
  } else if (word.matches(0x1f800000, 0x12000000)) {  // and, orr, eor, tst
    if (!out.reads) out.op = Op::move;
    if (word.field(30, 29) == 3) {
      set_flags(out);
    } else {
      out.writes = only(word.reg(kRd));
    }
  } else if (word.matches(0x1f800000, 0x12800000)) {  // movn, movz, movk
    const std::uint64_t value = word.field(20, 5) << (16 * word.field(22, 21));
    const bool keeps = word.field(30, 29) == 3;
    out.op = Op::move;
    out.reads = keeps ? out.writes : 0;
    if (!keeps) assign(word, out, {word.bit(30) ? value : ~value, {}});
  } else if (word.matches(0x1f800000, 0x13000000)) {  // shifts, extensions, bit fields
    if (word.field(30, 29) == 1) out.reads |= out.writes;
  } else {
    out.op = Op::work;
  }
}

void describe_register(Arm64Word word, Instruction& out) {
  out.op = Op::arithmetic;
  out.reads = word.data(kRn) | word.data(kRm);
  out.writes = word.data(kRd);
  if (word.matches(0x7fe0ffe0, 0x2a0003e0)) {  // mov
    out.op = Op::move;
    assign(word, out, out.reads ? Formula::of(word.reg(kRm)) : Formula{});
  } else if (word.matches(0x1f000000, 0x0a000000)) {  // and, orr, eor, tst
    if (word.field(30, 29) == 3) set_flags(out);
  } else if (word.matches(0x1f000000, 0x0b000000)) {  // add, sub, cmp
    if (word.bit(21)) {                               // extended, which may name sp
      out.reads |= only(word.reg(kRn));
      if (!word.bit(29)) out.writes = only(word.reg(kRd));
    } else if (word.field(23, 22) == 0 && word.data(kRn) && word.data(kRm)) {
      const std::uint64_t scale = std::uint64_t{1} << word.field(15, 10);
      assign(word, out, {0, {{word.reg(kRn)}, {word.reg(kRm), word.bit(30) ? -scale : scale}}});
    }
    if (word.bit(29)) set_flags(out);
  } else if (word.matches(0x1fe00000, 0x1a400000)) {  // ccmp, ccmn
    out.op = Op::compare;
    out.reads = word.data(kRn) | (word.bit(11) ? 0 : word.data(kRm)) | only(kFlags);
    out.writes = only(kFlags);
  } else if (word.matches(0x1fe00000, 0x1a800000)) {  // csel, cset, cinc
    out.reads |= only(kFlags);
  } else if (!word.matches(0x7fe0f000, 0x1ac02000)) {  // anything but a shift by a register
    out.op = Op::work;
  }
}

void describe_system(Arm64Word word, Instruction& out) {
  if (word.matches(0xfffff01f, 0xd503201f)) {  // hints
    const std::uint64_t hint = word.field(11, 5);
    out.op = hint == 1 || hint == 2 ? Op::pause : Op::nop;  // yield, wfe
  } else if (word.matches(0xfffff01f, 0xd503301f)) {        // barriers
    const std::uint64_t kind = word.field(7, 5);
    const bool full = (kind == 4 || kind == 5) && word.field(9, 8) == 3;  // dsb, dmb
    // Most cores ignore yield, so Rust, HotSpot and others pause with isb, or with sb.
    out.op = full ? Op::fence : kind >= 6 ? Op::pause : Op::nop;
  } else if (word.matches(0xffffffe0, 0xd53bd040)) {  // mrs tpidr_el0
    out.op = Op::move;
    out.writes = word.data(kRd);
    assign(word, out, Formula::of(kThreadPointer));
  } else if (word.matches(0xffffffe0, 0xd53be040)) {  // mrs cntvct_el0 bounds a wait by time
    out.op = Op::arithmetic;
    out.writes = word.data(kRd);
  } else if (word.matches(0xffe0001f, 0xd4000001)) {  // svc
    out.system_call = true;
    out.writes = only(0);
  } else if (word.matches(0xff000000, 0xd4000000)) {  // brk, hlt
    out.flow = Flow::leave;
  } else {
    out.writes = word.data(kRd);
  }
}

void describe_branch(Arm64Word word, Instruction& out) {
  const auto branch = [&](int high, RegisterSet tested) {
    out.op = Op::compare;
    out.flow = Flow::branch;
    out.target = out.at + word.signed_field(high, 5) * kWordBytes;
    out.reads = tested;
    out.taken_if_zero = !word.bit(24);
  };
  if (word.matches(0x7c000000, 0x14000000)) {  // b, bl
    out.op = Op::nop;
    out.flow = word.bit(31) ? Flow::call : Flow::jump;
    out.target = out.at + word.signed_field(25, 0) * kWordBytes;
  } else if (word.matches(0x7e000000, 0x34000000)) {  // cbz, cbnz
    branch(23, word.data(kRd));
  } else if (word.matches(0x7e000000, 0x36000000)) {  // tbz, tbnz
    branch(18, word.data(kRd));
  } else if (word.matches(0xff000000, 0x54000000)) {  // b.cond
    branch(23, only(kFlags));
  } else if (word.matches(0xfe000000, 0xd6000000)) {  // br, blr, ret
    out.flow = word.field(23, 21) == 1 ? Flow::call : Flow::leave;
    out.returns = word.field(24, 21) == 2;
  } else {
    describe_system(word, out);
  }
  if (out.flow == Flow::call) out.writes = only(0);  // the result
}

size_t measure_arm64(Bytes bytes) {
  return bytes.size() >= kWordBytes ? kWordBytes : 0;
}

std::optional<Instruction> summarise_arm64(Bytes bytes, Address at) {
  if (!measure_arm64(bytes) || at % kWordBytes != 0) return std::nullopt;
  Arm64Word word{0};
  for (size_t i = 0; i < kWordBytes; ++i) word.bits |= std::uint32_t{bytes[i]} << (8 * i);

  Instruction out;
  out.at = at;
  out.length = kWordBytes;
  if (word.matches(0x1c000000, 0x10000000)) {
    describe_immediate(word, out);
  } else if (word.matches(0x1c000000, 0x14000000)) {
    describe_branch(word, out);
  } else if (word.matches(0x0a000000, 0x08000000)) {
    describe_arm64_memory(word, out);
  } else if (word.matches(0x0e000000, 0x0a000000)) {
    describe_register(word, out);
  } else if (word.matches(0xffff0000, 0)) {  // udf
    out.flow = Flow::leave;
  } else {
    out.writes = word.data(kRd);  // of floating-point and vector instructions, a few do
  }
  return out;
}

}  // namespace

const FrontEnd kArm64FrontEnd{summarise_arm64, measure_arm64, kWordBytes, kSp, kFp, {0, 1}};

}  // namespace conclevel::decode
