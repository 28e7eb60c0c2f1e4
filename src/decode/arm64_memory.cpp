// arm64 loads, stores and atomics.
#include "src/decode/arm64.h"

namespace conclevel::decode {
namespace {

bool is_vector(Arm64Word word) {
  return word.bit(26);
}

void transfer(Arm64Word word, Instruction& out, bool load, RegisterSet registers) {
  out.op = is_vector(word) ? Op::work : Op::move;
  (load ? out.loads : out.stores) = true;
  if (!is_vector(word)) (load ? out.writes : out.reads) |= registers;
}

void read_modify_write(Instruction& out, Op op, RegisterSet operands, RegisterSet results) {
  out.op = op;
  out.loads = out.stores = true;
  out.reads = operands;
  out.writes = results;
}

void note_word(Arm64Word word, Instruction& out, size_t index, int field) {
  if (!is_vector(word) && word.data(field)) out.words.at(index) = word.reg(field);
}

enum class Indexing { offset, before, after };

void index_by(Arm64Word word, Instruction& out, std::uint64_t offset, Indexing indexing) {
  const Register base = word.reg(kRn);
  out.address = Formula::of(base, indexing == Indexing::after ? 0 : offset);
  if (indexing == Indexing::offset) return;
  out.writes |= only(base);
  out.assignment = {base, Formula::of(base, offset)};
}

// Exclusives, compare-and-swap, load-acquire and store-release.
void describe_ordered(Arm64Word word, Instruction& out) {
  const bool load = word.bit(22);
  const bool paired = word.bit(21);
  if (word.bit(23) && paired) {  // cas
    read_modify_write(out, Op::swap, word.data(kRm) | word.data(kRd), word.data(kRm));
  } else if (word.bit(23)) {  // ldar, stlr
    transfer(word, out, load, word.data(kRd));
  } else if (paired && !word.bit(31)) {  // casp, on two pairs of neighbouring registers
    const auto pair = [&](int low) { return (word.data(low) * 3) & (only(kSp) - 1); };
    read_modify_write(out, Op::swap, pair(kRm) | pair(kRd), pair(kRm));
    out.size = word.bit(30) ? 16 : 8;
  } else {  // ldxr, stxr, ldxp, stxp
    transfer(word, out, load, word.data(kRd) | (paired ? word.data(kRt2) : 0));
    out.exclusive = true;
    if (paired) out.size *= 2;
    if (load) return;
    out.op = Op::swap;
    out.writes = word.data(kRm);
  }
}

void describe_lse(Arm64Word word, Instruction& out) {
  const std::uint64_t operation = word.field(15, 12);
  if (operation <= 8) {  // ldadd to ldumin, then swp
    read_modify_write(out, operation == 8 ? Op::swap : Op::update, word.data(kRm), word.data(kRd));
  } else if (operation == 12) {  // ldapr
    transfer(word, out, true, word.data(kRd));
  } else {
    out.writes = word.data(kRd) | word.data(kRm);
  }
}

void describe_pair(Arm64Word word, Instruction& out) {
  const std::uint64_t kind = word.field(31, 30);
  const std::uint64_t each = 4 << (is_vector(word) ? kind : kind >> 1);
  transfer(word, out, word.bit(22), word.data(kRd) | word.data(kRt2));
  out.size = 2 * each;
  if (each == 8) {
    note_word(word, out, 0, kRd);
    note_word(word, out, 1, kRt2);
  }
  const Indexing indexed = word.bit(24) ? Indexing::before : Indexing::after;
  index_by(word, out, word.signed_field(21, 15) * each, word.bit(23) ? indexed : Indexing::offset);
}

void describe_single(Arm64Word word, Instruction& out) {
  const std::uint64_t kind = word.field(23, 22);
  if (!is_vector(word) && out.size == 8 && kind == 2) {  // prfm
    out.op = Op::nop;
    return;
  }
  if (is_vector(word) && kind >= 2) out.size = 16;
  transfer(word, out, is_vector(word) ? word.bit(22) : kind != 0, word.data(kRd));
  if (out.size == 8) note_word(word, out, 0, kRd);

  if (word.bit(24)) {
    index_by(word, out, word.field(21, 10) * out.size, Indexing::offset);
  } else if (!word.bit(21)) {
    const Indexing indexed = word.bit(11) ? Indexing::before : Indexing::after;
    index_by(word, out, word.signed_field(20, 12), word.bit(10) ? indexed : Indexing::offset);
  } else if (word.field(11, 10) != 2) {  // with pointer authentication
    out.address.reset();
    out.writes |= word.data(kRd) | only(word.reg(kRn));
  } else if (word.data(kRm)) {
    const Width narrow = word.bit(15) ? Width::signed32 : Width::unsigned32;
    const Term index{word.reg(kRm), word.bit(12) ? out.size : 1U,
                     word.bit(13) ? Width::full : narrow};
    out.address = Formula{0, {{word.reg(kRn)}, index}};
  }
}

}  // namespace

void describe_arm64_memory(Arm64Word word, Instruction& out) {
  out.size = 1 << word.field(31, 30);
  out.address = Formula::of(word.reg(kRn));
  if (word.matches(0x3f000000, 0x08000000)) {
    describe_ordered(word, out);
  } else if (word.matches(0x3f200c00, 0x38200000)) {
    describe_lse(word, out);
  } else if (word.matches(0x3a000000, 0x28000000)) {
    describe_pair(word, out);
  } else if (word.matches(0x3a000000, 0x38000000)) {
    describe_single(word, out);
  } else if (word.matches(0x3f200c00, 0x19000000)) {  // ldapur, stlur
    transfer(word, out, word.field(23, 22) != 0, word.data(kRd));
    index_by(word, out, word.signed_field(20, 12), Indexing::offset);
  } else if (word.matches(0x3b000000, 0x18000000) && word.field(31, 30) != 3) {  // a literal
    transfer(word, out, true, word.data(kRd));
    out.size = 4 << (is_vector(word) ? word.field(31, 30) : word.field(30, 30));
    out.address = Formula{out.at + word.signed_field(23, 5) * 4, {}};
  } else if (word.matches(0xbe000000, 0x0c000000)) {  // ld1, st1 and their kin
    transfer(word, out, word.bit(22), 0);
    out.size = word.bit(30) ? 16 : 8;
    if (word.bit(23)) out.writes = only(word.reg(kRn));
  } else {
    out.writes = word.data(kRd) | only(word.reg(kRn)) | word.data(kRm);
  }
  if (!out.loads && !out.stores) {
    out.size = 0;
    out.address.reset();
  }
}

}  // namespace conclevel::decode
