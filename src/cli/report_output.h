#pragma once

#include <functional>
#include <optional>

#include "conclevel/model/report.h"
#include "conclevel/system/output_file.h"
#include "src/cli/options.h"

namespace conclevel {

// Where a report or a comparison goes, in which format, and the exit status that it earns.
class ReportOutput {
 public:
  // Opens the file of -o, or throws Error. `stream` is used without one.
  ReportOutput(ReportOptions options, int stream);

  // Each returns the exit status, having said why if it is not 0.
  int write(const Report& report);
  int write_diff(const Comparison& comparison);

 private:
  bool write_rendered(const std::function<std::string(const Style&)>& render);

  ReportOptions options_;
  int stream_;
  std::optional<OutputFile> file_;
};

}  // namespace conclevel
