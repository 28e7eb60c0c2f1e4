#pragma once

#include <string>
#include <vector>

#include "conclevel/model/report.h"

// What is said of one finding, for the text views and the web page. Nothing here is escaped yet.
namespace conclevel::view {

struct Fact {
  enum Kind { plain, main_site, site, remainder, advice };

  std::string label;  // empty if it goes on from the fact before
  std::string text;
  Kind kind = plain;
};

// Sites, waits, cycle, cache line, evidence and advice; `limit` entries of each list.
std::vector<Fact> facts_of(const Finding& finding, size_t limit);

}  // namespace conclevel::view
