#pragma once

#include <span>
#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/comparison.h"
#include "conclevel/view/style.h"

namespace conclevel {

// A value of --format.
struct Format {
  const char* name;
  std::string (*report)(const Report&, const Style&);
  // Null if it cannot show a comparison.
  std::string (*diff)(const Comparison&, const Style&) = nullptr;
  bool binary = false;  // never written to a terminal
};

// The first is the default.
std::span<const Format> formats();

}  // namespace conclevel
