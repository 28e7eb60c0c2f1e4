#pragma once

#include <algorithm>

#include "src/tui/body.h"
#include "src/tui/rows.h"

namespace conclevel::tui {

// Gives `body` a table of these rows. Unsorted, they are in the order of the column `cost_title`.
template <typename Row>
void set_table(Body& body, std::span<const view::Column<Row>> columns, std::string_view cost_title,
               const std::vector<const Row*>& rows, const Session& session) {
  const view::Table<Row> table(columns, session.style);
  const auto cost = std::find_if(columns.begin(), columns.end(), [&](const auto& column) {
    return column.heading.title == cost_title;
  });
  body.slots = table.slots();
  body.sorted_by = session.cursor().sort.value_or(cost - columns.begin());
  for (const Row* row : rows) body.ids.push_back(id_of(*row));
  body.row = [table, rows](size_t index) { return table.row(*rows.at(index)); };
  if (rows.empty() && !session.cursor().filter.empty()) {
    body.text.emplace_back(session.style, "  Nothing matches the filter. Esc clears it.",
                           view::kDim);
  }
}

}  // namespace conclevel::tui
