#pragma once

#include "tests/live/tool.h"

// What the tests of verdicts share.
namespace conclevel::test {

// A program that has said "ready", confined to two CPUs so that "fits" and "over" mean the same
// on any machine.
struct Subject : Child {
  explicit Subject(const Argv& argv, int cpus = 2);
};

Argv workload(const std::string& name, int threads);
Argv program(const std::string& name, const std::string& behaviour);

// The first `count` CPUs that we may use, for taskset. Fails the test if there are too few.
std::string first_cpus(int count);
double cpu_seconds_of(const std::string& pid);
// The only child of a process.
std::string child_of(const std::string& pid);

// A JSON report, whose verdict and findings accompany any failure in the scope.
struct Verdict {
  explicit Verdict(Json json);

  // "0" to "5", or the state.
  std::string outcome() const;
  // The costliest finding; fails the test if there is none.
  const Json& first() const;
  bool notes(const std::string& part) const;

  Json report;
  Catch::ScopedMessage context;
};

Json attach(const std::string& pid, const Argv& options = {"-d", "1"});
// A one-second attach to a Subject.
Json trace(const Argv& argv, int cpus = 2);

// "file.cpp:12" for the line of a source file that carries `// site: NAME`, and for a site.
std::string marked(const std::string& file, const std::string& name);
std::string where(const Json& site);

}  // namespace conclevel::test
