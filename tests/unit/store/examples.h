#pragma once

#include <algorithm>
#include <bit>

#include "src/store/fields.h"

// Values made and compared through the field tables, so that a new field is tested once it is
// listed.
namespace conclevel::test {

// Gives every field a value of its own, none of them a default.
class Filler {
 public:
  template <class T>
  void fill(T& value) {
    ++serial_;
    if constexpr (store::Described<T>) {
      store::for_each_field<T>([&](const auto& field) { fill(value.*field.member); });
      if constexpr (requires { value.stack; }) value.stack = 1 + serial_ % 2;
      if constexpr (requires { value.look; }) value.look = 1 + serial_ % 2;
      if constexpr (requires { value.looks; }) value.looks = 3;
      if constexpr (std::is_same_v<T, ProcessSlice>) value.cpus = 12;
    } else if constexpr (std::is_same_v<T, bool>) {
      value = !value;
    } else if constexpr (std::is_enum_v<T>) {
      value = static_cast<T>(1 + serial_ % (static_cast<int>(T::count) - 1));
    } else if constexpr (std::is_floating_point_v<T>) {
      value = serial_ / 7.0;
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(-serial_);  // negative, or near the top of its range
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = std::to_string(serial_) + (serial_ % 2 ? std::string("\0\xff\x1b[", 4) : "\n");
    } else if constexpr (requires { value.emplace(); }) {
      fill(value.emplace());
    } else {
      if constexpr (requires { value.resize(2); }) value.resize(2);
      for (auto& item : value) fill(item);
    }
  }

 private:
  int serial_ = 0;
};

template <class T>
T example() {
  T value;
  Filler().fill(value);
  if constexpr (requires { value.cpus; }) value.cpus = 96;
  return value;
}

template <class T>
bool identical(const T& a, const T& b) {
  if constexpr (store::Described<T>) {
    bool same = true;
    store::for_each_field<T>([&](auto& one) { same &= identical(a.*one.member, b.*one.member); });
    return same;
  } else if constexpr (std::is_floating_point_v<T>) {
    return std::bit_cast<std::uint64_t>(a) == std::bit_cast<std::uint64_t>(b);
  } else if constexpr (requires { a.has_value(); }) {
    return a && b ? identical(*a, *b) : !a && !b;
  } else if constexpr (requires { a.begin(); }) {
    return std::equal(a.begin(), a.end(), b.begin(), b.end(), identical<typename T::value_type>);
  } else {
    return a == b;
  }
}

}  // namespace conclevel::test
