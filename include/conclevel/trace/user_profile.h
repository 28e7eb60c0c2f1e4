#pragma once

#include <string>

#include "conclevel/store/profile.h"

// The calibration profile of the user, or under sudo of the sudo user.
namespace conclevel {

// Empty for a user without a home.
std::string user_profile_path();
LoadedProfile load_user_profile();
// Makes its folder, and throws Error if a profile could not be saved there.
void prepare_user_profile();
void save_user_profile(const Costs& costs);

}  // namespace conclevel
