#pragma once

namespace conclevel::workloads {

// The number of CPUs in the affinity mask that the process started with.
int cpu_count();

// Confines the calling thread to one of those CPUs, round-robin by `index`.
void pin_this_thread(int index);

}  // namespace conclevel::workloads
