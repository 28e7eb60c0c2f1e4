// The input picks a version of CPython, and then damages its memory: before each of a few looks,
// and between the reads of one.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "tests/unit/runtime/cpython_fake.h"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  using namespace conclevel;
  using test::FakePython;
  FuzzedDataProvider input(data, size);
  const int minor = input.ConsumeIntegralInRange(9, 14);
  FakePython python(minor, minor >= 13 && input.ConsumeBool());
  // Random bytes are seldom a pointer, or a name that the reader knows.
  const auto place = [&] {
    return FakePython::kStart + 8 * input.ConsumeIntegralInRange<Address>(0, python.used / 8);
  };
  for (const char* name : {"/lib/python3/threading.py", "wait", "_bootstrap", "_name", "_lock"}) {
    python.text(name);
  }
  const auto damage = [&] {
    if (input.ConsumeBool()) {
      python.target.put(place(), input.ConsumeBool() ? place() : input.ConsumeIntegral<Address>());
    } else {
      python.target.write(place(), input.ConsumeRandomLengthString(32));
    }
  };
  python.target.before_read = [&](Address) {
    if (input.remaining_bytes() > 0 && python.target.reads_made % 16 == 0) damage();
  };

  for (int round = 0; round < 4; ++round) {
    for (int left = input.ConsumeIntegralInRange(0, 8); left > 0; --left) damage();
    if (input.ConsumeBool()) {
      runtime::KernelThread& thread = python.threads[input.ConsumeBool()];
      ++thread.sleeps;
      thread.wait = {.call = input.PickValueInArray({Call::futex, Call::poll, Call::sleep}),
                     .object = place()};
    }
    const runtime::Look look = python.look();
    if (look.tasks.size() > python.threads.size()) std::abort();
    for (const runtime::Task& task : look.tasks) {
      if (task.sample.owner > python.threads.size()) std::abort();
      if (task.stack && task.stack->size() > 256) std::abort();
    }
  }
  return 0;
}
