#include "conclevel/view/batch.h"

#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/table.h"
#include "conclevel/view/words.h"

namespace conclevel {

std::string to_batch(const Overview& overview, const Style& style) {
  using namespace view;
  Lines lines{Line(style, "conclevel top", kBold)
                  .add(fmt::format(" - {} on {}, over {}", local_time(overview.time, "%F %T"),
                                   overview.host, human_duration(overview.seconds)))};
  append(lines, overview_section(overview, style));
  if (const std::string lost = describe_losses(overview.lost); !lost.empty()) {
    append(lines, wrap(style, Line(style, "Dropped: ", kWarning), lost));
  }
  lines.emplace_back(style);

  const Table<ProcessView> table(process_columns(), style, true);
  lines.push_back(table.titles().repaint(kHeading));
  for (const ProcessView& process : overview.processes) lines.push_back(table.row(process));
  lines.emplace_back(style);
  return print(lines, style);
}

}  // namespace conclevel
