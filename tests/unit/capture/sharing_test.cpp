// How stacks are shared among events, and attention among processes.
#include "bpf/allowance.h"
#include "src/capture/attention.h"
#include "src/capture/observing_needs.h"
#include "tests/support/catch.h"

namespace conclevel {

TEST_CASE("a hot object gets three stacks, however many events it has") {
  cl_allowance left{.sites = 100, .objects = 100, .repeats = 100};
  __u8 site = 0;
  __u8 object = 0;
  int stacks = 0;
  for (int event = 0; event < 100'000; ++event) stacks += stack_is_allowed(&left, &site, &object);
  CHECK(stacks == 3);
  CHECK(left.objects == 100);
}

TEST_CASE("many objects at one site leave a stack for a rare site, and get theirs later") {
  cl_allowance left{.sites = 2, .objects = 4};
  __u8 busy_site = 0;
  std::vector<__u8> objects(100);
  for (__u8& object : objects) stack_is_allowed(&left, &busy_site, &object);
  CHECK(left.objects == 0);
  __u8 rare_site = 0;
  __u8 rare_object = 0;
  CHECK(stack_is_allowed(&left, &rare_site, &rare_object) == 1);
  left.objects = 1;
  CHECK(stack_is_allowed(&left, &busy_site, &objects.front()) == 0);
  CHECK(stack_is_allowed(&left, &busy_site, &objects.back()) == 1);
}

TEST_CASE("the samples that get stacks are spread over the whole slice") {
  const Count samples = GENERATE(3, 15, 60, 250, 8000);
  const cl_allowance allowance = stack_allowance(GENERATE(0, 100), samples);
  const Count stacks = samples / allowance.samples_per_stack;
  CHECK(stacks <= static_cast<Count>(allowance.samples));
  CHECK(stacks >= std::min<Count>(samples, 5));
}

TEST_CASE("the busiest processes keep their places, and every other gets a whole turn") {
  std::vector<Attention::Candidate> candidates;
  for (Pid pid = 1; pid <= 20; ++pid) candidates.push_back({pid, 100.0 * pid});
  candidates.push_back({30, 1});
  candidates.push_back({31, 0, true});
  Attention attention;
  std::map<Pid, double> attended;
  for (double now = 0; now < 40; now += 0.25) {
    const std::set<Pid> chosen = attention.choose(candidates, now, true);
    REQUIRE(chosen.size() <= Attention::kPlaces);
    for (const Pid pid : chosen) attended[pid] += 0.25;
  }
  CHECK(attended[20] == 40);
  for (Pid pid = 1; pid <= 20; ++pid) CHECK(attended[pid] >= Attention::kTurn);
  CHECK(attended[31] >= Attention::kTurn);
  CHECK(attended[30] == 0);
}

TEST_CASE("no turn begins while its symbols cannot be afforded") {
  std::vector<Attention::Candidate> candidates;
  for (Pid pid = 1; pid <= 20; ++pid) candidates.push_back({pid, 100});
  Attention attention;
  const std::set<Pid> first = attention.choose(candidates, 0, false);
  CHECK(first.size() == Attention::kPlaces);
  CHECK(attention.choose(candidates, 60, false) == first);
  CHECK(attention.choose(candidates, 61, true) != first);
}

}  // namespace conclevel
