#include "tests/live/tracer/tracing.h"

#include <sched.h>
#include <unistd.h>

#include "conclevel/base/clock.h"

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

// Seconds that a hypervisor has kept from the two CPUs that subjects run on.
double stolen_seconds() {
  const std::string wanted = "," + first_cpus(2) + ",";
  double ticks = 0;
  for (const std::string& line : lines_of(contents("/proc/stat"))) {
    std::istringstream fields(line);
    std::string name;
    fields >> name;
    if (!name.starts_with("cpu") || !contains(wanted, "," + name.substr(3) + ",")) continue;
    double steal = 0;
    for (int column = 0; column < 8; ++column) fields >> steal;
    ticks += steal;
  }
  return ticks / static_cast<double>(sysconf(_SC_CLK_TCK));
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
  // The levels hold for CPUs that are there. Whether they were is measured here, and the report has
  // no say in it, so a right verdict is as likely to be thrown away as a wrong one. Waking an idle
  // CPU counts as steal too, and tracing again does not cure that: so the share is of both CPUs'
  // whole time, and of several disturbed traces the least disturbed is judged.
  constexpr double kDisturbingShare = 0.15;
  constexpr int kMostTraces = 10;
  static int spare_traces = 100;  // for the whole suite, which must end
  Json calmest;
  double least = 0;
  for (int traces = 1;; ++traces) {
    const double began = monotonic_now();
    const double stolen_before = stolen_seconds();
    Json report = json_of(tool(Argv{pid, "--json"} + options));
    const double share = (stolen_seconds() - stolen_before) / (2 * (monotonic_now() - began));
    if (traces == 1 || share < least) {
      calmest = std::move(report);
      least = share;
    }
    if (least < kDisturbingShare) return calmest;
    if (traces == kMostTraces || --spare_traces < 0) {
      WARN("The hypervisor took " << 100 * least << "% of the CPUs in the calmest of " << traces
                                  << " traces.");
      return calmest;
    }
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
