#pragma once

// The prose of --help. The lists of options come from arguments.cpp.
namespace conclevel {

struct CommandHelp {
  const char* name;
  const char* summary;
  const char* usage;
  const char* examples;
};

constexpr const char* kGeneralHelp =
    R"(Tell what concurrency costs a running process, where, and how to lower it.

Usage: conclevel [attach] PID|NAME   trace a process for 3 s, and report
       conclevel --port PORT         the same; also --unit NAME, --container ID
       conclevel run -- COMMAND...   trace a command from its start to its end
       conclevel top                 rank every process, live
       conclevel report FILE         report on a recording
       conclevel diff BEFORE AFTER   compare two recordings
       conclevel calibrate           measure this machine, and check verdicts
       conclevel doctor              check that this kernel and user can trace

Options:
  -h,--help     show this help; after a command, that command's options
  -V,--version  show the version

Levels:
  0  vanilla             no atomic, no shared cache line
  1  uncontended atomic  atomics on lines that nobody else is using
  2  contended line      a cache line moves between cores
  3  system call         a synchronisation system call per operation
  4  context switch      a sleep and a wake-up per operation
  5  catastrophe         stalls until a time slice, timeout or I/O ends

Examples:
  sudo conclevel gunicorn
  sudo conclevel 1234 -d 10 --record before.rec
  sudo conclevel run --max-level 2 -- ./benchmark --threads 8
  sudo conclevel top

Exit status: 0 done, 1 failed, 2 wrong usage, 3 above --max-level.
)";

constexpr CommandHelp kAttachHelp{
    "attach", "Trace a running process, and report its level.",
    R"(Usage: conclevel [attach] PID|NAME [OPTIONS]
       conclevel [attach] --port PORT|--unit NAME|--container ID [OPTIONS]
       conclevel [attach] --cgroup DIR [OPTIONS]
)",
    R"(A name or a port stands for a parent and its workers, in one report.
Ctrl-C, or the exit of the process, ends the trace early with the report so far.

Examples:
  sudo conclevel 1234 -d 10 --json -o report.json
  sudo conclevel 1234 --children --record before.rec
  sudo conclevel --port 8080
  sudo conclevel --unit redis)"};

constexpr CommandHelp kRunHelp{
    "run", "Trace a command and its children, from exec to exit.",
    "Usage: conclevel run [OPTIONS] -- COMMAND...\n",
    R"(The report goes to standard error. A command's failure is passed on as the exit
status, or as 1 under --max-level. Under sudo the command runs as you.

Examples:
  sudo conclevel run -- ./server --threads 8
  sudo conclevel run --max-level 2 --json -o report.json -- make check)"};

constexpr CommandHelp kTopHelp{"top", "Rank processes by what concurrency costs them.",
                               "Usage: conclevel top [OPTIONS]\n",
                               R"(Press h for the keys, and q to quit.

Examples:
  sudo conclevel top
  sudo conclevel top -b -n 5 -p 1234 --json
  sudo conclevel top -b --record night.rec --when-level 4 > /dev/null
  conclevel top --replay night.rec)"};

constexpr CommandHelp kReportHelp{
    "report", "Report on a recording. It needs no privileges.",
    "Usage: conclevel report FILE [OPTIONS]\n",
    R"(For a recording of top, the default is the process that lost the most time.

Examples:
  conclevel report before.rec
  conclevel report before.rec --format folded | flamegraph.pl > lost.svg
  conclevel report night.rec -p 1234 --json)"};

constexpr CommandHelp kDiffHelp{"diff", "Show what changed between two recordings.",
                                "Usage: conclevel diff BEFORE AFTER [OPTIONS]\n", R"(Examples:
  conclevel diff before.rec after.rec
  conclevel diff before.rec after.rec --throughput 1200,4100)"};

constexpr CommandHelp kCalibrateHelp{
    "calibrate", "Trace the reference workloads, and save this machine's costs.",
    "Usage: conclevel calibrate [OPTIONS]\n",
    R"(A case is named WORKLOAD:alone, WORKLOAD:fits or WORKLOAD:over, after its number
of threads. It exits with 1 if a counter workload gets the wrong level.

Examples:
  sudo conclevel calibrate
  sudo conclevel calibrate --no-save --only ticket,always-wake:alone)"};

constexpr CommandHelp kDoctorHelp{"doctor", "Check that this kernel and this user can trace.",
                                  "Usage: conclevel doctor [OPTIONS]\n",
                                  R"(It exits with 1 if they cannot.

Examples:
  sudo conclevel doctor)"};

}  // namespace conclevel
