#pragma once

#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/comparison.h"

// A web page in one file, with no script and nothing to fetch. Its size has a bound that does not
// depend on the length of the trace or the number of threads.
namespace conclevel {

std::string to_html(const Report& report);
std::string diff_html(const Comparison& comparison);

}  // namespace conclevel
