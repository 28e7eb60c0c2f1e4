// The lists of waits and of threads. Each shows its first rows, and folds more away.
#include <algorithm>
#include <span>

#include "conclevel/base/units.h"
#include "conclevel/view/call_path.h"
#include "conclevel/view/words.h"
#include "src/export/html/parts.h"

namespace conclevel::html {
namespace {

constexpr size_t kWaitsOpen = 6;
constexpr size_t kThreadsOpen = 8;
constexpr size_t kMostRows = 100;

// `whole` is the pattern that rows stand in.
Markup folded_rows(const std::vector<Markup>& rows, size_t open, size_t all, const char* whole) {
  Markup first;
  Markup more;
  for (size_t i = 0; i < rows.size(); ++i) (i < open ? first : more) += rows[i];
  if (first.empty()) return {};
  Markup list = tag(whole, first);
  if (more.empty()) return list;
  const size_t left_out = all - rows.size();
  return list +=
         tag(R"(<details class="more"><summary>{} more</summary>{}{}</details>)", all - open,
             tag(whole, more),
             left_out > 0 ? tag(R"(<p class="hint">The JSON has the last {}.</p>)", left_out)
                          : Markup());
}

Markup stack_list(const Stack& stack) {
  Markup frames;
  for (const Frame& frame : view::without_plumbing(stack)) {
    frames += tag(R"(<li class="{}">{}</li>)", frame.library ? "library" : "own", describe(frame));
  }
  return frames.empty() ? frames : tag(R"(<ol class="stack">{}</ol>)", frames);
}

Markup waiting_row(const Waiting& group, const Report& report, double most, bool linked) {
  const Finding* finding = group.finding ? &report.findings.at(*group.finding) : nullptr;
  const std::string path = view::call_path(group.frames, group.site ? &*group.site : nullptr);
  const std::string object =
      group.object && group.role != Role::work ? view::shorten_names(group.object->name) : "";
  return tag(
      R"(<details class="wait {}"><summary><b class="mean">{}</b><span><span class="chip">{}</span> <b>{}</b> {}<code>{}</code><i class="amount" style="width:{}%"></i></span></summary><p class="hint">{}</p>{}</details>)",
      hue_class(finding, &group), view::mean_words(group.waiters), view::label_of(group.role),
      object,
      group.finding && linked ? tag(R"(<a href="#finding-{0}">finding {0}</a>)", *group.finding + 1)
                              : Markup(),
      path.empty() ? "no stack" : path, percent(group.waiters, most),
      view::join({human_duration(group.seconds) + " of thread time",
                  group.count ? counted(*group.count, "wait") : "", group.reason},
                 "; "),
      stack_list(group.frames));
}

Markup thread_row(const ThreadRow& thread) {
  return tag(
      R"(<tr><td>{}</td><td>{} <small>{}</small></td><td>{}</td><td>{}</td><td><span class="chip {}">{}</span></td></tr>)",
      thread.tid == 0 ? "*" : std::to_string(thread.tid), thread.name,
      thread.level ? fmt::format("L{}", *thread.level) : "",
      thread.time.lost() > 0 ? human_duration(thread.time.lost()) : "0",
      thread.cpu > 0 ? human_duration(thread.cpu) : "0", name_of(thread.main_use),
      view::label_of(thread.main_use));
}

}  // namespace

Markup waiting_table(const Report& report, bool linked) {
  std::vector<const Waiting*> groups;
  double most = 1;
  for (const Waiting& group : report.waiting) {
    groups.push_back(&group);
    if (group.role != Role::work) most = std::max(most, group.waiters);
  }
  // Idle groups come last, but before the waits that hardly happen.
  std::ranges::stable_sort(groups, {}, [](const Waiting* group) {
    return group->waiters < 0.005 ? 2 : group->role == Role::work ? 1 : 0;
  });
  std::vector<Markup> rows;
  for (const Waiting* group : std::span(groups).first(std::min(groups.size(), kMostRows))) {
    rows.push_back(waiting_row(*group, report, most, linked));
  }
  return folded_rows(rows, kWaitsOpen, groups.size(), "{}");
}

Markup threads_table(const Report& report) {
  std::vector<Markup> rows;
  for (const ThreadRow& thread :
       std::span(report.threads).first(std::min(report.threads.size(), kMostRows))) {
    rows.push_back(thread_row(thread));
  }
  return folded_rows(
      rows, kThreadsOpen, report.threads.size(),
      "<table><tr><th>id</th><th>name</th><th>lost</th><th>CPU</th><th>mostly</th></tr>{}</table>");
}

}  // namespace conclevel::html
