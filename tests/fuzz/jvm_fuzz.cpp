// Damages the saved image of a real JVM, before and between looks. Runs in the top folder.
#include <fuzzer/FuzzedDataProvider.h>

#include <cstdlib>

#include "src/runtime/jvm/jvm_reader.h"
#include "tests/unit/runtime/jvm_image.h"

namespace {

using namespace conclevel;

// Regions are chosen evenly, so that the large tables do not take most of the damage.
Address some_address(test::JvmImage& image, FuzzedDataProvider& input) {
  auto& memory = image.target.memory();
  const auto& [start, bytes] =
      *std::next(memory.begin(), input.ConsumeIntegralInRange<int>(0, memory.size() - 1));
  return start + input.ConsumeIntegralInRange<size_t>(0, bytes.size() - 1);
}

void damage(test::JvmImage& image, FuzzedDataProvider& input) {
  for (int left = input.ConsumeIntegralInRange(0, 32); left > 0; --left) {
    const Address address = some_address(image, input);
    if (input.ConsumeBool()) {
      image.target.put(address, input.ConsumeIntegral<std::uint8_t>());
    } else if (const Address word = address / 8 * 8; image.target.value_at<Address>(word)) {
      image.target.put(word, input.ConsumeBool() ? some_address(image, input)
                                                 : input.ConsumeIntegral<Address>());
    }
  }
}

// As for a timer sample: any instruction, on any part of any stack.
void unwind(test::JvmImage& image, GeneratedCode& code, FuzzedDataProvider& input) {
  const Address start = some_address(image, input) / 8 * 8;
  std::vector<std::uint8_t> copy(1024);
  copy.resize(image.target.read(start, copy));
  for (size_t at = 0; at < copy.size(); at += 8) {
    Registers registers{.ip = image.target.value_at<Address>(start + at).value_or(0) -
                              input.ConsumeIntegral<std::uint8_t>()};
    registers.general.fill(start + at + 8);
    Stack frames = code.frames_at(registers.ip);
    for (int depth = 0; depth < 8 && code.step(registers, depth > 0, {start, copy}, frames);)
      ++depth;
  }
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  static const std::array kImages{test::JvmImage("tests/fixtures/jvm/11.zst"),
                                  test::JvmImage("tests/fixtures/jvm/21.zst"),
                                  test::JvmImage("tests/fixtures/jvm/25-compact.zst")};
  FuzzedDataProvider input(data, size);
  test::JvmImage image = kImages.at(input.ConsumeIntegralInRange<size_t>(0, kImages.size() - 1));
  if (input.ConsumeBool()) damage(image, input);
  const auto reader = runtime::jvm::open_reader(image.target);
  for (int looks = 0; looks < 8 && (looks == 0 || input.remaining_bytes() > 0); ++looks) {
    damage(image, input);
    const runtime::Look look = image.look(*reader, looks);
    if (look.tasks.size() > image.threads.size() || !(look.paused >= 0)) std::abort();
    for (const runtime::Task& task : look.tasks) {
      if (task.sample.owner == task.sample.task || (task.stack && task.stack->size() > 256))
        std::abort();
    }
    unwind(image, *reader->generated_code(), input);
    for (runtime::KernelThread& thread : image.threads) thread.sleeps += input.ConsumeBool();
  }
  return 0;
}
