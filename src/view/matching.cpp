// Which findings of two Reports are the same, and whether their bottlenecks are.
#include <algorithm>
#include <cmath>

#include "conclevel/view/bottleneck.h"
#include "conclevel/view/comparison.h"

namespace conclevel::view {
namespace {

// Two runs of one program differ by a few points through sampling alone.
constexpr double kChangedShare = 0.05;

bool same_function(const Frame& a, const Frame& b) {
  return a.function == b.function && (!a.function.empty() || a.module == b.module);
}

bool same_line(const Frame& a, const Frame& b) {
  return same_function(a, b) && a.line == b.line && (a.line != 0 || a.offset == b.offset);
}

// Which site is commonest varies between runs, so any one in common will do.
bool share_a_site(const Finding& a, const Finding& b, bool (*same)(const Frame&, const Frame&)) {
  return std::find_first_of(a.sites.begin(), a.sites.end(), b.sites.begin(), b.sites.end(), same) !=
         a.sites.end();
}

// The name of an object without a symbol holds its address, or whichever site was the commonest.
bool could_be_one_object(const Finding& a, const Finding& b) {
  if (a.object.name == b.object.name) return true;
  const bool comparable = a.pattern == b.pattern || !(a.sites.empty() || b.sites.empty());
  return a.object.nameless && b.object.nameless && a.object.region == b.object.region && comparable;
}

// From the strictest to the loosest, since an edit moves lines and a short trace may miss a site.
constexpr std::array<bool (*)(const Finding&, const Finding&), 3> kSiteRules{
    [](const Finding& a, const Finding& b) { return share_a_site(a, b, same_line); },
    [](const Finding& a, const Finding& b) { return share_a_site(a, b, same_function); },
    [](const Finding& a, const Finding& b) { return a.sites.empty() || b.sites.empty(); },
};

}  // namespace

Matching match_findings(const Report& before, const Report& after) {
  Matching matching;
  std::vector<const Finding*>& unpaired = matching.added;
  for (const Finding& finding : after.findings) unpaired.push_back(&finding);
  std::vector<Matching::Pair> pairs;
  pairs.reserve(before.findings.size());
  for (const Finding& finding : before.findings) pairs.emplace_back(&finding, nullptr);

  for (const auto rule : kSiteRules) {
    for (Matching::Pair& pair : pairs) {
      if (pair.second != nullptr) continue;
      const auto partner =
          std::find_if(unpaired.begin(), unpaired.end(), [&](const Finding* other) {
            return could_be_one_object(*pair.first, *other) && rule(*pair.first, *other);
          });
      if (partner == unpaired.end()) continue;
      pair.second = *partner;
      unpaired.erase(partner);
    }
  }

  for (const auto& [was, is] : pairs) {
    if (is == nullptr) {
      matching.gone.push_back(was);
    } else if (was->level != is->level || was->pattern != is->pattern ||
               std::abs(was->share - is->share) >= kChangedShare) {
      matching.changed.emplace_back(was, is);
    } else {
      matching.unchanged.emplace_back(was, is);
    }
  }
  return matching;
}

std::optional<bool> bottleneck_moved(const Report& before, const Report& after) {
  if (!before.bottleneck || !after.bottleneck) return std::nullopt;
  const Bottleneck& was = *before.bottleneck;
  const Bottleneck& is = *after.bottleneck;
  if (was.kind == Limit::unknown || is.kind == Limit::unknown) return std::nullopt;

  // A lock is the same bottleneck whether its section costs most or its hand-over.
  const Matching::Pair findings(limiting_finding(before), limiting_finding(after));
  if (findings.first != nullptr && findings.second != nullptr) {
    const Matching matching = match_findings(before, after);
    return std::ranges::count(matching.changed, findings) +
               std::ranges::count(matching.unchanged, findings) ==
           0;
  }
  if (was.kind != is.kind) return true;
  if (bottleneck_name(before) != bottleneck_name(after)) return true;
  // The threads of a program often have one name, so its stages are told apart by their code.
  return was.kind == Limit::thread && !was.sites.empty() && !is.sites.empty() &&
         std::ranges::find_first_of(was.sites, is.sites, same_function) == was.sites.end();
}

}  // namespace conclevel::view
