// The sections about one finding.
#include <fmt/format.h>

#include "conclevel/base/units.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/facts.h"
#include "conclevel/view/sections.h"
#include "conclevel/view/words.h"

namespace conclevel::view {
namespace {

Ink ink_of(Fact::Kind kind) {
  if (kind == Fact::main_site) return kBold;
  if (kind == Fact::advice) return {Hue::level0};
  return kind == Fact::remainder ? kDim : Ink{};
}

}  // namespace

Lines finding_heading(const Finding& finding, const Line& lead, const Style& style) {
  Line start = lead;
  start.add(fmt::format("Level {}", finding.level), {level_hue(finding.level), true});
  start.add(fmt::format(", {}: ", human_share(finding.share)));
  return headline(start, title_of(finding), style);
}

Lines finding_facts(const Finding& finding, size_t limit, const Style& style) {
  constexpr int kMargin = 17;
  Lines lines;
  for (const Fact& fact : facts_of(finding, limit)) {
    const Line lead = Line(style, "  ").add(fact.label, kDim).pad_to(kMargin);
    append(lines, wrap(style, lead, fact.text, ink_of(fact.kind)));
  }
  return lines;
}

Lines stacks_section(const std::vector<WeightedStack>& stacks, const Style& style) {
  Lines lines;
  for (const WeightedStack& stack : stacks) {
    if (!lines.empty()) lines.emplace_back(style);
    const Stack frames = without_plumbing(stack.frames);
    const Frame* own = own_frame(frames);
    for (const Frame& frame : frames) {
      const Line lead(
          style, fmt::format("{:>6}  ", &frame == frames.data() ? human_share(stack.share) : ""));
      const bool fits = lead.width() + Line(style, describe(frame)).width() <= style.width;
      const Ink ink = &frame == own ? kBold : frame.library ? kDim : Ink{};
      append(lines, wrap(style, lead, fits ? describe(frame) : brief(frame), ink));
    }
  }
  return lines;
}

}  // namespace conclevel::view
