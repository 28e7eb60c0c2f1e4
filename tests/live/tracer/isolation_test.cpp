// Containers, capabilities and programs of another width.
#include "tests/live/tracer/tracing.h"

namespace conclevel::test {
namespace {

Json attach_with(const std::string& capabilities, const Child& target) {
  // The build folder may be closed to other users.
  const TempDir folder;
  output_of({"install", "-m", "755", built("conclevel"), folder / "conclevel"});
  return json_of({"setpriv", "--reuid=65534", "--regid=65534", "--clear-groups",
                  "--inh-caps=" + capabilities, "--ambient-caps=" + capabilities,
                  folder / "conclevel", target.id(), "-d", "1", "--json"});
}

}  // namespace

TEST_CASE("a target in other PID, mount and user namespaces is named from its own files") {
  // Root in a user namespace may be unable to enter the build folder.
  const TempDir staging;
  output_of({"install", "-m", "755", built("conclevel-workload"), staging / "workload"});
  const TempDir folder;
  const Subject container(
      Argv{"unshare", "--user", "--map-root-user", "--pid", "--fork", "--mount-proc",
           "--kill-child"} +
      shell(
          R"(mount -t tmpfs none "$1" && cp "$2" "$1/app" && exec "$1/app" deadlock --seconds 300 --ready)",
          {folder.path(), staging / "workload"}));
  REQUIRE(!exists(folder / "app"));
  // A cycle shows that the owners' ids were translated from the container's numbering.
  const Verdict verdict(attach(child_of(container.id()), {"-d", "0.5"}));
  CHECK(verdict.outcome() == "deadlock");
  CHECK(contains(verdict.report["summary"], "savings_lock"));
}

TEST_CASE("the tool works inside a PID namespace") {
  const TempDir folder;
  const Verdict verdict(
      json_of(Argv{"unshare", "--pid", "--fork", "--mount-proc", "--kill-child"} +
              shell(R"(
    "$2" blocked-holder --threads 2 --seconds 300 --ready 2> "$3/said" & target=$!
    until grep -qs ready "$3/said"; do sleep 0.05; done
    "$1" $target -d 1 --json)",
                    {built("conclevel"), built("conclevel-workload"), folder.path()})));
  CHECK(verdict.outcome() == "5");
  CHECK(verdict.report["pid"] == 2);
}

TEST_CASE("--children gives one report on a family") {
  const Subject family(shell(R"("$1" always-wake --threads 1 --seconds 300 --ready & wait)",
                             {built("conclevel-workload")}));
  const Verdict verdict(attach(family.id(), {"-d", "1", "--children"}));
  CHECK(verdict.outcome() == "3");
  CHECK(verdict.report["pids"].size() == 2);
  CHECK(Verdict(attach(family.id(), {"-d", "0.3"})).outcome() == "idle");
}

TEST_CASE("the listed capabilities do without root, and the report says what a missing one costs") {
  const Subject subject(workload("atomic-add", 1));
  const Verdict full(attach_with("+bpf,+perfmon,+sys_ptrace,+dac_read_search", subject));
  CHECK(full.outcome() == "1");
  CHECK(full.first()["object"]["name"] == "atomic_counter.value");

  const Verdict blind(attach_with("+bpf,+perfmon", subject));
  CHECK(blind.outcome() == "inconclusive");
  CHECK(blind.notes("CAP_SYS_PTRACE"));
}

#if defined(__x86_64__)
TEST_CASE("a 32-bit target is refused clearly") {
  const TempDir folder;
  write_file(folder / "narrow.s", ".globl _start\n_start: movl $29, %eax\nint $0x80\njmp _start\n");
  output_of({"as", "--32", "-o", folder / "narrow.o", folder / "narrow.s"});
  output_of({"ld", "-m", "elf_i386", "-o", folder / "narrow", folder / "narrow.o"});
  const Child narrow({folder / "narrow"});
  REQUIRE(eventually([&] { return contents("/proc/" + narrow.id() + "/comm") == "narrow\n"; }));
  check_refusal(tool({narrow.id()}), 1, "32-bit");
}
#endif

}  // namespace conclevel::test
