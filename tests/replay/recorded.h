#pragma once

#include "conclevel/analysis/analyzer.h"
#include "conclevel/store/recording.h"

namespace conclevel::test {

// The report on a recording of one trace.
inline Report report_on(const std::string& path) {
  RecordingReader reader(path);
  Analyzer analyzer(reader.info());
  while (const auto entry = reader.next()) analyzer.add(std::get<Snapshot>(*entry));
  return analyzer.report();
}

}  // namespace conclevel::test
