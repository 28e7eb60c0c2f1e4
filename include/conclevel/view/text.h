#pragma once

#include <string>

#include "conclevel/model/report.h"
#include "conclevel/view/style.h"

namespace conclevel {

// The report that people read. The verdict is its first line; it ends with a newline.
std::string to_text(const Report& report, const Style& style);

// "Level 4 (context switch): lock convoy on queue_lock", "Idle: ...". Escaped, without a newline.
std::string verdict_line(const Report& report, bool unicode = false);

}  // namespace conclevel
