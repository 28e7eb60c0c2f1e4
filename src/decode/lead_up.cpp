// Instructions of varying length can only be read forwards: backwards, a `lock` prefix looks like
// the last byte of the instruction before it.
#include "src/decode/lead_up.h"

#include <algorithm>

namespace conclevel::decode {
namespace {

constexpr Address kLeadUpBytes = 64;
// Further into a function than this, a sweep costs more than it adds to the consensus.
constexpr Address kMaxSweepBytes = 8192;
// x86 falls into step within a few instructions of a wrong start.
constexpr Address kSettlingBytes = 24;
// How far ahead to look for branches back into the lead-up.
constexpr int kJoinLookahead = 32;

using Reading = std::vector<const Instruction*>;

// The last instructions on the way from `start`, if that way leads exactly to `ip`.
std::optional<Reading> sweep(Code& code, Address start, Address ip) {
  Reading reading;
  Address left = ip - start;
  while (left > 0) {
    size_t length = 0;
    if (left > kLeadUpBytes) {
      length = code.length_at(ip - left);
    } else if (const Instruction* instruction = code.at(ip - left)) {
      reading.push_back(instruction);
      length = instruction->length;
    }
    if (length == 0 || length > left) return std::nullopt;
    left -= length;
  }
  return reading;
}

std::optional<Reading> consensus(Code& code, Address ip) {
  struct Candidate {
    Reading reading;
    int votes = 0;
  };
  std::map<Address, Candidate> by_last;
  for (Address back = std::min(kLeadUpBytes, ip); back > 0; --back) {
    if (back < kSettlingBytes && !by_last.empty()) break;
    std::optional<Reading> reading = sweep(code, ip - back, ip);
    if (!reading) continue;
    Candidate& candidate = by_last[reading->back()->at];
    // Losing a lock prefix hides a level, so a reading that keeps one wins a close vote.
    const int weight = reading->back()->atomic() ? 2 : 1;
    if (candidate.votes == 0) candidate.reading = std::move(*reading);
    candidate.votes += weight;
  }
  const auto best = std::max_element(by_last.begin(), by_last.end(), [](auto& a, auto& b) {
    return a.second.votes < b.second.votes;
  });
  if (best == by_last.end()) return std::nullopt;
  Reading& reading = best->second.reading;
  std::erase_if(reading, [&](auto* one) { return ip - one->at > kLeadUpBytes - kSettlingBytes; });
  return reading;
}

std::optional<Reading> read_up_to(Code& code, Address ip, std::optional<Address> function_start) {
  const Address depth = function_start && *function_start <= ip ? ip - *function_start : ~Address{};
  if (const size_t step = code.front_end().fixed_length) {
    for (Address back = std::min({depth, ip, kLeadUpBytes}) / step * step;; back -= step) {
      if (auto reading = sweep(code, ip - back, ip)) return reading;
    }
  }
  if (depth <= kMaxSweepBytes) {
    // Data among the instructions can derail this.
    if (auto reading = sweep(code, ip - depth, ip)) return reading;
  }
  return consensus(code, ip);
}

}  // namespace

std::optional<LeadUp> find_lead_up(Code& code, Address ip, std::optional<Address> function_start) {
  const std::optional<Reading> reading = read_up_to(code, ip, function_start);
  if (!reading) return std::nullopt;

  LeadUp lead_up;
  const auto note_target = [&](const Instruction& one) {
    if (one.flow == Flow::branch || one.flow == Flow::jump) lead_up.joins.insert(one.target);
  };
  for (const Instruction* one : *reading) {
    note_target(*one);
    lead_up.instructions.push_back(one);
    if (!one->falls_through()) lead_up.instructions.clear();
  }
  const Instruction* ahead = code.at(ip);
  for (int i = 0; ahead && i < kJoinLookahead; ++i, ahead = code.at(ahead->end())) {
    note_target(*ahead);
    lead_up.before_loop |= ahead->flow == Flow::branch && ahead->target == ip;
  }
  return lead_up;
}

}  // namespace conclevel::decode
