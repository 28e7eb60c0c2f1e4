#pragma once

#include <map>
#include <memory>

#include "src/runtime/cpython/objects.h"

namespace conclevel::runtime::cpython {

// The module of a file in the standard library or an installed package: "asyncio.events". Empty for
// the user's own.
std::string library_module(std::string_view file);

// A function's code object.
struct Code {
  // The fields that tell it from another code object, made later at the same address.
  struct Head {
    Address file = 0, name = 0, lines = 0, names = 0, handlers = 0;
    Address instructions = 0;  // how many, from 3.11
    std::int32_t first_line = 0, flags = 0, local_count = 0;

    bool operator==(const Head&) const = default;
  };
  struct Position {
    int line = 0;
    int depth = 0;  // see handler_depth
  };

  Count serial = 0;  // never used again
  Head head;
  std::string name;  // "Cart.total" from 3.11, and "total" before
  std::string file;
  std::string module;                // see library_module
  std::optional<std::string> lines;  // its tables; see tables.h
  std::string handlers;
  std::map<int, Position> positions;  // by offset, as they are met
  std::optional<bool> names_sleep;    // whether it has a name `sleep`, once somebody has asked

  std::string_view short_name() const;  // without its class
  bool is_generator() const;            // or a coroutine
  Position position(int minor, int offset);
  // Library functions have their module before their name, which is too plain to know them by.
  Frame frame(int line) const;
};

// The code objects met so far, within a bound on memory.
class Codes {
 public:
  explicit Codes(Objects& objects) : objects_(objects) {}

  // Null if it is no code object. One that is known is checked again, once for each look.
  std::shared_ptr<Code> at(Address address);
  void begin_look();

 private:
  struct Known {
    std::shared_ptr<Code> code;
    Count checked = 0;
  };
  std::optional<Code::Head> head_at(Address address);
  bool is_current(const Code& code, const Code::Head& head);
  std::shared_ptr<Code> load(const Code::Head& head);

  Objects& objects_;
  std::unordered_map<Address, Known> known_;
  size_t bytes_ = 0;
  size_t read_in_look_ = 0;
  Count serial_ = 0;
  Count look_ = 0;
};

}  // namespace conclevel::runtime::cpython
