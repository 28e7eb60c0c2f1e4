#include "src/analysis/waits/vocabulary.h"

#include <cctype>

#include "src/analysis/thresholds.h"

namespace conclevel {
namespace {

// The user's wait may be in a helper of the function that names it.
constexpr size_t kNamingFrames = 2;

struct Vocabulary {
  std::set<std::string_view> words;
  // Libraries build everything from locks and queues, so only some words count in their frames.
  bool in_libraries = false;
};

const Vocabulary& vocabulary_of(Named kind) {
  static const std::map<Named, Vocabulary> kAll{
      {Named::lock, {{"lock", "rdlock", "wrlock"}}},
      {Named::read_lock, {{"rlock", "rdlock"}, true}},
      {Named::release, {{"unlock"}, true}},
      {Named::acquire, {{"acquire", "borrow"}, true}},
      {Named::barrier, {{"barrier", "arrive"}, true}},
      {Named::send, {{"push", "put", "send", "enqueue"}, true}},
      {Named::retry, {{"acquire", "trylock"}}},
  };
  return kAll.at(kind);
}

// "shop::Pool::tryAcquire_slow" has the words try, acquire and slow.
bool has_word(std::string_view function, const std::set<std::string_view>& words) {
  function.remove_prefix(function.find_last_of(":.") + 1);
  std::string word;
  bool after_lower = false;
  for (const unsigned char letter : function) {
    const bool is_letter = std::isalpha(letter) != 0;
    if (!is_letter || (after_lower && std::isupper(letter) != 0)) {
      if (words.contains(word)) return true;
      word.clear();
    }
    if (is_letter) word += static_cast<char>(std::tolower(letter));
    after_lower = std::islower(letter) != 0;
  }
  return words.contains(word);
}

bool waits_in_named(const Stack& stack, const Vocabulary& vocabulary) {
  size_t own = 0;
  for (const Frame& frame : stack) {
    if (!frame.library && ++own > kNamingFrames) break;
    const bool counts = vocabulary.in_libraries || !frame.library;
    if (counts && has_word(frame.function, vocabulary.words)) return true;
  }
  return false;
}

}  // namespace

bool named_as(const Evidence& evidence, const StackWeights& stacks, Named kind) {
  double named = 0;
  for (const auto& [stack, weight] : stacks) {
    if (waits_in_named(evidence.stacks()[stack], vocabulary_of(kind))) named += weight;
  }
  return named > limit::kMost * weight_of(stacks);
}

}  // namespace conclevel
