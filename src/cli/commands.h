#pragma once

#include "src/cli/options.h"

namespace conclevel {

constexpr int kExitDone = 0;
constexpr int kExitFailed = 1;
constexpr int kExitUsage = 2;
constexpr int kExitAboveLevel = 3;

// Each is in the file named after its command, and returns the exit status or throws Error.
int execute(const AttachCommand& command);
int execute(const RunCommand& command);
int execute(const TopCommand& command);
int execute(const ReportCommand& command);
int execute(const DiffCommand& command);
int execute(const CalibrateCommand& command);
int execute(const DoctorCommand& command);
int execute(const PrintCommand& command);  // in main.cpp

}  // namespace conclevel
