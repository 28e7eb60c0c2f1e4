#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "conclevel/model/basics.h"

namespace conclevel::target {

struct Mapping {
  Address start = 0;
  Address end = 0;
  std::uint64_t offset = 0;
  std::uint64_t device = 0;  // as makedev() encodes it
  std::uint64_t inode = 0;
  bool readable = false;
  bool executable = false;
  bool shared = false;
  std::string path;  // without " (deleted)"; or "[heap]" and the like; or empty

  bool operator==(const Mapping&) const = default;
};

// /proc/PID/maps. The result is in order and free of overlaps, which the text need not be when the
// map changes while it is read.
std::vector<Mapping> parse_maps(std::string_view text);

}  // namespace conclevel::target
