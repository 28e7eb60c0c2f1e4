// Times the naming for one large report, on this program itself, which is linked with 100 MB of
// .debug_info. Fails if a name is wrong, or if it takes a second or more.
#include <fmt/format.h>
#include <sys/resource.h>
#include <ucontext.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "bench/naming/units.h"
#include "conclevel/base/clock.h"
#include "conclevel/target/image.h"

namespace {

using namespace conclevel;

constexpr size_t kUnitsNamed = 20;
constexpr Address kSitesInUnit = 10;

struct Unit {
  Address function;
  Address counter;
};

std::vector<Unit>& units() {
  static std::vector<Unit> all;
  return all;
}

template <typename Work>
double seconds_each(int times, Work work) {
  const double start = monotonic_now();
  for (int i = 0; i < times; ++i) work();
  return (monotonic_now() - start) / times;
}

bool name_a_report(Image& image) {
  bool right = true;
  for (size_t i = 1; i <= kUnitsNamed; ++i) {
    const Unit& unit = units()[i * units().size() / kUnitsNamed - 1];
    right &= image.place_of(unit.counter).name == "ledger.counts[3]";
    for (Address site = 0; site < kSitesInUnit; ++site) {
      const Frame& frame = image.frames_at(unit.function + site * 32).back();
      right &= frame.function == "post" && frame.line > 0;
    }
  }
  return right;
}

[[gnu::noinline]] void time_unwinding(Image& image, const void* stack_top) {
  ucontext_t context{};
  getcontext(&context);
  Registers registers;
#if defined(__aarch64__)
  std::memcpy(registers.general.data(), context.uc_mcontext.regs, sizeof context.uc_mcontext.regs);
  registers.general[31] = context.uc_mcontext.sp;
  registers.ip = context.uc_mcontext.pc;
#else
  registers.general[6] = context.uc_mcontext.gregs[REG_RBP];
  registers.general[7] = context.uc_mcontext.gregs[REG_RSP];
  registers.ip = context.uc_mcontext.gregs[REG_RIP];
#endif
  const std::vector stack(reinterpret_cast<const std::uint8_t*>(stack_pointer(registers)),
                          static_cast<const std::uint8_t*>(stack_top));
  const size_t frames = image.unwind(registers, stack).size();
  fmt::print("cached unwind, {} frames: {:.1f} us\n", frames,
             1e6 * seconds_each(10000, [&] { image.unwind(registers, stack); }));
}

}  // namespace

void add_unit(const void* function, const void* counter) {
  units().push_back({reinterpret_cast<Address>(function), reinterpret_cast<Address>(counter)});
}

int main(int, char** argv) {
  fmt::print("binary: {} MB, {} units\n", std::filesystem::file_size("/proc/self/exe") / 1000000,
             units().size());
  fmt::print("opening a process: {:.0f} us\n",
             1e6 * seconds_each(100, [] { const Image image(getpid(), {}); }));

  Image image(getpid(), {});
  bool right = false;
  const double naming = seconds_each(1, [&] { right = name_a_report(image); });
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  fmt::print("naming {} variables and {} instructions in {} units: {:.2f} s, peak memory {} MB\n",
             kUnitsNamed, kUnitsNamed * kSitesInUnit, kUnitsNamed, naming, usage.ru_maxrss / 1000);
  time_unwinding(image, argv);

  if (!right) fmt::print(stderr, "some names were wrong\n");
  if (naming >= 1) fmt::print(stderr, "naming should take under a second\n");
  return right && naming < 1 ? 0 : 1;
}
