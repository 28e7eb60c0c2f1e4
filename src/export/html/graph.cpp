// The wait-for graph as a picture. The nodes stand in one column, which fits a phone and lets no
// arrow cross a box. An arrow to the next node is straight; other arrows run down the left side or
// up the right, in lanes.
#include <algorithm>
#include <set>

#include "conclevel/base/units.h"
#include "conclevel/view/bottleneck.h"
#include "conclevel/view/line.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel::html {
namespace {

constexpr size_t kMostNodes = 8;
constexpr int kLanes = 4;
constexpr int kNameColumns = 28;
// In pixels. The middle of the column is at x = 0.
constexpr double kBoxWidth = 240;
constexpr double kBoxHeight = 52;
constexpr double kPitch = 92;
constexpr double kLaneWidth = 21;

bool is_inside(const WaitGraph::Node& node) {
  return node.kind == WaitGraph::Kind::tasks || view::is_held(node);
}

// Without the edges that are light beside the heaviest, a lock's occasional holders, and the locks
// that nobody then waits for.
WaitGraph main_edges(const WaitGraph& whole) {
  WaitGraph graph = whole;
  std::erase_if(graph.edges, [&](const WaitGraph::Edge& edge) {
    if (view::is_held(whole.nodes.at(edge.from))) {
      return edge.waiters <
             std::ranges::find(whole.edges, edge.from, &WaitGraph::Edge::from)->waiters / 2;
    }
    return !whole.nodes.at(edge.to).limit && edge.waiters < whole.edges.front().waiters / 8;
  });
  const std::vector<WaitGraph::Edge> heavy = graph.edges;
  std::erase_if(graph.edges, [&](const WaitGraph::Edge& edge) {
    return view::is_held(whole.nodes.at(edge.from)) &&
           std::ranges::count(heavy, edge.from, &WaitGraph::Edge::to) == 0;
  });
  return graph;
}

// A deadlock has a better picture than that of the groups: each thread and lock of its cycle.
WaitGraph graph_to_draw(const Report& report) {
  const Finding* culprit = culprit_of(report);
  if (culprit == nullptr || culprit->cycle.empty()) return main_edges(report.graph);
  WaitGraph graph;
  for (const CycleStep& step : culprit->cycle) {
    const size_t waiter = graph.nodes.size();
    graph.nodes.push_back({.name = fmt::format("{} ({})", step.thread, step.tid)});
    graph.nodes.push_back({.kind = WaitGraph::Kind::lock, .name = step.lock.name, .limit = true});
    graph.edges.push_back({waiter, waiter + 1, 1});
    const auto holder = std::ranges::find(culprit->cycle, step.holder, &CycleStep::tid);
    if (holder == culprit->cycle.end()) continue;
    graph.edges.push_back(
        {waiter + 1, 2 * static_cast<size_t>(holder - culprit->cycle.begin()), 1});
  }
  return graph;
}

struct Arrow {
  const WaitGraph::Edge* edge = nullptr;
  int from = 0;  // rows
  int to = 0;
  int side = 0;  // -1 for the left, 1 for the right, 0 for straight down
  int lane = 0;

  int top() const { return std::min(from, to); }
  int bottom() const { return std::max(from, to); }
};

// The bottleneck and what is joined to it, by the heaviest edges first. Threads that only wait for
// the same timers or devices have no part in it. Without a bottleneck, any node may be chosen.
std::set<size_t> chosen_nodes(const WaitGraph& graph) {
  std::set<size_t> chosen;
  for (const WaitGraph::Edge& edge : graph.edges) {
    for (const size_t end : {edge.from, edge.to}) {
      if (chosen.empty() && graph.nodes.at(end).limit) chosen.insert(end);
    }
  }
  const bool any = chosen.empty();
  const auto leads_on = [&](size_t node) {
    return any ||
           (chosen.contains(node) && (graph.nodes.at(node).limit || is_inside(graph.nodes[node])));
  };
  for (auto edge = graph.edges.begin(); edge != graph.edges.end();) {
    std::set<size_t> wider = chosen;
    if (leads_on(edge->from) || leads_on(edge->to)) wider.insert({edge->from, edge->to});
    const bool grows = wider.size() > chosen.size() && wider.size() <= kMostNodes;
    if (grows) chosen = wider;
    edge = grows ? graph.edges.begin() : edge + 1;
  }
  return chosen;
}

void place_chain(size_t node, const WaitGraph& graph, std::set<size_t>& unplaced,
                 std::vector<size_t>& order) {
  if (unplaced.erase(node) == 0) return;
  order.push_back(node);
  double heaviest = 0;
  for (const WaitGraph::Edge& edge : graph.edges) {
    if (edge.from != node) continue;
    heaviest = std::max(heaviest, edge.waiters);
    if (edge.waiters >= heaviest / 4) place_chain(edge.to, graph, unplaced, order);
  }
}

// Each node is followed by what it waits for most. What is little waited for comes last.
std::vector<size_t> column_order(const WaitGraph& graph) {
  std::set<size_t> unplaced = chosen_nodes(graph);
  std::vector<size_t> order;
  for (const WaitGraph::Edge& edge : graph.edges) {
    if (!view::is_held(graph.nodes.at(edge.from))) place_chain(edge.from, graph, unplaced, order);
  }
  order.insert(order.end(), unplaced.begin(), unplaced.end());
  return order;
}

// Short arrows get the inner lanes. False if some found none.
bool assign_lanes(std::vector<Arrow>& arrows) {
  std::ranges::stable_sort(arrows, {},
                           [](const Arrow& arrow) { return arrow.bottom() - arrow.top(); });
  for (auto arrow = arrows.begin(); arrow != arrows.end(); ++arrow) {
    const auto in_the_way = [&](const Arrow& other) {
      return other.side == arrow->side && other.lane == arrow->lane &&
             other.top() <= arrow->bottom() && arrow->top() <= other.bottom();
    };
    while (arrow->side != 0 && std::any_of(arrows.begin(), arrow, in_the_way)) ++arrow->lane;
    if (arrow->lane >= kLanes) return false;
  }
  return true;
}

// The heaviest edges that there is room for.
std::vector<Arrow> arrows_between(const std::vector<size_t>& order, const WaitGraph& graph) {
  std::vector<Arrow> arrows;
  for (const WaitGraph::Edge& edge : graph.edges) {
    const int from = std::ranges::find(order, edge.from) - order.begin();
    const int to = std::ranges::find(order, edge.to) - order.begin();
    if (std::max(from, to) == std::ssize(order)) continue;
    std::vector<Arrow> more = arrows;
    more.push_back({&edge, from, to, to == from + 1 ? 0 : to > from ? -1 : 1});
    for (Arrow& arrow : more) arrow.lane = 0;
    if (assign_lanes(more)) arrows = more;
  }
  return arrows;
}

double lane_x(int lane) {
  return kBoxWidth / 2 + 26 + kLaneWidth * lane;
}

// Arrows leave a box above its middle if they go up, and the inner lanes are furthest from the
// middle, so that arrows that meet at a box do not cross there.
double port_y(int row, bool from_above, int lane) {
  const double offset = 20 - 5.5 * lane;
  return row * kPitch + kBoxHeight / 2 + (from_above ? -offset : offset);
}

Markup straight_arrow(const Arrow& arrow, const std::string& words) {
  const double start = arrow.from * kPitch + kBoxHeight;
  const double end = arrow.to * kPitch;
  return tag(
      R"(<path d="M0 {}V{}"/><path class="head" d="M0 {}l-6 -9h12z"/><text x="12" y="{}">{}</text>)",
      start, end - 8, end - 1, (start + end) / 2 + 1, words);
}

// `gap` is the row below which the label stands.
Markup lane_arrow(const Arrow& arrow, int gap, const std::string& label) {
  constexpr double kBend = 8;
  const double side = arrow.side;
  const bool down = arrow.to >= arrow.from;
  const double edge = side * kBoxWidth / 2;
  const double x = side * lane_x(arrow.lane);
  const bool loop = arrow.from == arrow.to;
  const double start = port_y(arrow.from, loop || !down, arrow.lane);
  const double end = port_y(arrow.to, !loop && down, arrow.lane);
  const double bend = down ? kBend : -kBend;
  const double label_y = loop ? (start + end) / 2 : gap * kPitch + (kBoxHeight + kPitch) / 2;
  return tag(
      R"(<path d="M{0} {1}H{2}Q{3} {1} {3} {4}V{5}Q{3} {6} {2} {6}H{7}"/><path class="head" d="M{0} {6}l{8} -5v10z"/>)"
      R"(<rect x="{9}" y="{10}" width="34" height="18" rx="9"/><text class="label" x="{3}" y="{11}">{12}</text>)",
      edge, start, x - side * kBend, x, start + bend, end - bend, end, edge + side * 8, side * 9,
      x - 17, label_y - 9, label_y + 4, label);
}

Markup arrow_shapes(const std::vector<Arrow>& arrows, const WaitGraph& graph) {
  double heaviest = 0;
  for (const Arrow& arrow : arrows) heaviest = std::max(heaviest, arrow.edge->waiters);
  Markup shapes;
  std::set<std::pair<int, int>> labelled;  // sides and gaps
  for (const Arrow& arrow : arrows) {
    const WaitGraph::Node& from = graph.nodes.at(arrow.edge->from);
    const WaitGraph::Node& to = graph.nodes.at(arrow.edge->to);
    const bool held = view::is_held(from);
    const std::string mean = view::mean_words(arrow.edge->waiters);
    int gap = arrow.top();
    while (gap + 1 < arrow.bottom() && labelled.contains({arrow.side, gap})) ++gap;
    if (arrow.from != arrow.to) labelled.insert({arrow.side, gap});
    const Markup shape = arrow.side == 0
                             ? straight_arrow(arrow, held ? "held by" : mean + " waiting")
                             : lane_arrow(arrow, gap, held ? "held" : mean);
    // Outer lanes are drawn first, so that they pass behind the labels of inner ones.
    shapes = tag(R"(<g class="arrow{}{}" stroke-width="{}"><title>{} {} {}</title>{}</g>{})",
                 held ? " held" : "", to.limit ? " limit" : "",
                 held ? 1.5 : 1.25 + percent(arrow.edge->waiters, heaviest) / 40, from.name,
                 held ? "is held by" : "waits for", to.name, shape, shapes);
  }
  return shapes;
}

Markup node_box(const WaitGraph::Node& node, double y) {
  const std::string name =
      view::Line({.unicode = true}, view::shorten_names(node.name)).clip(kNameColumns).text();
  const std::string words =
      view::join({node.limit ? "bottleneck" : "", view::node_words(node)}, ": ");
  const Markup meter =
      node.busy
          ? tag(R"(<path class="track" d="M-90 {0}h180"/><path class="meter" d="M-90 {0}h{1}"/>)",
                y + 45, 1.8 * percent(*node.busy, 1))
          : Markup();
  const double name_y = y + (words.empty() ? 31 : node.busy ? 20 : 23);
  return tag(
      R"(<g class="node{}{}"><title>{}</title><rect x="{}" y="{}" width="{}" height="{}" rx="{}"/><text y="{}">{}</text><text class="detail" y="{}">{}</text>{}</g>)",
      node.limit ? " limit" : "", is_inside(node) ? "" : " beyond", node.name, -kBoxWidth / 2, y,
      kBoxWidth, kBoxHeight, view::is_held(node) ? 2 : 10, name_y, name, name_y + 16, words, meter);
}

}  // namespace

Markup graph_picture(const Report& report) {
  const WaitGraph graph = graph_to_draw(report);
  if (graph.edges.empty()) return {};
  const std::vector<size_t> order = column_order(graph);
  const std::vector<Arrow> arrows = arrows_between(order, graph);
  Markup shapes = arrow_shapes(arrows, graph);
  for (size_t row = 0; row < order.size(); ++row)
    shapes += node_box(graph.nodes.at(order[row]), row * kPitch);

  int lanes = 0;
  for (const Arrow& arrow : arrows) lanes = std::max(lanes, arrow.lane);
  const double half = lane_x(lanes) + 19;
  Markup picture =
      tag(R"(<svg class="graph" viewBox="{} -2 {} {}" style="max-width:{}px" role="img">{}</svg>)",
          -half, 2 * half, (order.size() - 1) * kPitch + kBoxHeight + 4, 2.2 * half, shapes);
  if (const size_t rest = std::max(graph.edges.size(), report.graph.edges.size()) - arrows.size();
      rest > 0) {
    picture +=
        tag(R"(<p class="hint">Left out: {}.</p>)", counted(rest, "lighter or unrelated arrow"));
  }
  return picture;
}

}  // namespace conclevel::html
