#pragma once

#include <string>
#include <vector>

#include "conclevel/capture/capture.h"
#include "conclevel/trace/options.h"

// Finds what a user means by a name, a port, a unit or a container.
namespace conclevel {

// Adds it to what `options` traces. Throws Error if there is none. If there are several, it lists
// them on standard error and throws UsageError, since none is guessed.
void add_targets(CaptureOptions& options, const TargetOptions& targets);

// What could be chosen now, for completion. The names come from other people's processes.
std::vector<std::string> running_ids();
std::vector<std::string> running_names();
std::vector<std::string> running_ports();
std::vector<std::string> running_units();
std::vector<std::string> running_containers();

}  // namespace conclevel
