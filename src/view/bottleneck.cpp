#include "conclevel/view/bottleneck.h"

#include <fmt/format.h>

#include <algorithm>

#include "conclevel/base/units.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

std::string factor_words(double factor) {
  return factor < 9.95 ? fmt::format("{:.1f}", factor) : human_count(factor);
}

}  // namespace

const Finding* limiting_finding(const Report& report) {
  const auto index = report.bottleneck ? report.bottleneck->finding : std::nullopt;
  return index && *index < report.findings.size() ? &report.findings[*index] : nullptr;
}

std::string label_of(Limit limit) {
  // In the order of the enumeration.
  constexpr std::array kLabels{"a lock",
                               "a pool",
                               "one stage",
                               "uneven work",
                               "polling",
                               "synchronisation overhead",
                               "the CPUs",
                               "the CPU quota",
                               "I/O",
                               "the supply of work",
                               "something unknown"};
  static_assert(kLabels.size() == static_cast<size_t>(Limit::unknown) + 1);
  return kLabels.at(static_cast<size_t>(limit));
}

std::string bottleneck_name(const Report& report) {
  if (!report.bottleneck) return "";
  const Limit kind = report.bottleneck->kind;
  if (const Finding* finding = limiting_finding(report)) {
    const bool object = kind == Limit::lock || kind == Limit::pool;
    return shorten_names(object ? finding->object.name : title_of(*finding));
  }
  const auto node = std::ranges::find(report.graph.nodes, true, &WaitGraph::Node::limit);
  if (node == report.graph.nodes.end()) return label_of(kind);
  if (kind == Limit::thread) return (node->tasks > 1.5 ? "threads " : "thread ") + node->name;
  return is_held(*node) ? shorten_names(node->name) : label_of(kind);
}

std::optional<Speedup> gain_of(const Report& report) {
  return report.bottleneck ? report.bottleneck->speedup : std::nullopt;
}

std::string times_words(double factor) {
  return factor_words(factor) + "x";
}

std::string range_words(const Speedup& speedup) {
  return factor_words(speedup.low) + " to " + factor_words(speedup.high);
}

bool is_held(const WaitGraph::Node& node) {
  return node.kind == WaitGraph::Kind::lock || node.kind == WaitGraph::Kind::pool;
}

std::string node_words(const WaitGraph::Node& node) {
  using Kind = WaitGraph::Kind;
  std::string kind(name_of(node.kind));
  if (node.kind == Kind::tasks) kind = node.tasks >= 0.5 ? counted(node.tasks, "task") : "";
  if (node.kind == Kind::outside) kind = "outside the trace";
  if (node.kind == Kind::cpu || node.kind == Kind::timer) kind = "";  // their names say so
  if (!node.busy) return kind;
  const std::string share = human_share(*node.busy);
  return join({kind, is_held(node) ? "held " + share : share + " busy"}, ", ");
}

}  // namespace conclevel::view
