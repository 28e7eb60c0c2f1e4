#pragma once

#include <memory>

#include "conclevel/probe/probe.h"

// After abi.h, whose types it uses.
#include <conclevel.skel.h>

namespace conclevel {

struct SkeletonCloser {
  void operator()(conclevel_bpf* skeleton) const { conclevel_bpf__destroy(skeleton); }
};
using Skeleton = std::unique_ptr<conclevel_bpf, SkeletonCloser>;

// Sizes the maps for this many CPUs and loads the programs, or explains in plain words why not.
Skeleton load_programs(const Probe::Options& options, unsigned cpus);

}  // namespace conclevel
