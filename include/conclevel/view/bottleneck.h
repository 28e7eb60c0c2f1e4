#pragma once

#include <string>

#include "conclevel/model/report.h"

// What the views call a bottleneck, a gain and the nodes of the graph. Nothing here is escaped yet.
namespace conclevel::view {

// The finding that is the bottleneck, or null.
const Finding* limiting_finding(const Report& report);
// "queue_lock", "thread encoder", "the CPUs". Empty without a bottleneck.
std::string bottleneck_name(const Report& report);
std::string label_of(Limit limit);  // "a lock", "the CPUs"

std::optional<Speedup> gain_of(const Report& report);
std::string times_words(double factor);           // "3.6x", "12x"
std::string range_words(const Speedup& speedup);  // "3.1 to 4.0"

// From a lock or a pool, an edge leads to the holders.
bool is_held(const WaitGraph::Node& node);
std::string node_words(const WaitGraph::Node& node);  // "4 tasks, 50% busy", "lock, held 99%"

}  // namespace conclevel::view
