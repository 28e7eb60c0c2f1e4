// Files that are stripped, missing, damaged or hostile.
#include "src/target/files.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <random>

#include "src/target/binary.h"
#include "tests/support/catch.h"
#include "tests/unit/target/subject.h"

using namespace conclevel;
using namespace conclevel::test;
namespace fs = std::filesystem;

namespace {

void must_run(const Argv& argv) {
  const Outcome outcome = run(argv);
  CAPTURE(argv, outcome.err);
  REQUIRE(outcome.status == 0);
}

// Leaves `program`, stripped and with a debug link, and `program.debug`.
void split_off_debug(const TempDir& folder, bool keep_build_id) {
  Argv copy{"objcopy", subject_path("plain"), folder / "program"};
  if (!keep_build_id) copy.push_back("--remove-section=.note.gnu.build-id");
  must_run(copy);
  must_run({"objcopy", "--only-keep-debug", folder / "program", folder / "program.debug"});
  must_run({"objcopy", "--strip-all", "--add-gnu-debuglink=" + folder / "program.debug",
            folder / "program"});
}

std::string lock_name(const Subject& subject) {
  return Image(subject.process(), {}).place_of(subject["lock"]).name;
}

std::string build_id_of(const std::string& path) {
  return target::Binary(target::open_regular(AT_FDCWD, path)).elf().build_id();
}

}  // namespace

TEST_CASE("without DWARF there are symbols, and without symbols offsets") {
  const TempDir folder;
  must_run({"objcopy", "--strip-debug", subject_path("plain"), folder / "symbols"});
  must_run({"objcopy", "--strip-all", subject_path("plain"), folder / "bare"});
  const Subject symbols({folder / "symbols"});
  Image with_symbols(symbols.process(), {});
  const Frame named = with_symbols.frames_at(symbols["compare"]).front();
  CHECK(named.function == "compare");
  CHECK(lock_name(symbols) == "shop::queue+16");
  CHECK(contains(notes_of(with_symbols), "build it with -g"));
  CHECK(notes_of(with_symbols).empty());

  const Subject bare({folder / "bare"});
  Image image(bare.process(), {});
  CHECK(image.frames_at(bare["compare"]) == Stack{{.module = "bare", .offset = named.offset}});
  CHECK(image.function_start(bare["compare"] + 9) == bare["compare"]);
  CHECK(image.place_of(bare["lock"]).region == "bare");
  CHECK(bare.unwound(image).size() >= 7);
}

TEST_CASE("a deleted or replaced program keeps its own names") {
  const TempDir folder;
  fs::copy(subject_path("plain"), folder / "program");
  const Subject subject({folder / "program"});
  fs::remove(folder / "program");
  fs::copy(subject_path("static"), folder / "program");
  CHECK(lock_name(subject) == "shop::queue.lock");
}

TEST_CASE("a debug link is followed only to the right regular file") {
  const TempDir folder;
  split_off_debug(folder, GENERATE(true, false));
  const Subject subject({folder / "program"});
  CHECK(lock_name(subject) == "shop::queue.lock");
  fs::remove(folder / "program.debug");
  fs::copy(subject_path("clang"), folder / "program.debug");
  CHECK(lock_name(subject).empty());
  fs::remove(folder / "program.debug");
  REQUIRE(mkfifo((folder / "program.debug").c_str(), 0600) == 0);
  CHECK(lock_name(subject).empty());
}

TEST_CASE("debug files are looked for by build id in the target's root, and never outside it") {
  const TempDir outside;
  const TempDir root;
  split_off_debug(outside, true);
  const Subject subject({outside / "program", root.path()});
  const std::string id = build_id_of(outside / "program");
  const fs::path inside =
      root / fmt::format("usr/lib/debug/.build-id/{}/{}.debug", id.substr(0, 2), id.substr(2));
  fs::create_directories(inside.parent_path());
  for (const char* escape : {"", "../../../../../../../../.."}) {
    fs::create_symlink(escape + outside / "program.debug", inside);
    CHECK(lock_name(subject).empty());
    fs::remove(inside);
  }
  fs::copy(outside / "program.debug", inside);
  CHECK(lock_name(subject) == "shop::queue.lock");
}

TEST_CASE("only regular files are opened") {
  const Fd root(open("/", O_PATH | O_CLOEXEC));
  CHECK(target::open_regular_in_root(root.get(), subject_path("plain")));
  for (const char* path : {"/dev/null", "/tmp", "/proc/self/status", "/proc/self/exe"}) {
    CAPTURE(path);
    CHECK_FALSE(target::open_regular_in_root(root.get(), path));
  }
}

TEST_CASE("libdw does not open the files that debug information names") {
  const TempDir folder;
  must_run({"g++", "-x", "c", "-g", "-gsplit-dwarf", "-fPIC", "-c",
            source("tests/subjects/plugin.c"), "-o", folder / "plugin.o"});
  must_run({"g++", "-shared", folder / "plugin.o", "-o", folder / "plugin.so"});
  const Fd watch(inotify_init1(IN_NONBLOCK | IN_CLOEXEC));
  REQUIRE(inotify_add_watch(watch.get(), (folder / "plugin.dwo").c_str(), IN_OPEN) >= 0);
  REQUIRE(mkfifo((folder / "common").c_str(), 0600) == 0);
  write_file(folder / "link", folder / "common" + '\0' + "a build id");
  must_run(
      {"objcopy", "--add-section", ".gnu_debugaltlink=" + folder / "link", folder / "plugin.so"});

  const Subject subject;
  subject.send(folder / "plugin.so" + "\n");
  const Address counts = subject["plugin"];
  Image image(subject.process(), {});
  CHECK(image.place_of(counts + 16).name == "plugin_counts+16");
  bool has_lines = false;
  for (Address at = counts; !has_lines && image.in_file(at); at -= 4) {
    const Frame frame = image.frames_at(at).back();
    has_lines = frame.function == "plugin_count" && frame.file.ends_with("plugin.c");
  }
  CHECK(has_lines);
  std::array<char, 256> events{};
  CHECK(read(watch.get(), events.data(), events.size()) < 0);
}

TEST_CASE("a table of section names cannot pose as a link to another file") {
  const TempDir folder;
  std::string bytes = read_file(subject_path("plain")).value();
  const auto opens = [&] {
    write_file(folder / "program", bytes);
    const Fd fd(open((folder / "program").c_str(), O_RDONLY | O_CLOEXEC));
    return target::ElfFile(fd.get()).open_handle() != nullptr;
  };
  CHECK(opens());
  const std::string link(".gnu_debugaltlink\0", 18);
  bytes.replace(bytes.rfind(".shstrtab"), link.size(), link);
  CHECK_FALSE(opens());
}

TEST_CASE("a file that is truncated under us costs names only") {
  const bool parsed_first = GENERATE(false, true);
  const TempDir folder;
  fs::copy(subject_path("plain"), folder / "program");
  Subject subject({folder / "program"});
  Image image(subject.process(), {});
  const auto sample = subject.sample(image);
  if (parsed_first) image.frames_at(subject["compare"]);
  subject.signal(SIGKILL);
  subject.wait();
  REQUIRE(eventually([&] { return truncate((folder / "program").c_str(), 1000) == 0; }));

  CHECK(image.unwind(sample.registers, sample.stack).front().module == "program");
  CHECK(image.place_of(subject["lock"]).name.empty());
  if (!parsed_first) CHECK(contains(notes_of(image), "program is truncated or malformed"));
}

TEST_CASE("damage to any table is survived") {
  const std::string path = subject_path(GENERATE("plain", "clang"));
  const Subject subject({path});
  const Address bias =
      subject["compare"] - Image(subject.process(), {}).frames_at(subject["compare"])[0].offset;
  const Address code = subject["compare"] - bias;
  const Address queue = subject["queue"] - bias;
  const std::string original = read_file(path).value();
  target::Binary intact(target::open_regular(AT_FDCWD, path));
  const std::string tables =
      ".symtab .eh_frame_hdr .eh_frame .debug_frame .debug_info .debug_abbrev";

  const TempDir folder;
  std::mt19937 random(1);
  int still_named = 0;
  for (const auto& section : intact.elf().sections()) {
    const bool headers = section.sh_type == SHT_NULL;
    if (!headers && !contains(tables, section.name)) continue;
    const size_t size = headers ? intact.elf().sections().size() * 64 : section.sh_size;
    const size_t start = headers ? original.size() - size : section.sh_offset;
    for (int round = 0; round < 4; ++round) {
      std::string bytes = original;
      for (int i = 0; i < 8; ++i) bytes[start + random() % size] = static_cast<char>(random());
      write_file(folder / "damaged", bytes);
      target::Binary binary(target::open_regular(AT_FDCWD, folder / "damaged"));
      binary.functions().start_of(code);
      target::frame_rules_at(binary.eh_frame().table(), code);
      target::frame_rules_at(binary.debug_info().frame_table(), code);
      binary.debug_info().frames_at(code + 16);
      binary.debug_info().member_path(queue, 200);
      still_named += binary.symbols().at(code).has_value();
    }
  }
  CHECK(still_named > 0);
}

TEST_CASE("generated code is named from the perf map that the process sees") {
  const TempDir root;
  const TempDir outside;
  fs::create_directory(root / "tmp");
  const std::string map = root / "tmp/perf-1.map";
  const Subject subject({subject_path("plain"), root.path()});
  const Address code = subject["generated"];
  const std::string first = fmt::format("{:x} 40 long java.util.Random.next(int)\n", code);
  const auto fresh_name = [&] { return Image(subject.process(), {}).frames_at(code)[0].function; };

  write_file(outside / "map", first);
  fs::create_symlink(outside / "map", map);
  CHECK(fresh_name().empty());
  fs::remove(map);
  REQUIRE(mkfifo(map.c_str(), 0600) == 0);
  CHECK(fresh_name().empty());
  fs::remove(map);

  Image image(subject.process(), {});
  const auto becomes = [&](Address address, const std::string& name) {
    return eventually([&] { return image.frames_at(address)[0].function == name; });
  };
  CHECK(image.frames_at(code) == Stack{{.offset = code}});
  CHECK(contains(notes_of(image), fmt::format("jcmd {} Compiler.perfmap", subject.process())));
  write_file(map, first);
  CHECK(becomes(code + 8, "java.util.Random.next"));
  CHECK(image.frames_at(code)[0].library);
  CHECK(image.function_start(code + 8) == code);
  write_file(map, first + fmt::format("{:x} 40 void Shop.sell()\n", code + 32));
  CHECK(becomes(code + 40, "Shop.sell"));
  CHECK_FALSE(image.frames_at(code + 40)[0].library);
  CHECK(image.frames_at(code)[0].function.empty());
  write_file(map, fmt::format("{:x} 10 anew\n", code));
  CHECK(becomes(code, "anew"));
  CHECK(image.frames_at(code + 40)[0].function.empty());
}
