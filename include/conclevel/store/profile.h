#pragma once

#include <string>
#include <string_view>

#include "conclevel/model/basics.h"

// What `calibrate` saves. docs/recordings.md describes the format.
namespace conclevel {

// What the costs depend on. The host name is left out: containers change it.
struct Machine {
  std::string architecture;
  std::string cpu_model;
  int cpus = 0;  // configured, so that taking one offline keeps the profile

  bool operator==(const Machine&) const = default;
};
Machine this_machine();

struct Profile {
  Machine machine;
  Costs costs;
};

std::string profile_to_text(const Profile& profile);
// Throws Error, whose text completes "the profile is ...".
Profile profile_from_text(std::string_view text);

struct LoadedProfile {
  Costs costs;       // the built-in ones, unless the file is good
  std::string note;  // a sentence that names an ignored file; empty if it is good or missing
};
// Never throws or blocks. A damaged or newer profile, or another machine's, is ignored.
LoadedProfile load_profile(const std::string& path, const Machine& machine = this_machine());

}  // namespace conclevel
