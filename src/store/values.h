#pragma once

#include <algorithm>
#include <cmath>
#include <utility>

#include "conclevel/base/error.h"
#include "src/store/bounds.h"
#include "src/store/document.h"
#include "src/store/fields.h"

// The model to and from JSON values, by the tables of fields.h. A struct is a map. A vector of
// structs is a map of columns, which names each field once and is much cheaper to build.
namespace conclevel::store {

struct ValueWriter {
  template <class T>
  requires std::is_arithmetic_v<T>
  static Json write(T value) { return value; }

  template <class T>
  requires std::is_enum_v<T>
  static Json write(T value) { return static_cast<unsigned>(value); }

  // Text must be valid UTF-8, and names from a traced process need not be.
  static Json write(const std::string& text) {
    const bool ascii = std::all_of(text.begin(), text.end(), [](char c) { return !(c & 0x80); });
    return ascii ? Json(text) : Json::binary(std::vector<std::uint8_t>(text.begin(), text.end()));
  }

  template <class T>
  static Json write(const std::optional<T>& value) {
    return value ? write(*value) : Json();
  }

  template <class T, size_t N>
  static Json write(const std::array<T, N>& items) {
    return items;
  }

  template <class T>
  static Json write(const std::vector<T>& rows) {
    if constexpr (Described<T>) {
      Json columns = Json::object();
      if (rows.empty()) return columns;
      for_each_field<T>([&](const auto& field) {
        columns[field.name] = list(rows, [&](const T& row) { return write(row.*field.member); });
      });
      return columns;
    } else {
      return list(rows, [](const T& row) { return write(row); });
    }
  }

  template <Described T>
  static Json write(const T& object) {
    Json map = Json::object();
    for_each_field<T>([&](const auto& field) { map[field.name] = write(object.*field.member); });
    return map;
  }

  static Json list(const auto& rows, const auto& convert) {
    Json::array_t items;
    items.reserve(rows.size());
    for (const auto& row : rows) items.push_back(convert(row));
    return items;
  }
};

// Skips fields that it does not know, and leaves the defaults of those that are missing. Throws
// Error for a value of the wrong type or outside its range.
class ValueReader {
 public:
  void read(const Json& from, bool& to) const {
    require(from.is_boolean());
    to = from.get<bool>();
  }

  void read(const Json& from, double& to) const {
    require(from.is_number());
    to = from.get<double>();
    // Dividing by anything smaller could overflow. NaN fails every comparison.
    constexpr double kTiniest = 1e-100;
    require(to >= range_.least && to <= range_.most && (to == 0 || to >= kTiniest));
  }

  template <std::integral T>
  void read(const Json& from, T& to) const {
    if (from.is_number_float()) {  // some editors save 4 as 4.0
      const double number = from.get<double>();
      require(std::abs(number) <= 0x1p53 && number == std::trunc(number));
      return read(Json(static_cast<std::int64_t>(number)), to);
    }
    require(from.is_number_integer());
    require(from.is_number_unsigned() ? std::in_range<T>(from.get<std::uint64_t>())
                                      : std::in_range<T>(from.get<std::int64_t>()));
    to = from.get<T>();
  }

  template <class T>
  requires std::is_enum_v<T>
  void read(const Json& from, T& to) const {
    unsigned number = 0;
    read(from, number);
    to = number < static_cast<unsigned>(T::count) ? static_cast<T>(number) : kUnknownEnumerator<T>;
  }

  void read(const Json& from, std::string& to) const {
    require(from.is_string() || from.is_binary());
    if (from.is_string()) {
      to = from.get_ref<const std::string&>();
    } else {
      to.assign(from.get_binary().begin(), from.get_binary().end());
    }
  }

  template <class T>
  void read(const Json& from, std::optional<T>& to) {
    if (!from.is_null()) read(from, to.emplace());
  }

  template <class T, size_t N>
  void read(const Json& from, std::array<T, N>& to) {
    require(from.is_array() && from.size() == N);
    for (size_t i = 0; i < N; ++i) read(from[i], to[i]);
  }

  template <class T>
  void read(const Json& from, std::vector<T>& rows) {
    if constexpr (Described<T>) {
      require(from.is_object());
      if (!from.empty()) allocate(rows, from.front().size());
      for_each_present<T>(from, [&](const Json& column, auto member) {
        require(column.is_array() && column.size() == rows.size());
        for (size_t i = 0; i < rows.size(); ++i) read(column[i], rows[i].*member);
      });
    } else {
      require(from.is_array());
      allocate(rows, from.size());
      for (size_t i = 0; i < rows.size(); ++i) read(from[i], rows[i]);
    }
  }

  template <Described T>
  void read(const Json& from, T& object) {
    require(from.is_object());
    for_each_present<T>(from, [&](const Json& value, auto member) { read(value, object.*member); });
  }

 private:
  template <Described T>
  void for_each_present(const Json& map, const auto& visit) {
    for_each_field<T>([&](const auto& field) {
      const auto found = map.find(field.name);
      if (found == map.end()) return;
      name_ = field.name;
      range_ = field.range;
      visit(*found, field.member);
    });
  }

  template <class T>
  void allocate(std::vector<T>& rows, size_t count) {
    allocated_ += count * sizeof(T);
    if (allocated_ > kMaxDecodedBytes) {
      throw Error("rows that take more than " + std::to_string(kMaxDecodedBytes / kMiB) + " MiB");
    }
    rows.resize(count);
  }

  void require(bool valid) const {
    if (!valid) throw Error(std::string("an impossible value of \"") + name_ + "\"");
  }

  const char* name_ = "record";  // the field being read
  Range range_;
  size_t allocated_ = 0;
};

}  // namespace conclevel::store
