#pragma once

#include <set>
#include <string>
#include <utility>
#include <vector>

namespace conclevel::target {

// Sentences for the user, each given once.
class Notes {
 public:
  void add(const std::string& note) {
    if (seen_.size() < kLimit && seen_.insert(note).second) fresh_.push_back(note);
  }
  std::vector<std::string> take() { return std::exchange(fresh_, {}); }

 private:
  static constexpr size_t kLimit = 16;
  std::set<std::string> seen_;
  std::vector<std::string> fresh_;
};

}  // namespace conclevel::target
