#include "src/tui/rows.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "conclevel/view/table.h"
#include "conclevel/view/words.h"

namespace conclevel::tui {
namespace {

// What the filter looks in.
std::string searchable(const Finding& finding) {
  std::string words = fmt::format("{}\n{}", name_of(finding.pattern), finding.object.name);
  for (const Frame& site : finding.sites) words += "\n" + describe(site);
  return words;
}

std::string searchable(const ProcessView& process) {
  const Report& report = process.report;
  std::string words =
      fmt::format("{}\n{}\n{}\n{}\n{}", report.pid, report.comm, name_of(report.state),
                  report.service.unit, report.service.container);
  if (const Finding* finding = culprit_of(report)) {
    words += fmt::format("\n{} {}", name_of(finding->pattern), finding->object.name);
  }
  return words;
}

std::string searchable(const ThreadRow& thread) {
  return fmt::format("{}\n{}\n{}", thread.tid, thread.name, view::label_of(thread.main_use));
}

// Rows arrive costliest first, and a stable sort keeps that order among equals.
template <typename Row>
std::vector<const Row*> arrange_by(std::span<const view::Column<Row>> columns,
                                   const std::vector<Row>& rows, const Cursor& cursor) {
  std::vector<std::pair<view::SortKey, const Row*>> keyed;
  for (const Row& row : rows) {
    if (cursor.filter.empty() || strcasestr(searchable(row).c_str(), cursor.filter.c_str())) {
      keyed.emplace_back(cursor.sort ? columns[*cursor.sort].key(row) : view::SortKey{}, &row);
    }
  }
  std::stable_sort(keyed.begin(), keyed.end(),
                   [](const auto& a, const auto& b) { return a.first < b.first; });
  std::vector<const Row*> order;
  order.reserve(keyed.size());
  for (const auto& [key, row] : keyed) order.push_back(row);
  if (cursor.reverse) std::reverse(order.begin(), order.end());
  return order;
}

}  // namespace

std::vector<const ProcessView*> arrange(const std::vector<ProcessView>& rows,
                                        const Cursor& cursor) {
  auto order = arrange_by(view::process_columns(), rows, cursor);
  // Short commands that end without a verdict would crowd out the living.
  std::erase_if(order, [&](const ProcessView* process) {
    const bool faded = process->exited && !process->report.impact;
    return faded && rows.size() > 1 && id_of(*process) != cursor.id;
  });
  return order;
}

std::vector<const Finding*> arrange(const std::vector<Finding>& rows, const Cursor& cursor) {
  return arrange_by(view::finding_columns(), rows, cursor);
}

std::vector<const ThreadRow*> arrange(const std::vector<ThreadRow>& rows, const Cursor& cursor) {
  return arrange_by(view::thread_columns(), rows, cursor);
}

std::string id_of(const ProcessView& process) {
  return std::to_string(process.report.pid);
}

// An object without a symbol gets a better name once there are stacks, but keeps its address.
std::string id_of(const Finding& finding) {
  const Object& object = finding.object;
  return fmt::format("{} {}", name_of(finding.pattern),
                     object.address ? std::to_string(*object.address) : object.name);
}

std::string id_of(const ThreadRow& thread) {
  return std::to_string(thread.tid);
}

}  // namespace conclevel::tui
