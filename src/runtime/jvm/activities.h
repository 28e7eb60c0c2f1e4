#pragma once

#include "conclevel/runtime/runtime.h"

// What a sleeping Java thread waits for, going by the JDK's methods on its stack.
namespace conclevel::runtime::jvm {

struct Purpose {
  // The JDK's native method in which it sleeps.
  enum class Primitive : std::uint8_t { none, park, wait, sleep };
  Primitive primitive = Primitive::none;
  Activity activity = Activity::unknown;
  std::string kind;  // the class that it waits in, such as "ArrayBlockingQueue"; may be empty
  size_t site = 0;   // the same for stacks that wait in the same line of the user's code
};

Purpose purpose_of(const Stack& stack);

// Where the workers of the JDK and of well-known servers wait for something to do.
const Names& idle_methods();

// "Cart" for "com.shop.Cart", and "Cart$Line" for a class inside that.
std::string_view simple_name(std::string_view class_name);

}  // namespace conclevel::runtime::jvm
