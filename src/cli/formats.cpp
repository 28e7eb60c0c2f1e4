// The table of formats. Parsing, --help, the man page and the completions all follow it.
#include "src/cli/formats.h"

#include "conclevel/export/folded.h"
#include "conclevel/export/json.h"
#include "conclevel/export/prometheus.h"
#include "conclevel/view/diff.h"
#include "conclevel/view/text.h"

namespace conclevel {

std::span<const Format> formats() {
  using R = const Report&;
  using S = const Style&;
  static const Format table[] = {
      {"text", [](R report, S style) { return to_text(report, style); },
       [](R before, R after, S style) { return diff_text(before, after, style); }},
      {"json", [](R report, S) { return to_json(report); },
       [](R before, R after, S) { return diff_json(before, after); }},
      {"folded", [](R report, S) { return to_folded(report); }},
      {"prometheus", [](R report, S) { return to_prometheus(report); }},
  };
  return table;
}

}  // namespace conclevel
