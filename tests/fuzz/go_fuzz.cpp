// Damages the memory of a Go program, before and between looks.
#include <cstdlib>

#include "conclevel/base/bytes.h"
#include "conclevel/base/go_table.h"
#include "src/runtime/go/memory.h"
#include "tests/unit/runtime/go_fake.h"

namespace {

using namespace conclevel;
using test::FakeGo;

struct Damage {
  std::uint8_t region;
  std::uint8_t
      kind;  // the low bits choose how many bytes; the next, what they are; the last, a look
  std::uint16_t offset;
  std::uint32_t value;
};

void inflict(const Damage& damage, test::FakeTarget& target) {
  auto& memory = target.memory();
  const auto region = [&](size_t number) {
    return std::next(memory.begin(), number % memory.size());
  };
  // Random bytes would hardly ever make a pointer.
  const Address value = (damage.kind & 4) != 0 ? region(damage.value)->first + (damage.value >> 20)
                        : (damage.kind & 8) != 0 ? -Address{damage.value}
                                                 : damage.value;
  std::vector<std::uint8_t>& bytes = region(damage.region)->second;
  const size_t size = size_t{1} << (damage.kind & 3);
  const size_t offset = damage.offset % bytes.size() / size * size;
  std::memcpy(&bytes[offset], &value, std::min(size, bytes.size() - offset));
}

void check_look(FakeGo& go) {
  for (const runtime::Task& task : go.look().tasks) {
    const TaskSample& sample = task.sample;
    if (sample.tasks < 1 || sample.age < 0 || (sample.task & kLightTask) == 0) std::abort();
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  constexpr size_t kMostDamage = 32;
  const std::string_view input(reinterpret_cast<const char*>(data), size);
  FakeGo go(size % 2 == 0 ? Arch::x86_64 : Arch::arm64);
  go.spawn(FakeGo::kWaits, FakeGo::locking(go.allocate(8)));
  go.spawn(FakeGo::kRunnable, {{"runtime.asyncPreempt"}, {"main.leaf"}, {"main.update"}});
  go.spawn_receiver(go.make_channel(4));
  go.stop_at(go.spawn_receiver(go.make_channel(1)),
             {{"runtime.gopark"}, {"runtime.selectgo"}, {"main.session"}});

  for (size_t i = 0; i < std::min(size / sizeof(Damage), kMostDamage); ++i) {
    const auto damage = load<Damage>(input, i * sizeof(Damage));
    inflict(damage, go.target);
    if (damage.kind >= 0xf0) check_look(go);
  }
  check_look(go);

  // The part of the table that only the naming of code reads.
  const auto read = [&](Address at, size_t bytes) {
    return runtime::go::read_bytes(go.target, at, bytes);
  };
  const GoTable table(read(FakeGo::kData, 0x400), read);
  for (Address function = 0; function < 16; ++function) {
    table.lines_at(FakeGo::kText + function * FakeGo::kFunctionSize);
  }
  return 0;
}
