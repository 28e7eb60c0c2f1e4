#include "conclevel/calibrate/calibrate.h"

#include <fmt/chrono.h>
#include <fmt/format.h>
#include <sched.h>

#include <ctime>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/base/error.h"
#include "conclevel/probe/requirements.h"
#include "conclevel/system/console.h"
#include "conclevel/system/signals.h"
#include "conclevel/trace/user_profile.h"
#include "src/calibrate/workload.h"

namespace conclevel::calibration {
namespace {

// The workloads inherit our affinity.
int usable_cpus() {
  std::vector<cpu_set_t> mask(8);  // the kernel supports 8,192 CPUs
  const size_t bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, mask.data()) != 0) throw errno_error("cannot count the CPUs");
  return CPU_COUNT_S(bytes, mask.data());
}

// One for each case; empty for one that cannot run.
std::vector<Trial> run_trials(const std::string& program, const std::vector<Case>& cases,
                              const Options& options) {
  catch_stop_signals();
  ProgressLine progress;
  std::vector<Trial> trials;
  for (const Case& subject : cases) {
    const std::string step =
        fmt::format("{} of {}: {}", trials.size() + 1, cases.size(), subject.label());
    progress.show(static_cast<double>(trials.size()) / cases.size(), step);
    trials.push_back(subject.skip_reason.empty() ? run_trial(program, subject, options) : Trial{});
    if (stop_requested()) throw Error("calibration was interrupted; the profile is as it was");
    if (!progress.visible()) print_message(step);
  }
  return trials;
}

Report report_on_trial(const Trial& trial, const Costs& costs) {
  TraceInfo info = trial.info;
  info.costs = costs;
  Analyzer analyzer(info);
  for (const Snapshot& snapshot : trial.snapshots) analyzer.add(snapshot);
  return analyzer.report();
}

}  // namespace

Summary calibrate(const Options& options) {
  const bool emulated = cpu_is_emulated();
  const std::string program = find_workload_program();
  Summary summary{.cpus = usable_cpus()};
  const std::vector<Case> cases =
      select_cases(list_workloads(program), options, summary.cpus, emulated);
  if (emulated) summary.not_saved = "the costs of an emulated CPU mean nothing";
  if (!options.save) summary.not_saved = "--no-save was given";
  if (summary.not_saved.empty()) prepare_user_profile();

  const std::vector<Trial> trials = run_trials(program, cases, options);
  for (size_t i = 0; i < cases.size(); ++i) {
    summary.results.push_back({cases[i], trials[i].error, trials[i].measurement});
  }
  summary.ladder = level_costs_from(summary.results);

  // The verdicts come last, so that they are the ones that later reports will give.
  Costs costs = load_user_profile().costs;
  const bool complete = !costs.calibrated.empty() || is_complete(summary.ladder, summary.cpus);
  if (!emulated && apply_level_costs(summary.ladder, costs)) {
    costs.calibrated = fmt::format("{:%FT%T}Z", fmt::gmtime(std::time(nullptr)));
  } else if (summary.not_saved.empty()) {
    summary.not_saved = "none of these cases measures a cost";
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!cases[i].skip_reason.empty() || !trials[i].error.empty()) continue;
    summary.results[i].report = report_on_trial(trials[i], costs);
  }

  if (summary.not_saved.empty() && summary.failures() > 0) summary.not_saved = "a case went wrong";
  if (summary.not_saved.empty() && !complete) {
    summary.not_saved = "the first one needs every cost; leave out --only";
  }
  if (summary.not_saved.empty()) {
    try {
      save_user_profile(costs);
      summary.profile = user_profile_path();
    } catch (const Error& error) {
      print_message(error.what());
      summary.not_saved = "it could not be written";
      summary.save_failed = true;
    }
  }
  return summary;
}

}  // namespace conclevel::calibration
