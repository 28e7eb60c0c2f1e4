#pragma once

#include <string>

// Figures as people read them.
namespace conclevel {

std::string human_count(double count);                       // 7, 950, 1.2k, 48k, 1.9M
std::string human_duration(double seconds);                  // 12 ns, 4.5 us, 100 ms, 3.0 s
std::string human_share(double share);                       // 0%, 0.4%, 71%
std::string counted(double count, const std::string& noun);  // 1 thread, 2 threads

}  // namespace conclevel
