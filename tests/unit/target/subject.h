#pragma once

#include <optional>

#include "conclevel/target/image.h"
#include "tests/support/child.h"
#include "tests/support/files.h"

namespace conclevel::test {

inline std::string subject_path(const std::string& variant) {
  return built("tests/subjects/" + variant);
}

// A running tests/subjects/subject.cpp.
class Subject : public Child {
 public:
  explicit Subject(const Argv& argv = {subject_path("plain")}) : Child(argv) {
    await("ready ");
    await("\npid ");
  }

  // The number that it prints after `label`.
  Address operator[](const std::string& label) const {
    const std::string key = "\n" + label + " ";
    std::string text;
    eventually([&] { return contains(text = "\n" + out(), key); });
    return std::stoull(text.substr(text.find(key) + key.size()));
  }
  Pid process() const { return static_cast<Pid>((*this)["pid"]); }

  // The registers and stack that it saved at its deepest point.
  struct Sample {
    Registers registers;
    std::vector<std::uint8_t> stack;
  };
  Sample sample(Image& image) const {
    Sample saved{{}, std::vector<std::uint8_t>((*this)["stack-size"])};
    image.read((*this)["registers"],
               {reinterpret_cast<std::uint8_t*>(&saved.registers), sizeof saved.registers});
    image.read((*this)["stack-copy"], saved.stack);
    return saved;
  }
  Stack unwound(Image& image) const {
    const Sample saved = sample(image);
    return image.unwind(saved.registers, saved.stack);
  }
};

inline std::string notes_of(Image& image) {
  std::string all;
  for (const std::string& note : image.take_notes()) all += note + "\n";
  return all;
}

}  // namespace conclevel::test
