#pragma once

#include "src/analysis/graph/bottleneck.h"

namespace conclevel {

// Who waits for whom, without the light edges. `names` are those of the claims' objects.
WaitGraph draw_graph(const Observed& seen, const Attribution& attribution, const Load& load,
                     const std::optional<Limiter>& limiter, std::span<const std::string> names);

}  // namespace conclevel
