// A comparison in words. The matching behind it is in matching.cpp.
#include "conclevel/view/comparison.h"

#include <fmt/format.h>

#include "conclevel/view/bottleneck.h"
#include "conclevel/view/words.h"

namespace conclevel::view {

std::string move_words(const Comparison& comparison) {
  const auto& [before, after, throughputs] = comparison;
  const std::string was = bottleneck_name(before);
  const std::string is = bottleneck_name(after);
  if (was.empty() && is.empty()) return "";
  const std::optional<bool> moved = bottleneck_moved(before, after);
  if (!moved) {
    return fmt::format("Cannot tell whether the bottleneck moved: it was {}, and is now {}.",
                       was.empty() ? "not seen" : was, is.empty() ? "not seen" : is);
  }
  const auto keeps_up = [](const Report& report) {
    return report.bottleneck && report.bottleneck->kind == Limit::demand;
  };
  if (keeps_up(after)) {
    if (keeps_up(before))
      return "There is no bottleneck: it keeps up with its work, as it did before.";
    return fmt::format("The bottleneck is gone. It was {}; now the program keeps up with its work.",
                       was);
  }
  if (keeps_up(before)) return fmt::format("There is a new bottleneck: {}.", is);
  if (!*moved) return fmt::format("The bottleneck did not move: it is still {}.", is);
  if (was == is) return fmt::format("The bottleneck moved to another place in the code: {}.", is);
  return fmt::format("The bottleneck moved from {} to {}.", was, is);
}

std::string gain_comparison_words(const Comparison& comparison) {
  const std::optional<Speedup> predicted = comparison.predicted();
  const std::string prediction =
      predicted ? fmt::format("Predicted gain {} ({})", times_words(predicted->expected),
                              range_words(*predicted))
                : "";
  if (!comparison.throughputs) {
    return predicted ? prediction + ". --throughput sets yours beside it." : "";
  }
  const Throughputs& given = *comparison.throughputs;
  const std::string measured =
      fmt::format("{:.2f}x ({:.7g} to {:.7g})", given.speedup(), given.before, given.after);
  if (!predicted) return fmt::format("Measured gain {}. None was predicted.", measured);
  const char* place = given.speedup() < predicted->low    ? "below"
                      : given.speedup() > predicted->high ? "above"
                                                          : "within";
  return fmt::format("{}; measured {}, {} that range.", prediction, measured, place);
}

}  // namespace conclevel::view
