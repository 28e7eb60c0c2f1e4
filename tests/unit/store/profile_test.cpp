#include "conclevel/store/profile.h"

#include <sys/stat.h>

#include "conclevel/base/fd.h"
#include "tests/support/catch.h"
#include "tests/support/files.h"
#include "tests/unit/store/examples.h"

namespace conclevel::test {
namespace {

const Profile kFixture{{"x86_64", "Example CPU", 4},
                       {1.5, 6.25, 48.5, 400, 9000, "2026-01-02T03:04:05Z"}};

std::string fixture_text() {
  return read_file(source("tests/fixtures/profile-v1.json")).value_or("");
}

std::string edited(const std::string& from, const std::string& to) {
  std::string text = fixture_text();
  for (size_t at = 0; (at = text.find(from, at)) != std::string::npos; at += to.size()) {
    text.replace(at, from.size(), to);
  }
  return text;
}

LoadedProfile load_text(const std::string& text, const Machine& machine = kFixture.machine) {
  const TempDir folder;
  write_file(folder / "profile.json", text);
  return load_profile(folder / "profile.json", machine);
}

}  // namespace

TEST_CASE("the profile's format has not changed") {
  CHECK(profile_to_text(kFixture) == fixture_text());
}

TEST_CASE("a profile loads on the machine that made it") {
  const Profile profile{this_machine(), kFixture.costs};
  CHECK(profile.machine.cpus > 0);
  CHECK_FALSE(profile.machine.architecture.empty());
  CHECK(identical(load_text(profile_to_text(profile), this_machine()).costs, profile.costs));
}

TEST_CASE("a profile loads after an editor has saved it") {
  const std::string reordered = R"({"version": 1.0, "comment": ["mine"],
      "machine": {"cpus": 4.0, "cpu_model": "Example CPU", "architecture": "x86_64"},
      "costs": {"syscall_ns": 400, "switch_ns": 9e3, "plain_ns": 1.50, "contended_ns": 48.5,
                "calibrated": "2026-01-02T03:04:05Z", "atomic_ns": 6.25},
      "format": "conclevel-profile"})";
  for (const std::string& text :
       {fixture_text(), "\xef\xbb\xbf" + fixture_text(), edited("\n", "\r\n"), reordered}) {
    const LoadedProfile loaded = load_text(text);
    INFO(loaded.note);
    CHECK(loaded.note.empty());
    CHECK(identical(loaded.costs, kFixture.costs));
  }
}

TEST_CASE("a bad profile is named, with the reason, and ignored") {
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "damaged"},
      {fixture_text().substr(0, 100), "damaged (it has a syntax error at byte"},
      {"[1, 2]", "not a conclevel profile"},
      {edited("conclevel-profile", "other"), "not a conclevel profile"},
      {edited("\"version\": 1", "\"version\": 2"), "newer conclevel"},
      {edited("\"version\": 1", "\"version\": []"), "version"},
      {edited("6.25", "-1"), "atomic_ns"},
      {edited("6.25", "\"fast\""), "atomic_ns"},
      {edited("6.25", "1e999"), "damaged"},
      {edited("plain_ns", "plane_ns"), "no \"plain_ns\""},
      {edited("Example", "Other\\n"), R"(another machine ("Other\n CPU", "x86_64", 4 CPUs))"},
      {edited("\"cpus\": 4", "\"cpus\": 8"), "another machine"},
      {std::string(60000, '['), "nesting deeper"},
      {fixture_text() + std::string(70000, ' '), "larger than 64 KiB"},
  };
  for (const auto& [text, reason] : cases) {
    const LoadedProfile loaded = load_text(text);
    INFO(loaded.note);
    CHECK(contains(loaded.note, "/profile.json is ignored"));
    CHECK(contains(loaded.note, reason));
    CHECK(identical(loaded.costs, Costs{}));
  }
}

TEST_CASE("a missing profile is silent, and a FIFO does not block") {
  const TempDir folder;
  CHECK(load_profile(folder / "absent/profile.json").note.empty());
  REQUIRE(mkfifo((folder / "fifo").c_str(), 0600) == 0);
  CHECK(contains(load_profile(folder / "fifo").note, "not a regular file"));
}

}  // namespace conclevel::test
