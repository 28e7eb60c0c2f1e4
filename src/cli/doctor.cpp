#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>

#include "conclevel/base/error.h"
#include "conclevel/capture/capture.h"
#include "conclevel/export/json.h"
#include "conclevel/probe/requirements.h"
#include "conclevel/system/console.h"
#include "conclevel/system/subprocess.h"
#include "conclevel/trace/user_profile.h"
#include "conclevel/view/escape.h"
#include "conclevel/view/line.h"
#include "src/cli/commands.h"

namespace conclevel {
namespace {

constexpr double kTrialSeconds = 0.1;

bool all_essentials_met(const std::vector<Requirement>& checks) {
  return std::all_of(checks.begin(), checks.end(),
                     [](const Requirement& check) { return check.met || !check.essential; });
}

// The checks only predict. This loads and attaches everything, as a real trace does.
Requirement trial_trace(bool verbose) {
  Requirement trial{.name = "trial trace"};
  try {
    const Subprocess child({"true"}, {.as_root = true, .helper = true});  // never released
    CaptureOptions options;
    options.pids = {child.pid()};
    options.verbose = verbose;
    Capture capture(options);
    const Snapshot snapshot = capture.next(kTrialSeconds, {[] { return false; }});
    trial.met = std::any_of(snapshot.processes.begin(), snapshot.processes.end(),
                            [&](const ProcessSlice& process) {
                              return process.pid == child.pid() && !process.threads.empty();
                            });
    trial.detail = trial.met ? "the programs loaded, and saw a child of ours"
                             : "the programs loaded, but did not see a child of ours";
    if (!trial.met) trial.remedy = "mount the /proc of this PID namespace";
    if (trial.met && snapshot.sample_period == 0) {
      return {trial.name, false, false, capture.info().notes.back(),
              "allow perf_event_open; on Debian's kernels that takes CAP_SYS_ADMIN"};
    }
  } catch (const Error& error) {
    trial.detail = error.what();
    trial.remedy = "conclevel doctor --verbose shows the kernel's reasons";
  }
  return trial;
}

Requirement real_cpu() {
  if (!cpu_is_emulated()) return {"processor", true, false, "not emulated", ""};
  return {"processor", false, false, "emulated in software, so levels 0 to 2 look alike",
          "use hardware virtualisation (KVM) or a real machine"};
}

Requirement usable_profile() {
  const char* name = "calibration profile";
  const LoadedProfile profile = load_user_profile();
  if (!profile.costs.calibrated.empty()) {
    return {name, true, false,
            fmt::format("{}, of {}", user_profile_path(), profile.costs.calibrated), ""};
  }
  return {name, false, false,
          profile.note.empty() ? "none, so built-in costs are used" : profile.note,
          "run conclevel calibrate"};
}

view::Line check_mark(const Requirement& check, const Style& style) {
  if (check.met) return {style, "ok    ", {view::Hue::level0}};
  if (check.essential) return {style, "FAIL  ", {view::Hue::level5, true}};
  return {style, "note  ", view::kWarning};
}

std::string checks_as_text(const std::vector<Requirement>& checks, const Style& style) {
  view::Lines lines;
  for (const Requirement& check : checks) {
    const std::string text = check.detail.empty() ? check.name : check.name + ": " + check.detail;
    view::append(lines, view::wrap(style, check_mark(check, style), text));
    if (check.met || check.remedy.empty()) continue;
    view::append(lines, view::wrap(style, {style, "      remedy: "}, check.remedy));
  }
  lines.emplace_back(style);
  const bool ready = all_essentials_met(checks);
  lines.emplace_back(
      style, ready ? "conclevel can trace here." : "conclevel cannot trace here yet.", view::kBold);
  return view::print(lines, style);
}

std::string checks_as_json(const std::vector<Requirement>& checks) {
  using Json = nlohmann::ordered_json;
  Json rows = Json::array();
  for (const Requirement& check : checks) {
    rows.push_back({{"name", check.name},
                    {"met", check.met},
                    {"essential", check.essential},
                    {"detail", escape(check.detail)},
                    {"remedy", check.met ? Json() : Json(escape(check.remedy))}});
  }
  const Json whole = {{"schema", kJsonSchema},
                      {"version", CONCLEVEL_VERSION},
                      {"ready", all_essentials_met(checks)},
                      {"checks", rows}};
  return whole.dump(2) + "\n";
}

}  // namespace

int execute(const DoctorCommand& command) {
  std::vector<Requirement> checks = check_requirements();
  if (all_essentials_met(checks)) checks.push_back(trial_trace(command.verbose));
  checks.push_back(real_cpu());
  checks.push_back(usable_profile());
  print_output(command.json ? checks_as_json(checks)
                            : checks_as_text(checks, style_for(STDOUT_FILENO)));
  return all_essentials_met(checks) ? kExitDone : kExitFailed;
}

}  // namespace conclevel
