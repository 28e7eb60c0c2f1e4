// Cases built on OpenMP, with teams of two threads.
#include "accuracy/programs/harness.h"

using namespace harness;

namespace {

constexpr int kTerms = 4000000;
alignas(128) long total = 0;

// One parallel region, with `argument` microseconds of work for each thread.
void region(int /*worker*/) {
#pragma omp parallel num_threads(2)
  compute(argument);
}

void regions() {
  threads(1, region, argument);
}

// The same, under a name of its own that a report can be expected to show.
void rival() {
  prctl(PR_SET_NAME, "omp-rival");
  regions();
}

void sum_atomically(int /*worker*/) {
#pragma omp parallel for num_threads(2)
  for (int i = 0; i < kTerms; ++i) {
#pragma omp atomic
    total += i & 1;
  }
}

void sum_by_reduction(int /*worker*/) {
  // Shared out on demand, so that a slower CPU does not keep the other waiting at the barrier.
#pragma omp parallel for num_threads(2) reduction(+ : total) schedule(dynamic, 100000)
  for (int i = 0; i < 10 * kTerms; ++i) {
    total += i & 1;
    asm volatile("" : "+r"(total));
  }
}

void coarse_region(int /*worker*/) {
#pragma omp parallel for num_threads(2) schedule(dynamic)
  for (int i = 0; i < 200; ++i) compute(100);
}

}  // namespace

int main(int argc, char** argv) {
  return serve(argc, argv,
               {
                   {"regions", regions},
                   {"rival", rival},
                   {"coarse", [] { threads(1, coarse_region, 10000); }},
                   {"atomic", [] { threads(1, sum_atomically, kTerms); }},
                   {"reduction", [] { threads(1, sum_by_reduction, 10 * kTerms); }},
               });
}
