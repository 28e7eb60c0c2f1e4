#include "workloads/cli/arguments.h"

#include <fmt/format.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <charconv>

#include "workloads/harness/cpus.h"

namespace conclevel::workloads {
namespace {

template <class Number>
Number parse_number(std::string_view option, std::string_view text, Number low, Number high) {
  Number value{};
  const char* end = text.data() + text.size();
  const auto parsed = std::from_chars(text.data(), end, value);
  if (parsed.ec == std::errc{} && parsed.ptr == end && value >= low && value <= high) return value;
  throw UsageError(fmt::format("{} takes a {}number from {} to {}, not '{}'", option,
                               std::is_integral_v<Number> ? "whole " : "", low, high, text));
}

// CLI11's own range check lets "nan" through, and reads "010" as octal.
template <class Target, class Number>
CLI::Option* add_number(CLI::App& app, const char* option, Target& target, Number low, Number high,
                        const std::string& help) {
  auto store = [=, &target](const std::string& text) {
    target = parse_number(option, text, low, high);
  };
  return app.add_option_function<std::string>(option, store, help)->type_name("N");
}

void parse_threads(std::string_view text, Arguments& arguments) {
  const std::size_t dash = text.find('-', 1);
  arguments.min_threads = parse_number("--threads", text.substr(0, dash), 1, kMaxThreads);
  arguments.max_threads =
      dash == std::string_view::npos
          ? arguments.min_threads
          : parse_number("the end of the --threads range", text.substr(dash + 1),
                         arguments.min_threads, kMaxThreads);
}

std::vector<const Workload*> find_workloads(const std::vector<std::string>& names) {
  if (names.empty()) throw UsageError("name a workload; `conclevel-workload list` shows them");
  std::vector<const Workload*> found;
  for (const std::string& name : names) {
    const auto row = std::find_if(catalogue().begin(), catalogue().end(),
                                  [&](const Workload& workload) { return workload.name == name; });
    if (row == catalogue().end()) {
      throw UsageError(
          fmt::format("there is no workload '{}'; `conclevel-workload list` shows them", name));
    }
    if (std::count(found.begin(), found.end(), &*row) > 0) {
      throw UsageError(fmt::format("'{}' is named twice; name each workload once", name));
    }
    found.push_back(&*row);
  }
  return found;
}

void add_family_options(CLI::App& app, Options& options) {
  using Count = std::uint64_t;
  add_number(app, "--calls", options.calls, Count{1}, Count{1'000'000'000},
             "Calls to make (default: 5, or as many as fit in --seconds)")
      ->group("Async family");
  add_number(app, "--number", options.number, Count{2}, Count{4'000'000'000},
             fmt::format("Number to test for primality (default: {})", options.number))
      ->group("Async family");
  add_number(app, "--columns", options.columns, 16, 65'536,
             fmt::format("Elements in a row, and so in a task (default: {})", options.columns))
      ->group("Matrix family");
  add_number(app, "--connections", options.connections, 1, 1'000'000,
             fmt::format("Simulated connections (default: {})", options.connections))
      ->group("I/O family");
  add_number(app, "--latency-ms", options.latency_ms, 0.0, 60'000.0,
             fmt::format("Delay before a connection answers (default: {})", options.latency_ms))
      ->group("I/O family");
  add_number(app, "--fib", options.fib, 0, 45,
             fmt::format("Fibonacci number to compute for each (default: {})", options.fib))
      ->group("I/O family");
}

}  // namespace

Arguments parse_arguments(int argc, char** argv) {
  Arguments arguments;
  Options& options = arguments.options;
  std::vector<std::string> names;
  std::string threads = std::to_string(std::min(cpu_count(), kMaxThreads));
  bool no_pin = false;

  CLI::App app("Reference programs for each concurrency cost level.", "conclevel-workload");
  app.set_version_flag("--version", "conclevel-workload " CONCLEVEL_VERSION);
  app.add_option("NAME", names, "Workloads to run in turn, or `list` to describe them all")
      ->type_name("");
  app.add_option("--threads", threads, "Threads, or a range of them (default: one per CPU)")
      ->type_name("N|A-B");
  add_number(app, "--seconds", options.seconds, 0.001, 1e7,
             "Length of each run (default: 1, or the async or I/O job once)");
  app.add_flag("--json", arguments.json, "Print one JSON object a line");
  app.add_flag("--ready", options.announce_ready,
               "Print `ready` on standard error when the steady state begins");
  app.add_option("--progress", arguments.progress_path, "Keep the running count in this file")
      ->type_name("FILE");
  app.add_flag("--no-pin", no_pin, "Do not pin threads to CPUs");
  add_family_options(app, options);
  app.footer("Example: conclevel-workload atomic-add mutex-add ticket-spin --threads 1-4");

  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    app.exit(request);
    return {.action = Arguments::Action::kNothing};
  } catch (const CLI::ParseError& error) {
    throw UsageError(fmt::format("{}; see --help", error.what()));
  }

  options.pin = !no_pin;
  parse_threads(threads, arguments);
  if (!names.empty() && names.front() == "list") {
    if (names.size() > 1) throw UsageError("`list` takes no names; leave out one or the other");
    arguments.action = Arguments::Action::kList;
  } else {
    arguments.workloads = find_workloads(names);
  }
  return arguments;
}

}  // namespace conclevel::workloads
