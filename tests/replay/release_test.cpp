// A recording of each corpus case, made by the first release, beside what that release made of it.
// No change to the rules may move a level, a pattern or an object without saying why, here.
#include <filesystem>
#include <fstream>
#include <map>

#include "tests/replay/recorded.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"

namespace conclevel::test {
namespace {

struct Verdict {
  std::string outcome;  // the level, or a state without one
  std::string pattern = "-";
  std::string object = "-";
};

Verdict verdict_in(const Report& report) {
  Verdict verdict{report.level ? std::to_string(*report.level)
                               : std::string(name_of(report.state))};
  if (const Finding* culprit = culprit_of(report)) {
    verdict.pattern = name_of(culprit->pattern);
    verdict.object = culprit->object.name;
  }
  return verdict;
}

std::map<std::string, Verdict> released_verdicts() {
  std::map<std::string, Verdict> verdicts;
  std::ifstream table(source("tests/fixtures/release-1/verdicts.tsv"));
  for (std::string name; std::getline(table, name, '\t');) {
    Verdict& verdict = verdicts[name];
    std::getline(std::getline(table, verdict.outcome, '\t'), verdict.pattern, '\t');
    std::getline(table, verdict.object);
  }
  return verdicts;
}

}  // namespace

TEST_CASE("the corpus's recordings from the first release keep their verdicts") {
  const auto released = released_verdicts();
  size_t judged = 0;
  for (const auto& file : std::filesystem::directory_iterator(source("tests/fixtures/release-1"))) {
    if (file.path().extension() != ".rec") continue;
    INFO(file.path().stem());
    const Verdict& then = released.at(file.path().stem());
    const Report report = report_on(file.path());
    CHECK(report.bottleneck.has_value());
    const Verdict now = verdict_in(report);
    CHECK(now.outcome == then.outcome);
    CHECK(now.pattern == then.pattern);
    CHECK(now.object == then.object);
    ++judged;
  }
  CHECK(judged == released.size());
  CHECK(judged == 100);
}

}  // namespace conclevel::test
