#pragma once

#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/style.h"

// What changed between two Reports. Findings are matched by object name and site, never by address.
namespace conclevel {

std::string diff_text(const Report& before, const Report& after, const Style& style);

}  // namespace conclevel
