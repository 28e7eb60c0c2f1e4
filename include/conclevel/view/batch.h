#pragma once

#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/style.h"

namespace conclevel {

// One refresh of `top -b`: the header, a row for each process, and an empty line.
std::string to_batch(const Overview& overview, const Style& style);

}  // namespace conclevel
