#include "conclevel/export/json.h"
#include "src/export/json/values.h"

namespace conclevel {

std::string diff_json(const Comparison& comparison) {
  const auto& [before, after, throughputs] = comparison;
  const std::optional<bool> moved = view::bottleneck_moved(before, after);
  const auto singles = [](const std::vector<const Finding*>& findings) {
    Json list = Json::array();
    for (const Finding* finding : findings) list.push_back(json_of(*finding));
    return list;
  };
  const auto pairs = [](const std::vector<view::Matching::Pair>& findings) {
    Json list = Json::array();
    for (const auto& [was, is] : findings) {
      list.push_back({{"before", json_of(*was)}, {"after", json_of(*is)}});
    }
    return list;
  };
  const view::Matching matching = view::match_findings(before, after);
  const Json json{
      {"schema", kJsonSchema},
      {"before", verdict_json(before)},
      {"after", verdict_json(after)},
      {"bottleneck_moved", moved ? Json(*moved) : Json()},
      {"predicted_speedup", json_of(comparison.predicted())},
      {"measured_speedup", throughputs ? json_of(throughputs->speedup()) : Json()},
      {"level_change", before.level && after.level ? Json(*after.level - *before.level) : Json()},
      {"impact_change",
       before.impact && after.impact ? json_of(*after.impact - *before.impact) : Json()},
      {"gone", singles(matching.gone)},
      {"new", singles(matching.added)},
      {"changed", pairs(matching.changed)},
      {"unchanged", pairs(matching.unchanged)}};
  return json.dump(2) + '\n';
}

}  // namespace conclevel
