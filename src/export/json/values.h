#pragma once

#include <nlohmann/json.hpp>

#include "conclevel/model/report.h"

// The JSON of each value that more than one file of this folder writes.
namespace conclevel {

using Json = nlohmann::ordered_json;

Json json_of(const std::string& text);
Json json_of(double number);
Json json_of(int number);
Json json_of(Limit limit);
Json json_of(const Frame& frame);
Json json_of(const Object& object);
Json json_of(const WeightedStack& stack);
Json json_of(const Speedup& speedup);
Json json_of(const Finding& finding);
Json json_of(const Waiting& waiting);
Json json_of(const WaitGraph& graph);
Json json_of(const Bottleneck& bottleneck);
// A report's keys from `schema` to `bottleneck`.
Json verdict_json(const Report& report);

Json text_or_null(const std::string& text);
Json site_or_null(const Frame& site);

template <typename Number>
Json nonzero_or_null(Number number) {
  return number == 0 ? Json() : Json(number);
}

template <typename T>
Json json_of(const std::optional<T>& value) {
  return value ? json_of(*value) : Json();
}

template <typename T>
Json json_of(const std::vector<T>& values) {
  Json list = Json::array();
  for (const T& value : values) list.push_back(json_of(value));
  return list;
}

}  // namespace conclevel
