#pragma once

#include <string>
#include <vector>

namespace conclevel::calibration {

struct Options {
  std::vector<std::string> only;  // parts of "NAME:CASE"
  bool all = false;
  bool save = true;
  double seconds = 0.7;
  bool verbose = false;
};

}  // namespace conclevel::calibration
