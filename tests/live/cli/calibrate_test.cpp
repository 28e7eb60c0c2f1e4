#include <sched.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>

#include "tests/live/tool.h"

namespace conclevel::test {
namespace {

Argv with_state_in(const TempDir& folder) {
  return {"env", "XDG_STATE_HOME=" + folder.path()};
}

Argv on_one_cpu() {
  return {"taskset", "-c", std::to_string(sched_getcpu())};
}

// The tool, beside a stand-in for conclevel-workload that changes what the real one says.
Argv tool_beside(const TempDir& folder, const std::string& script) {
  std::filesystem::copy_file(built("conclevel"), folder / "conclevel");
  write_file(folder / "conclevel-workload", "#!/bin/sh\n" + script + "\nexec \"$REAL\" \"$@\"\n");
  std::filesystem::permissions(folder / "conclevel-workload", std::filesystem::perms::owner_all);
  return {"env", "REAL=" + built("conclevel-workload"), folder / "conclevel"};
}

}  // namespace

TEST_CASE("calibrate saves the invoker's profile, which later reports use or ignore") {
  const TempDir state;
  REQUIRE(chown(state.path().c_str(), kNobody, kNobody) == 0);
  const std::string profile = state / "conclevel/profile.json";
  const auto calibrate = [&](const std::string& cases) {
    return json_of(with_state_in(state) + on_one_cpu() +
                   tool_under_sudo({"calibrate", "--only", cases, "-d", "1.5", "--json"}));
  };
  // Part of a first profile would pass built-in costs off as measured.
  CHECK(calibrate("tls-add:alone").at("profile").is_null());
  CHECK_FALSE(exists(profile));

  const Json summary = calibrate("tls-add:alone,atomic-add:alone,always-wake:alone");
  const Json& cases = summary.at("cases");
  REQUIRE(cases.size() == 3);
  const Json& result = *std::find_if(cases.begin(), cases.end(),
                                     [](const Json& one) { return one["name"] == "always-wake"; });
  CHECK(result.at("observed") == "3");
  CHECK(result.at("calls_per_op") > 0.1);
  CHECK(result.at("calls_per_op") < 10);
  CHECK(summary.at("profile") == profile);
  CHECK(owner_of(profile) == kNobody);
  CHECK(owner_of(state / "conclevel") == kNobody);
  Json saved = Json::parse(contents(profile));
  CHECK(saved.at("costs").at("syscall_ns") == result.at("ns_per_op"));

  const Sleeper target;
  const auto later_report = [&] {
    return json_of(with_state_in(state) + tool_under_sudo({target.id(), "-d", "0.05", "--json"}));
  };
  CHECK(later_report().at("calibrated") == saved.at("costs").at("calibrated"));

  saved["machine"]["cpu_model"] = "another";
  write_file(profile, saved.dump());
  const Json report = later_report();
  CHECK(report.at("calibrated").is_null());
  CHECK(contains(report.at("notes").dump(), profile + " is ignored"));

  write_file(profile, "{");
  CHECK(contains(output_of(with_state_in(state) + tool({"doctor", "--json"})), "damaged"));
}

TEST_CASE("calibrate fails when a counter gets the wrong level, or a workload fails") {
  const TempDir folder;
  const TempDir state;
  const Argv calibrate = with_state_in(state) + tool_beside(folder, R"(
    case $1 in
      always-wake) shift; set -- tls-add "$@" ;;
      cas-add) echo out of order >&2; exit 1 ;;
    esac)") + Argv{"calibrate", "-d", "0.1", "--only"};
  const Outcome wrong = run(calibrate + Argv{"always-wake:alone"});
  CAPTURE(wrong.out, wrong.err);
  CHECK(wrong.status == 1);
  CHECK(contains(wrong.out, "Not so: always-wake:alone"));
  CHECK(contains(wrong.out, "Cost ladder"));
  CHECK(contains(wrong.out, "No profile was saved: a case went wrong"));

  const Outcome broken = run(calibrate + Argv{"cas-add:alone"});
  CHECK(broken.status == 1);
  CHECK(contains(broken.out, "failed: out of order"));

  std::filesystem::remove(folder / "conclevel-workload");
  check_refusal({"env", "PATH=/nonexistent", folder / "conclevel", "calibrate"}, 1, "nor on PATH");
}

TEST_CASE("with one CPU, calibrate says which cases cannot run") {
  const TempDir state;
  const std::string text =
      output_of(with_state_in(state) + on_one_cpu() +
                tool({"calibrate", "--only", "atomic-add:fits,ticket-spin:over"}));
  CAPTURE(text);
  CHECK(contains(lines_of(text).at(1), "not run: needs 2 CPUs"));
  CHECK(contains(lines_of(text).at(2), "not run: needs 2 CPUs"));
  CHECK_FALSE(exists(state / "conclevel/profile.json"));
}

TEST_CASE("an interrupted calibration saves nothing") {
  const TempDir state;
  Child calibrate(with_state_in(state) + tool({"calibrate", "-d", "0.1"}));
  calibrate.await("1 of ");
  calibrate.signal(SIGINT);
  const Outcome outcome = calibrate.wait();
  CHECK(outcome.status == 1);
  CHECK(contains(outcome.err, "interrupted"));
  CHECK_FALSE(exists(state / "conclevel/profile.json"));
}

}  // namespace conclevel::test
