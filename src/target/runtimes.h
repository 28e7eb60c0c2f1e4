#pragma once

#include "src/target/address_space.h"

namespace conclevel::target {

// The language runtimes among a process's modules, sorted.
std::vector<std::string> runtimes_in(const AddressSpace::Modules& modules);

}  // namespace conclevel::target
