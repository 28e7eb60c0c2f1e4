// The parts that are functions of their input alone.
#include <dwarf.h>

#include "src/target/names/demangle.h"
#include "src/target/names/jit.h"
#include "src/target/names/library.h"
#include "src/target/text/cgroups.h"
#include "src/target/text/maps.h"
#include "src/target/text/perf_map.h"
#include "src/target/text/status.h"
#include "src/target/unwinder.h"
#include "tests/support/catch.h"

using namespace conclevel;
using namespace conclevel::target;

TEST_CASE("a memory map is parsed, whatever its paths and however it changed meanwhile") {
  const auto mappings = parse_maps(
      "1000-3000 r-xp 00002000 fe:01 42      /opt/my app (deleted)\n"
      "nonsense\n"
      "5000-6000 rw-p 00000000 00:00 0 \n"
      "5000-8000 rw-s 00000000 00:01 7       /dev/shm/x\n");
  REQUIRE(mappings.size() == 2);
  CHECK(mappings[0] ==
        Mapping{0x1000, 0x3000, 0x2000, 0xfe01, 42, true, true, false, "/opt/my app"});
  CHECK(mappings[1].end == 0x8000);
  CHECK(mappings[1].shared);
}

TEST_CASE("a process cannot forge its state by its name") {
  const auto stat =
      parse_stat("7 (a) Z 1\n(b) S 3 7 7 0 -1 2097152 0 0 0 0 0 0 0 0 20 0 4 0\n").value();
  CHECK(stat.name == "a) Z 1\n(b");
  CHECK(stat.parent == 3);
  CHECK(stat.threads == 4);
  CHECK(stat.kernel_thread);
  CHECK_FALSE(stat.exited);
  CHECK_FALSE(parse_stat("7 (a) S 3"));
  const auto status =
      parse_status("Name:\tTgid: 1\nTgid:\t90\nUid:\t1\t2\t3\t4\nNStgid:\t90\t5\n").value();
  CHECK(status.process == 90);
  CHECK(status.innermost_pid == 5);
  CHECK(status.file_uid == 4);
}

TEST_CASE("the machine's busy and stolen time are read from its totals") {
  const auto ticks = parse_machine_ticks("cpu  100 2 30 4000 50 6 7 80 9 0\ncpu0 1 1 1\n").value();
  CHECK(ticks.busy == 145);
  CHECK(ticks.stolen == 80);
  CHECK_FALSE(parse_machine_ticks("cpu  100 2 30"));
}

TEST_CASE("the CPU controller is found under both versions of cgroups") {
  const std::string mounts =
      "30 1 0:26 / /cg/cpuset rw - cgroup cgroup rw,cpuset\n"
      "31 1 0:27 /pod /cg/cpu\\040time rw shared:9 - cgroup cgroup rw,cpu,cpuacct\n"
      "32 1 0:28 / /cg/unified rw - cgroup2 cgroup2 rw\n";
  const auto directories = [&](std::string_view membership) {
    std::string all;
    for (const auto& level : cgroup_levels(mounts, parse_cpu_cgroup(membership).value())) {
      all += level.cgroup + "=" + level.directory + ";";
    }
    return all;
  };
  CHECK(directories("0::/x\n3:cpuset:/y\n2:cpu,cpuacct:/pod/a\n") ==
        "/pod/a=/cg/cpu time/a;/pod=/cg/cpu time;");
  CHECK(directories("0::/a/b\n") == "/a/b=/cg/unified/a/b;/a=/cg/unified/a;/=/cg/unified;");
  CHECK(directories("0::/\n") == "/=/cg/unified;");
  CHECK(directories("2:cpu:/pods\n").empty());
  CHECK(directories("0::/../other\n").empty());

  CHECK(parse_cpu_limit("50000 100000\n") == 0.5);
  CHECK(parse_cpu_limit("200000\n 100000\n") == 2.0);
  CHECK_FALSE(parse_cpu_limit("max 100000\n"));
  CHECK_FALSE(parse_cpu_limit("-1\n 100000\n"));
  CHECK(parse_throttled_seconds("nr_throttled 3\nthrottled_usec 1500000\n") == 1.5);
  CHECK(parse_throttled_seconds("nr_throttled 3\nthrottled_time 250000000\n") == 0.25);
}

TEST_CASE("a perf map's bad and unfinished lines are skipped") {
  const auto symbols =
      parse_perf_map("0x10 0x20 a b\r\nzz 1 c\nffffffffffffffff 2 d\n40 0 e\n50 8 unfinis");
  REQUIRE(symbols.size() == 1);
  CHECK(symbols[0].end == 0x30);
  CHECK(symbols[0].name == "a b");
}

TEST_CASE("symbols are made short and readable") {
  const std::pair<const char*, const char*> cases[] = {
      {"_ZN12_GLOBAL__N_14Book3addERKSsi.cold", "Book::add"},
      {"_Z3maxIiET_S0_S0_", "max<int>"},
      {"_ZNKSt6vectorIiSaIiEE4sizeEv", "std::vector<...>::size"},
      {"_ZZ4mainENKUliE0_clEi", "main::{lambda}"},
      {"_ZZ4mainENK3$_0clEv", "main::{lambda}"},
      {"_ZN1AltERKS_", "A::operator<"},
      {"_ZlsIiEvR1AT_", "operator<<<int>"},
      {"_ZN1AclEv", "A::operator()"},
      {"_Znwm", "operator new"},
      {"_Z4nameB5cxx11v", "name"},
      {"_Zbroken", "_Zbroken"},
      {"work._omp_fn.0", "work"},
      {"counter.1", "counter"},
      {"main.(*Shop).sell.func1", "main.(*Shop).sell.func1"},
      {"_ZN4shop4main28_$u7b$$u7b$closure$u7d$$u7d$17h0123456789abcdefE",
       "shop::main::{{closure}}"},
      {"_RNvMNtCs1a_3std4syncINtB2_5MutexpE4lock", "std::sync::Mutex::lock"},
      {"_RNCNvCs1a_4shop4main0B3_", "shop::main::{closure}"},
      {"_RB_", "_RB_"},
      {"_ZN4shop4sell17h0123456789abcdefE.llvm.123", "shop::sell"},
      {"_ZN40_$LT$shop..Cart$u20$as$u20$shop..Sum$GT$3sum17h0123456789abcdefE",
       "<shop::Cart as shop::Sum>::sum"},
      {"_RNvXCs1a_4shopRNtB2_4CartNtB2_3Sum3sum.llvm.1", "shop::Cart::sum"},
      {"_RNvXCs1a_4shopmNtB2_3Sum3sum", "shop::Sum::sum"},
      {"_RNvYNCNvMC4shopNtC4shop4Cart3add0NtC4core2Fn4call", "shop::Cart::add::{closure}::call"},
      {"_RINvCs1a_4shop4sellFEmEB2_", "shop::sell"},
      {"_RNvMNtCs1a_4core5sliceSh4sort", "<[u8]>::sort"},
      {"_ZZN8dispatch10Dispatcher8dispatchEvE4lock", "dispatch::Dispatcher::dispatch::lock"},
  };
  for (const auto& [symbol, name] : cases) CHECK(readable_name(symbol) == name);
}

TEST_CASE("a perf map's names become function, file and line") {
  const std::pair<const char*, Frame> cases[] = {
      {"JS:*work /app/a.js:11:2", {"work", "/app/a.js", 11}},
      {"LazyCompile:~f file.js:11", {"f", "file.js", 11}},
      {"JS:^get total file:///my app/a.mjs:3:9", {"get total", "/my app/a.mjs", 3}},
      {"JS:~ /app/a.js:1:1", {"(anonymous)", "/app/a.js", 1}},
      {"JS:*emit node:events:467:44", {"emit", "node:events", 467, "", 0, true}},
      {"JS:", {"(anonymous)"}},
      {"Builtin:ArrayMap", {.function = "Builtin:ArrayMap", .library = true}},
      {"void Shop.sell(int)", {"Shop.sell"}},
      {"StubRoutines (1)", {.function = "StubRoutines (1)", .library = true}},
      {"I2C/C2I adapters", {.function = "I2C/C2I adapters", .library = true}},
      {"py::work:/app/a.py", {"py::work:/app/a.py"}},
  };
  for (const auto& [name, frame] : cases) {
    CAPTURE(name);
    CHECK(jit_frame(name) == frame);
  }
}

TEST_CASE("a symbol that would demangle to terabytes is cut short") {
  // Each parameter is a pair of two of the one before.
  std::string symbol = "_Z4bomb1PIiiE";
  for (const char previous : std::string_view("0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    symbol += {'S', '_', 'I', 'S', previous, '_', 'S', previous, '_', 'E'};
  }
  CHECK(readable_name(symbol) == "bomb");
  // The same as template arguments, which are printed, and under a pack expansion, which is not.
  std::string arguments = "1PIiiE";
  for (const char previous : std::string_view("123456789ABCDEFGHIJKLMNOPQRSTUVWXYZ")) {
    arguments += {'S', '0', '_', 'I', 'S', previous, '_', 'S', previous, '_', 'E'};
  }
  CHECK(readable_name("_Z4bombI" + arguments + "Evv") == "bomb<...>");
  CHECK(readable_name("_Z4bombIDpFv" + arguments + "EEvv") == "bomb<...>");

  // Rust: each tuple holds two of the one before, which it names by its offset less one.
  constexpr std::string_view kDigits =
      "0123456789abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";
  std::string rust = "INvC4shop4bombThhE";
  for (size_t previous = rust.size() - 4; rust.size() < 500;) {
    const std::string back{'B', kDigits[(previous - 1) / 62], kDigits[(previous - 1) % 62], '_'};
    previous = rust.size();
    rust.append("T").append(back).append(back).append("E");
  }
  CHECK(readable_name("_R" + rust + "E") == "shop::bomb");
  const std::string lifetimes = "_RNvMINvC1a1bFGzzzzzzzzzz_EuEh1c";
  CHECK(readable_name(lifetimes) == lifetimes);
}

TEST_CASE("the user's code is told from that of libraries and runtimes") {
  CHECK(is_library_module("/usr/lib/x86_64-linux-gnu/libssl.so.3"));
  CHECK(is_library_module("/opt/jdk/lib/server/libjvm.so"));
  CHECK(is_library_module("/opt/shop/lib/libsqlite3.so.0"));
  CHECK(is_library_module("/app/venv/lib/python3.11/site-packages/numpy/core/_umath.so"));
  CHECK_FALSE(is_library_module("/opt/shop/libcart.so"));
  CHECK(is_library_code("lock", "/usr/include/c++/12/mutex"));
  CHECK(is_library_code("sync.(*Mutex).Lock", "/go/src/sync/mutex.go"));
  CHECK_FALSE(is_library_code("core::Engine::run", ""));
  CHECK(is_library_code("pthread_mutex_lock", ""));
  CHECK_FALSE(is_library_code("core::Engine::run", "engine.cpp"));
  CHECK_FALSE(is_library_code("main.work", "main.go"));
  CHECK(is_library_code("", "/go/src/sync/mutex.go"));
  CHECK_FALSE(is_library_code("", "/app/async/queue.go"));
}

TEST_CASE("an arm64 stack is walked by the link register, by rules and by frame pointers") {
  constexpr Address kSigned = Address{0x2a} << 48;
  const std::array<std::uint64_t, 6> words{0x9020, 0x3004 | kSigned, 0, 0, 0x9020, 0x4004};
  Registers registers{.ip = 0x1000};
  registers.general[30] = 0x2004;
  registers.general[31] = 0x9000;
  Unwinder unwinder(registers, {reinterpret_cast<const std::uint8_t*>(words.data()), sizeof words},
                    Arch::arm64);
  const FrameRules leaf{.frame_address = {{DW_OP_bregx, 31, 0}}, .return_register = 30};
  const auto below_frame = [](Dwarf_Word bytes) {
    return Expression{{DW_OP_call_frame_cfa}, {DW_OP_plus_uconst, -bytes}};
  };
  const FrameRules framed{.frame_address = {{DW_OP_bregx, 31, 32}},
                          .saved = {{29, below_frame(32)}, {30, below_frame(24)}},
                          .return_register = 30};
  CHECK(unwinder.instruction() == 0x1000);
  REQUIRE(unwinder.step(&leaf));
  CHECK(unwinder.instruction() == 0x2003);
  CHECK_FALSE(unwinder.step(&leaf));
  REQUIRE(unwinder.step(&framed));
  CHECK(unwinder.instruction() == 0x3003);
  REQUIRE(unwinder.step(nullptr));
  CHECK(unwinder.instruction() == 0x4003);
  CHECK_FALSE(unwinder.step(nullptr));  // the last record points at itself
}
