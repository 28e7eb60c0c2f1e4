#include <fmt/chrono.h>
#include <fmt/core.h>
#include <sched.h>
#include <unistd.h>

#include <ctime>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/base/error.h"
#include "conclevel/probe/requirements.h"
#include "src/cli/calibration/summary.h"
#include "src/cli/calibration/workload.h"
#include "src/cli/commands.h"
#include "src/cli/console.h"
#include "src/cli/signals.h"
#include "src/cli/user_profile.h"

namespace conclevel {
namespace {

using calibration::Case;
using calibration::Trial;

// The workloads inherit our affinity.
int usable_cpus() {
  std::vector<cpu_set_t> mask(8);  // the kernel supports 8,192 CPUs
  const size_t bytes = mask.size() * sizeof(cpu_set_t);
  if (sched_getaffinity(0, bytes, mask.data()) != 0) throw errno_error("cannot count the CPUs");
  return CPU_COUNT_S(bytes, mask.data());
}

// One for each case; empty for one that cannot run.
std::vector<Trial> run_trials(const std::string& program, const std::vector<Case>& cases,
                              const CalibrateCommand& command) {
  catch_stop_signals();
  ProgressLine progress;
  std::vector<Trial> trials;
  for (const Case& subject : cases) {
    const std::string step =
        fmt::format("{} of {}: {}", trials.size() + 1, cases.size(), subject.label());
    progress.show(static_cast<double>(trials.size()) / cases.size(), step);
    trials.push_back(subject.obstacle.empty() ? calibration::run_trial(program, subject, command)
                                              : Trial{});
    if (stop_requested()) throw Error("calibration was interrupted; the profile is as it was");
    if (!progress.visible()) print_message(step);
  }
  return trials;
}

Report judge(const Trial& trial, const Costs& costs) {
  TraceInfo info = trial.info;
  info.costs = costs;
  Analyzer analyzer(info);
  for (const Snapshot& snapshot : trial.snapshots) analyzer.add(snapshot);
  return analyzer.report();
}

}  // namespace

int execute(const CalibrateCommand& command) {
  const bool emulated = cpu_is_emulated();
  const std::string program = calibration::find_workload_program();
  calibration::Summary summary{.cpus = usable_cpus()};
  const std::vector<Case> cases = calibration::select_cases(calibration::list_workloads(program),
                                                            command, summary.cpus, emulated);
  if (emulated) summary.not_saved = "the costs of an emulated CPU mean nothing";
  if (!command.save) summary.not_saved = "--no-save was given";
  if (summary.not_saved.empty()) prepare_user_profile();

  const std::vector<Trial> trials = run_trials(program, cases, command);
  for (size_t i = 0; i < cases.size(); ++i) {
    summary.results.push_back({cases[i], trials[i].error, trials[i].measurement});
  }
  summary.ladder = calibration::ladder_from(summary.results);

  // The verdicts come last, so that they are the ones that later reports will give.
  Costs costs = load_user_profile().costs;
  const bool complete =
      !costs.calibrated.empty() || calibration::is_complete(summary.ladder, summary.cpus);
  if (!emulated && calibration::apply_ladder(summary.ladder, costs)) {
    costs.calibrated = fmt::format("{:%FT%T}Z", fmt::gmtime(std::time(nullptr)));
  } else if (summary.not_saved.empty()) {
    summary.not_saved = "none of these cases measures a cost";
  }
  for (size_t i = 0; i < cases.size(); ++i) {
    if (!cases[i].obstacle.empty() || !trials[i].error.empty()) continue;
    summary.results[i].report = judge(trials[i], costs);
  }

  int status = summary.failures() == 0 ? kExitDone : kExitFailed;
  if (summary.not_saved.empty() && status != kExitDone) summary.not_saved = "a case went wrong";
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
      status = kExitFailed;
    }
  }
  print_output(command.json ? calibration::summary_json(summary)
                            : calibration::summary_text(summary, style_for(STDOUT_FILENO)));
  return status;
}

}  // namespace conclevel
