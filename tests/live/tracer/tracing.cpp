#include "tests/live/tracer/tracing.h"

#include <sched.h>

namespace conclevel::test {
namespace {

std::string base_name(const std::string& path) {
  return path.substr(path.rfind('/') + 1);
}

std::string digest(const Json& report) {
  Json brief = report;
  brief.erase("threads");
  for (Json& finding : brief["findings"]) {
    for (const char* key : {"stacks", "holder_stacks", "waits", "advice"}) finding.erase(key);
  }
  return brief.dump();
}

}  // namespace

std::string first_cpus(int count) {
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (CPU_COUNT(&allowed) < count) FAIL("this test needs " << count << " CPUs");
  std::string list;
  for (int cpu = 0; count > 0; ++cpu) {
    if (CPU_ISSET(cpu, &allowed)) list += std::to_string(cpu) + (--count > 0 ? "," : "");
  }
  return list;
}

double cpu_seconds_of(const std::string& pid) {
  clockid_t clock = 0;
  timespec used{};
  if (clock_getcpuclockid(std::stoi(pid), &clock) != 0 || clock_gettime(clock, &used) != 0) {
    FAIL("process " << pid << " is gone");
  }
  return static_cast<double>(used.tv_sec) + 1e-9 * static_cast<double>(used.tv_nsec);
}

std::string child_of(const std::string& pid) {
  const std::string children = output_of({"pgrep", "-P", pid});
  return children.substr(0, children.find('\n'));
}

Subject::Subject(const Argv& argv, int cpus)
    : Child(Argv{"taskset", "-c", first_cpus(cpus)} + argv) {
  await("ready");
}

Argv workload(const std::string& name, int threads) {
  return {built("conclevel-workload"),
          name,
          "--threads",
          std::to_string(threads),
          "--seconds",
          "300",
          "--ready"};
}

Argv program(const std::string& name, const std::string& behaviour) {
  return {built("tests/programs/" + name), behaviour};
}

Verdict::Verdict(Json json)
    : report(std::move(json)),
      context(Catch::MessageBuilder("INFO", CATCH_INTERNAL_LINEINFO, Catch::ResultWas::Info)
              << digest(report)) {}

std::string Verdict::outcome() const {
  return report["level"].is_null() ? report["state"].get<std::string>() : report["level"].dump();
}

const Json& Verdict::first() const {
  REQUIRE(!report["findings"].empty());
  return report["findings"][0];
}

bool Verdict::notes(const std::string& part) const {
  return contains(report["notes"].dump(), part);
}

Json attach(const std::string& pid, const Argv& options) {
  // The levels hold for CPUs that are there. Where the report itself says that the hypervisor had
  // them, and to trace again, we do as a user would, whether or not its verdict was right.
  constexpr int kMostTraces = 20;
  static int spare_traces = 200;  // for the whole suite, which must end
  for (int traces = 1;; ++traces) {
    Json report = json_of(tool(Argv{pid, "--json"} + options));
    const bool disturbed = contains(report["notes"].dump(), "The hypervisor took");
    if (!disturbed || traces == kMostTraces || --spare_traces < 0) return report;
  }
}

Json trace(const Argv& argv, int cpus) {
  const Subject subject(argv, cpus);
  return attach(subject.id());
}

std::string marked(const std::string& file, const std::string& name) {
  const std::vector<std::string> lines = lines_of(contents(source(file)));
  const auto line = std::ranges::find_if(
      lines, [&](const auto& one) { return one.ends_with("// site: " + name); });
  REQUIRE(line != lines.end());
  return base_name(file) + ":" + std::to_string(line - lines.begin() + 1);
}

std::string where(const Json& site) {
  if (!site.is_object() || site["file"].is_null()) return "nowhere";
  return base_name(site["file"]) + ":" + site["line"].dump();
}

}  // namespace conclevel::test
