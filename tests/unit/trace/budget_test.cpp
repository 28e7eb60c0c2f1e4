#include "conclevel/trace/trace.h"
#include "tests/support/catch.h"

namespace conclevel::test {

TEST_CASE("the budget is 1% from the usual length on, and at most 2% for a shorter trace") {
  CHECK(default_overhead(600) == Approx(0.01));
  CHECK(default_overhead(kUsualTraceSeconds) == Approx(0.01));
  CHECK(default_overhead(2) == Approx(0.015));
  CHECK(default_overhead(0.05) == Approx(0.02));
  CHECK(default_overhead(std::nullopt) == Approx(0.02));
  CHECK(capture_options({.overhead = 0.005}, 0.05).overhead == 0.005);
}

}  // namespace conclevel::test
