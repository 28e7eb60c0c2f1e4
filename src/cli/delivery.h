#pragma once

#include <optional>

#include "conclevel/model/report.h"
#include "src/cli/files.h"
#include "src/cli/options.h"

namespace conclevel {

// Where one Report goes, in which format, and the exit status that it earns.
class Delivery {
 public:
  // Opens the file of -o, or throws Error. `stream` is used without one.
  Delivery(ReportOptions options, int stream);

  // Returns the exit status, having said why if it is not 0.
  int deliver(const Report& report);

 private:
  bool write(const Report& report);

  ReportOptions options_;
  int stream_;
  std::optional<OutputFile> file_;
};

}  // namespace conclevel
