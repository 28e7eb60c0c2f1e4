// Where threads wait, who waits for whom, and the bottleneck.
#include <cmath>

#include "src/export/json/values.h"

namespace conclevel {
namespace {

Json index_or_null(std::optional<size_t> index) {
  return index ? Json(*index) : Json();
}

}  // namespace

Json json_of(const Waiting& waiting) {
  return {{"role", name_of(waiting.role)},
          {"waiters", json_of(waiting.waiters)},
          {"seconds", json_of(waiting.seconds)},
          {"count", waiting.count ? Json(std::llround(*waiting.count)) : Json()},
          {"reason", text_or_null(waiting.reason)},
          {"finding", index_or_null(waiting.finding)},
          {"object", json_of(waiting.object)},
          {"site", waiting.site ? site_or_null(*waiting.site) : Json()},
          {"frames", json_of(waiting.frames)}};
}

Json json_of(const WaitGraph& graph) {
  Json nodes = Json::array();
  for (const WaitGraph::Node& node : graph.nodes) {
    nodes.push_back({{"kind", name_of(node.kind)},
                     {"name", json_of(node.name)},
                     {"threads", json_of(node.threads)},
                     {"tasks", node.tasks > 0 ? json_of(node.tasks) : Json()},
                     {"busy_share", json_of(node.busy)},
                     {"bottleneck", node.limit}});
  }
  Json edges = Json::array();
  for (const WaitGraph::Edge& edge : graph.edges) {
    edges.push_back({{"from", edge.from}, {"to", edge.to}, {"waiters", json_of(edge.waiters)}});
  }
  return {{"nodes", nodes}, {"edges", edges}};
}

Json json_of(const Bottleneck& bottleneck) {
  return {{"kind", json_of(bottleneck.kind)},
          {"summary", json_of(bottleneck.summary)},
          {"finding", index_or_null(bottleneck.finding)},
          {"threads", json_of(bottleneck.threads)},
          {"sites", json_of(bottleneck.sites)},
          {"speedup", json_of(bottleneck.speedup)},
          {"next", json_of(bottleneck.next)}};
}

}  // namespace conclevel
