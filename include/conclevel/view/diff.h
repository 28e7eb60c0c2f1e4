#pragma once

#include <string>

#include "conclevel/view/comparison.h"
#include "conclevel/view/style.h"

namespace conclevel {

// It leads with whether the bottleneck moved, and ends with a newline.
std::string diff_text(const Comparison& comparison, const Style& style);

}  // namespace conclevel
