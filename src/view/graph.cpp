// The wait-for graph as text: each group of tasks, and under it what it waits for.
#include <fmt/format.h>

#include <algorithm>

#include "conclevel/view/bottleneck.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

Line node_line(Line line, const WaitGraph::Node& node, const Style& style) {
  const std::string words = node_words(node);
  Line rest(style, words.empty() ? "" : " (" + words + ")", kDim);
  rest.add(node.limit ? " BOTTLENECK" : "", {Hue::level4, true});
  Line name(style, shorten_names(node.name), node.limit ? kBold : Ink{});
  name.clip(std::max(style.width - line.width() - rest.width(), 12));
  return line.add(name).add(rest).clip(style.width);
}

std::vector<WaitGraph::Edge> edges_from(size_t node, const WaitGraph& graph) {
  std::vector<WaitGraph::Edge> edges = graph.edges;
  std::erase_if(edges, [&](const WaitGraph::Edge& edge) { return edge.from != node; });
  return edges;
}

Lines branch_lines(const WaitGraph::Edge& edge, bool last, const WaitGraph& graph,
                   const Style& style) {
  const char* fork = !style.unicode ? (last ? "`-" : "|-") : last ? "└─" : "├─";
  Line lead(style, fmt::format("  {} ", fork), kDim);
  lead.add(fmt::format("{:>4}", mean_words(edge.waiters)), kBold)
      .add(style.unicode ? " → " : " -> ", kDim);
  const WaitGraph::Node& awaited = graph.nodes.at(edge.to);
  Lines lines{node_line(lead, awaited, style)};
  if (!is_held(awaited)) return lines;

  std::vector<std::string> holders;
  for (const WaitGraph::Edge& held : edges_from(edge.to, graph)) {
    holders.push_back(shorten_names(graph.nodes.at(held.to).name));
  }
  if (holders.empty()) return lines;
  Line line(style, last ? "" : style.unicode ? "  │" : "  |", kDim);
  lines.push_back(
      line.pad_to(lead.width()).add("held by ", kDim).add(join(holders, ", ")).clip(style.width));
  return lines;
}

}  // namespace

Lines graph_section(const WaitGraph& graph, const Style& style) {
  Lines lines;
  std::vector<bool> shown(graph.nodes.size());
  for (const WaitGraph::Edge& heaviest : graph.edges) {
    const WaitGraph::Node& node = graph.nodes.at(heaviest.from);
    if (is_held(node) || shown[heaviest.from]) continue;
    shown[heaviest.from] = true;
    lines.push_back(node_line(Line(style, "  "), node, style));
    const std::vector<WaitGraph::Edge> edges = edges_from(heaviest.from, graph);
    for (const WaitGraph::Edge& edge : edges) {
      append(lines, branch_lines(edge, &edge == &edges.back(), graph, style));
    }
  }
  return lines;
}

}  // namespace conclevel::view
