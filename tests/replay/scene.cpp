#include "tests/replay/scene.h"

#include <algorithm>
#include <cmath>

namespace conclevel::test {

Doing computing(double share) {
  return {share, {.access = Access::none}};
}

Doing accessing(double share, Access access, Address address, Address code) {
  return {share, {.access = access, .size = 4, .object = address, .code = code}};
}

Doing calling(double share, Call call, Address object) {
  return {share, {.kernel = true, .call = call, .object = object}};
}

Scene::Scene(unsigned seed)
    : info{.cpus = 2, .pid = kPid},
      snapshot{.seconds = 1,
               .call_window = 1,
               .switch_window = 1,
               .kernel_lock_window = 1,
               .sample_period = kPeriod,
               .processes = {{.pid = kPid, .born = 1, .name = "scene"}}},
      random_(seed) {}

ThreadSlice& Scene::thread(Pid tid) {
  auto& threads = process().threads;
  const auto place = std::ranges::lower_bound(threads, tid, {}, &ThreadSlice::tid);
  if (place != threads.end() && place->tid == tid) return *place;
  return *threads.insert(place, {.tid = tid, .name = "thread", .alive = 1});
}

Scene& Scene::runs(Pid tid, int cpu, const std::vector<Doing>& mix, double from, double to) {
  std::vector<double> shares(mix.size());
  std::ranges::transform(mix, shares.begin(), &Doing::share);
  std::discrete_distribution<size_t> pick(shares.begin(), shares.end());
  for (long tick = std::lround(from / kPeriod); tick < std::lround(to / kPeriod); ++tick) {
    Sample& sample = process().samples.emplace_back(mix[pick(random_)].sample);
    sample.time = tick * kPeriod + cpu * 1e-5;
    sample.tid = tid;
    sample.cpu = cpu;
  }
  thread(tid).running += to - from;
  return *this;
}

Scene& Scene::runs(Pid tid, int cpu, const std::function<Sample(int)>& at_tick) {
  for (int tick = 0; tick * kPeriod < 1; ++tick) {
    runs(tid, cpu, {{1, at_tick(tick)}}, tick * kPeriod, (tick + 1) * kPeriod);
  }
  return *this;
}

Scene& Scene::queued(Pid tid, double seconds, Count preemptions) {
  thread(tid).queued += seconds;
  thread(tid).involuntary += preemptions;
  return *this;
}

Scene& Scene::calls(const CallTally& tally) {
  thread(tally.tid);
  process().calls.push_back(tally);
  return *this;
}

Scene& Scene::sleeps(SleepTally tally) {
  thread(tally.tid).voluntary += tally.count;
  const double mean = tally.seconds / tally.count;
  tally.longest = std::max(tally.longest, mean);
  size_t bucket = 0;
  while (wait_bucket_end(bucket) <= mean) ++bucket;
  tally.histogram.at(bucket) = tally.count;
  process().sleeps.push_back(tally);
  return *this;
}

Scene& Scene::yields(Pid tid, Count count, Count switching) {
  process().switches.push_back({tid, true, 0, switching});
  thread(tid).involuntary += switching;
  return calls({.tid = tid, .call = Call::yield, .count = count});
}

Scene& Scene::asleep(Pid tid, OpenWait wait) {
  wait.watched = wait.age = 1;
  thread(tid).state = ThreadState::asleep;
  thread(tid).wait = wait;
  return *this;
}

Scene& Scene::names(Address address, const std::string& name) {
  process().names.push_back({Call::none, address, {name, "scene"}});
  return *this;
}

Scene& Scene::stack(Pid tid, StackRole role, Call call, Address object, const Stack& frames) {
  process().object_stacks.push_back({tid, role, call, object, add_stack(frames)});
  return *this;
}

StackId Scene::add_stack(const Stack& frames) {
  process().stacks.push_back(frames);
  return static_cast<StackId>(process().stacks.size());
}

Scene& Scene::runs_in(Pid tid, const Stack& frames) {
  const StackId id = add_stack(frames);
  for (Sample& sample : process().samples) {
    if (sample.tid == tid && !sample.kernel && sample.access == Access::none) sample.stack = id;
  }
  return *this;
}

Scene& Scene::seen(TaskSample sample, const Stack& frames) {
  sample.stack = add_stack(frames);
  process().looks = kLooks;
  auto& samples = process().task_samples;
  for (sample.look = 0; sample.look < kLooks; ++sample.look) {
    if (sample.turns == 0) sample.age = static_cast<double>(sample.look) / kLooks;
    samples.push_back(sample);
  }
  std::ranges::stable_sort(samples, {}, &TaskSample::look);
  return *this;
}

Scene& Scene::uses(const std::vector<std::string>& runtimes) {
  process().runtimes = runtimes;
  return *this;
}

Report Scene::report() const {
  Analyzer analyzer(info);
  analyzer.add(snapshot);
  return analyzer.report();
}

Frame own(const std::string& function, int line) {
  return {function, "scene.cpp", line, "scene"};
}

Frame in_library(const std::string& function) {
  return {.function = function, .module = "libc.so.6", .library = true};
}

bool has(const Report& report, Pattern pattern) {
  return std::ranges::count(report.findings, pattern, &Finding::pattern) > 0;
}

Scene hot_mutex(unsigned seed, Address word) {
  Scene scene(seed);
  for (const Pid tid : {1, 2}) {
    scene
        .runs(
            tid, tid - 1,
            {accessing(0.3, Access::atomic, word), calling(0.5, Call::futex, word), computing(0.2)},
            0, 0.96)
        .calls({tid, Call::futex, word, FutexOp::wait, 400'000, 398'000, 0, 0, 400'000})
        .calls({tid, Call::futex, word, FutexOp::wake, 600'000, 598'000, 0, 2'000})
        .sleeps({tid, Call::futex, word, FutexOp::wait, 3 - tid, 2'000, 2'000, 0.04});
  }
  return scene;
}

Scene convoy(unsigned seed, Address word) {
  Scene scene(seed);
  for (const Pid tid : {1, 2}) {
    scene.runs(tid, tid - 1, {calling(0.9, Call::futex, word), computing(0.1)}, 0, 0.5)
        .calls({tid, Call::futex, word, FutexOp::wait_bitset, 25'000})
        .calls({tid, Call::futex, word, FutexOp::wake, 25'000, 0, 0, 25'000})
        .sleeps({tid, Call::futex, word, FutexOp::wait_bitset, 3 - tid, 25'000, 0, 0.5});
  }
  return scene;
}

Scene shared_counter(unsigned seed, Address word) {
  Scene scene(seed);
  for (const Pid tid : {1, 2})
    scene.runs(tid, tid - 1, {accessing(0.9, Access::atomic, word), computing(0.1)});
  return scene;
}

Scene spin_lock(bool oversubscribed, unsigned seed, Address word) {
  Scene scene(seed);
  const Doing spinning = accessing(0.8, Access::spin, word + 4, 0x2000);
  if (!oversubscribed) {
    for (const Pid tid : {1, 2})
      scene.runs(tid, tid - 1, {spinning, accessing(0.2, Access::atomic, word)});
    return scene;
  }
  for (const Pid tid : {1, 2, 3, 4}) {
    const double from = tid <= 2 ? 0 : 0.5;
    scene.runs(tid, tid % 2, {spinning}, from, from + 0.5).queued(tid, 0.5);
  }
  return scene;
}

Scene needless_wakes(unsigned seed, Address word) {
  Scene scene(seed);
  scene.runs(1, 0, {calling(0.9, Call::futex, word), computing(0.1)})
      .calls({1, Call::futex, word, FutexOp::wake, 2'000'000, 2'000'000});
  return scene;
}

Scene ring(const Ring& shape) {
  Scene scene;
  scene.info.cpus = shape.cpus;
  const double held = static_cast<double>(shape.size) / shape.threads;  // of each thread's time
  const auto turns = static_cast<Count>(std::lround(held / shape.hold));
  const bool computes = shape.holder_sleeps_in == Call::none;
  const Stack working{own("price_basket", 88), own("checkout", 11)};
  for (Pid tid = 1; tid <= shape.threads; ++tid) {
    const Address word = shape.on_mutex ? 0x5000 : 0x10000 + 0x1000 * tid;
    const Pid waker = tid % shape.threads + 1;
    const double from = std::fmod((tid - 1) * held, 1);
    const int cpu = (tid - 1) * shape.size / shape.threads;
    scene.runs(tid, cpu, {computing(1)}, from, from + (computes ? held : 0.02 * held))
        .runs_in(tid, working)
        .sleeps({tid, Call::futex, word, shape.on_mutex ? FutexOp::wait : FutexOp::wait_bitset,
                 waker, turns, shape.on_mutex ? turns : 0, 1 - held, 0, computes ? 0 : held,
                 shape.holder_sleeps_in})
        .stack(tid, StackRole::sleep, Call::futex, word, {in_library("wait"), own("checkout", 10)})
        .stack(waker, StackRole::wake, Call::futex, word,
               {in_library("wake"), own("checkout", 12)});
    if (computes) continue;
    scene.sleeps({tid, shape.holder_sleeps_in, 0, FutexOp::none, -1, turns, 0, 0.98 * held})
        .stack(tid, StackRole::sleep, shape.holder_sleeps_in, 0, working);
  }
  return scene;
}

Scene plain_compute(unsigned seed) {
  Scene scene(seed);
  scene.runs(1, 0, {computing(1)}).runs(2, 1, {computing(1)});
  return scene;
}

}  // namespace conclevel::test
