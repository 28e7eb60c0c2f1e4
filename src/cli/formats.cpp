// The table of formats. Parsing, --help, the man page and the completions all follow it.
#include "src/cli/formats.h"

#include "conclevel/export/folded.h"
#include "conclevel/export/html.h"
#include "conclevel/export/json.h"
#include "conclevel/export/pprof.h"
#include "conclevel/export/prometheus.h"
#include "conclevel/view/diff.h"
#include "conclevel/view/text.h"

namespace conclevel {

std::span<const Format> formats() {
  using R = const Report&;
  using C = const Comparison&;
  using S = const Style&;
  static const Format table[] = {
      {"text", to_text, diff_text},
      {"json", [](R report, S) { return to_json(report); },
       [](C comparison, S) { return diff_json(comparison); }},
      {"html", [](R report, S) { return to_html(report); },
       [](C comparison, S) { return diff_html(comparison); }},
      {"folded", [](R report, S) { return to_folded(report); }},
      {"pprof", [](R report, S) { return to_pprof(report); }, nullptr, true},
      {"pprof-holders", [](R report, S) { return to_holders_pprof(report); }, nullptr, true},
      {"prometheus", [](R report, S) { return to_prometheus(report); }},
  };
  return table;
}

}  // namespace conclevel
