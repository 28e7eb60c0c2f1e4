// What new data does to a Session. What keys do to it is in keys.cpp.
#include "src/tui/session.h"

#include <algorithm>

#include "src/tui/cursor.h"
#include "src/tui/rows.h"

namespace conclevel::tui {
namespace {

// A lock stays the same lock when its pattern changes, or when another of its words is named.
const Finding* find_again(const Finding& old, const std::vector<Finding>& findings) {
  for (const Finding& finding : findings) {
    if (id_of(finding) == id_of(old) && finding.threads == old.threads) return &finding;
  }
  for (const Finding& finding : findings) {
    if (id_of(finding) == id_of(old)) return &finding;
  }
  for (const Finding& finding : findings) {
    if (finding.object.name == old.object.name) return &finding;
  }
  return nullptr;
}

void refresh_open_pages(Session& session, const std::vector<ProcessView>& processes) {
  if (!session.process) return;
  const auto now = std::find_if(processes.begin(), processes.end(), [&](const ProcessView& other) {
    // Live, a process that has exited does not come back: that is its id used again.
    const bool reborn = session.process->exited && !other.exited && !session.replaying();
    return other.report.pid == session.process->report.pid && !reborn;
  });
  session.process_gone = now == processes.end();
  if (session.process_gone) return;
  session.process = *now;
  if (!session.finding) return;
  const Finding* finding = find_again(*session.finding, now->report.findings);
  session.finding_gone = finding == nullptr;
  if (finding != nullptr) session.finding = *finding;
}

}  // namespace

void receive(Session& session, Overview overview) {
  if (session.paused && !session.replaying() && session.overview) {
    session.held = std::move(overview);
    return;
  }
  refresh_open_pages(session, overview.processes);
  session.overview = std::move(overview);
  settle(session);
}

void resize(Session& session, int width, int height) {
  session.style.width = std::max(width, 1);
  session.height = std::max(height, 1);
  settle(session);
}

void play(Session& session) {
  if (session.position + 1 < session.recorded) ++session.position;
  if (session.position + 1 >= session.recorded) session.paused = true;
}

Pid in_focus(const Session& session) {
  if (session.process) return session.process->report.pid;
  const bool alone = session.overview && session.overview->processes.size() == 1;
  return alone ? session.overview->processes.front().report.pid : 0;
}

}  // namespace conclevel::tui
