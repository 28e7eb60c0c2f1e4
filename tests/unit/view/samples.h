#pragma once

#include "conclevel/model/report.h"

// Hand-built Reports for the tests of the views and of the terminal interface.
namespace conclevel::test {

// Escape sequences, quotes, a newline, a C1 control, a direction override and invalid UTF-8.
inline const std::string kHostile =
    std::string("a\033[2J\033]0;x\a\"q\"\\\n;\xc2\x9b\xe2\x80") + "\xae\xff\xc3z";

inline Frame site_at(const std::string& function, int line) {
  return {function, "/src/shop/orders.cpp", line, "shop", 0x1200};
}

inline Finding convoy_finding() {
  Finding finding;
  finding.level = 4;
  finding.pattern = Pattern::lock_convoy;
  finding.confidence = Confidence::high;
  finding.seconds = 4.26;
  finding.share = 0.71;
  finding.object = {"queue_lock", 0xffff55d0c0a04040, "shop"};
  finding.sites = {site_at("enqueue", 88), site_at("dequeue", 120)};
  finding.holder_sites = {site_at("enqueue", 97)};
  finding.evidence = {"Nearly every acquisition sleeps, and the same threads wait and wake."};
  finding.advice = "A fair lock forces a switch for each operation. Try an unfair one.";
  finding.reachable_level = 2;
  finding.threads = {101, 102};
  finding.operations_per_second = 48000;
  finding.waits =
      WaitStats{144000, 0.99, 1.0, 12e-6, 80e-6, 3e-3, {0, 0, 900, 21000, 98000, 0, 6000}};
  const Frame wait{"pthread_cond_wait", "", 0, "libc.so.6", 0x88f00, true};
  finding.stacks = {{{wait, site_at("enqueue", 88), site_at("serve", 30)}, 0.75},
                    {{wait, site_at("dequeue", 120)}, 0.25}};
  finding.holder_stacks = {{{site_at("enqueue", 97), site_at("serve", 30)}, 1}};
  return finding;
}

inline Finding sharing_finding() {
  Finding finding;
  finding.level = 2;
  finding.pattern = Pattern::false_sharing;
  finding.seconds = 0.48;
  finding.share = 0.08;
  finding.object = {"stats", 0x55d0c0a05000, "shop"};
  finding.sites = {site_at("count_hit", 41)};
  finding.advice = "Give each counter a cache line of its own.";
  finding.line_map = {{0, 8, "stats.hits", 101, true, site_at("count_hit", 41), 0.6},
                      {8, 8, "stats.misses", 102, false, site_at("count_miss", 45), 0.4}};
  return finding;
}

inline Report idle_report(Pid pid, const std::string& comm) {
  Report report;
  report.version = "0.1.0";
  report.host = "example";
  report.started = 1700000000;
  report.seconds = 3;
  report.pid = pid;
  report.pids = {pid};
  report.comm = comm;
  report.state = State::idle;
  report.summary = "every thread is waiting for work";
  report.time[Use::idle] = 3;
  return report;
}

inline Report convoy_report(Pid pid = 100, const std::string& comm = "shop") {
  Report report = idle_report(pid, comm);
  report.state = State::classified;
  report.level = 4;
  report.impact = 0.79;
  report.confidence = Confidence::high;
  report.summary = "lock convoy on queue_lock";
  report.evidence = {"Synchronisation takes 79% of active time, most of it at level 4."};
  report.active = 6;
  report.cpu = 3.1;
  report.kernel_share = 0.6;
  report.time[Use::level4] = 4.26;
  report.time[Use::level2] = 0.48;
  report.time[Use::work] = 1.26;
  report.time[Use::idle] = 150;
  report.events.futex_waits = {144000.4, true};
  report.events.voluntary_switches = {143000, false};
  report.events.forks = {0, false};
  report.events.exits = {1, false};
  report.findings = {convoy_finding(), sharing_finding()};
  for (Pid tid = 101; tid < 153; ++tid) {
    ThreadRow thread{pid, tid, "pool"};
    if (tid <= 102) {
      thread = {pid, tid, "worker", 4, Use::level4, 1.55, {}, 71500, 12};
      thread.time[Use::level4] = 2.13;
      thread.time[Use::work] = 0.63;
    }
    report.threads.push_back(thread);
  }
  report.longest_stall = Stall{3e-3, 102, report.findings[0].object, site_at("enqueue", 88)};
  report.overhead.share = 0.012;
  return report;
}

// A convoy with all that the analysis of waits adds.
inline Report limited_report(Pid pid = 100, const std::string& comm = "shop") {
  Report report = convoy_report(pid, comm);
  Finding& lock = report.findings[0];
  const Frame copy{"memcpy", "", 0, "libc.so.6", 0x150000, true};
  lock.work_sites = {site_at("price_basket", 61), copy};
  lock.work_stacks = {{{site_at("price_basket", 61), site_at("serve", 30)}, 0.75},
                      {{copy, site_at("log_order", 70), site_at("serve", 30)}, 0.25}};
  lock.busy_share = 0.99;
  lock.hold_seconds = 3.2e-3;
  lock.speedup = Speedup{3.6, 3.1, 4};
  report.bottleneck = Bottleneck{Limit::lock, "Limited by queue_lock.", 0,
                                 {101, 102},  lock.work_sites,          lock.speedup,
                                 Limit::cpu};
  const Frame wait = lock.stacks[0].frames[0];
  const Frame read{"read", "", 0, "libc.so.6", 0xf8000, true};
  report.waiting = {{Role::work, 50, 150, site_at("next_job", 20), {wait, site_at("next_job", 20)}},
                    {Role::lock, 1.42, 4.26, lock.sites[0], lock.stacks[0].frames, lock.object,
                     "it has an owner", 0, 144000},
                    {Role::io,
                     0.5,
                     1.5,
                     site_at("ask_bank", 55),
                     {read, site_at("ask_bank", 55)},
                     {},
                     "",
                     {},
                     300}};
  using Kind = WaitGraph::Kind;
  report.graph = {{{Kind::tasks, "worker", {101, 102}, 2, 0.5},
                   {Kind::lock, "queue_lock", {}, 0, 0.99, true},
                   {Kind::outside, "sockets"}},
                  {{0, 1, 1.42}, {1, 0, 1.42}, {0, 2, 0.5}}};
  report.timeline = {{1, 3}, {{"worker", {report.threads[0].time, report.time}}}};
  report.service = {"shop.service", ""};
  return report;
}

inline Report deadlock_report(Pid pid = 300, const std::string& comm = "bank") {
  Report report = idle_report(pid, comm);
  report.state = State::deadlock;
  report.impact = 1;
  report.summary = "2 threads wait for each other";
  Finding finding;
  finding.level = 5;
  finding.pattern = Pattern::deadlock;
  finding.object = {"accounts"};
  finding.cycle = {{301, "debit", {"accounts"}, 302, site_at("transfer", 12)},
                   {302, "audit", {"ledger"}, 301, site_at("check", 31)}};
  report.findings = {finding};
  return report;
}

// Every part is present, and every string in it is `name`.
inline Report full_report(const std::string& name) {
  Report report = limited_report(100, name);
  const Frame frame{name, name, 7, name};
  const Object object{name, 0x40, name};
  report.host = report.summary = report.version = report.calibrated = name;
  report.evidence = report.notes = {name};
  report.threads[0].name = name;
  report.longest_stall = Stall{1, 101, object, frame};
  report.phases = {{0, 1, State::idle}, {1, 2, State::classified, 4, 0.8, name}};
  report.counters = HardwareCounters{4000, 2000, 1000, 10};
  report.lost.records = 12;
  report.service = {name, name};
  report.bottleneck = Bottleneck{Limit::lock, name, 0, {101}, {frame}, Speedup{2, 1.5, 3}};
  report.waiting = {{Role::unknown, 1, 3, frame, {frame}, object, name}};
  for (WaitGraph::Node& node : report.graph.nodes) node.name = name;
  report.timeline.rows[0].name = name;
  for (Finding& finding : report.findings) {
    finding.object = object;
    finding.sites = finding.holder_sites = finding.blocking_sites = finding.work_sites = {frame};
    finding.evidence = {name};
    finding.advice = name;
    finding.stacks = finding.holder_stacks = finding.work_stacks = {{{frame}, 1}};
    finding.line_map = {{0, 8, name, 101, true, frame, 1}};
    finding.cycle = {{101, name, object, 102, frame}};
  }
  return report;
}

inline Overview overview_of(const std::vector<Report>& reports) {
  Overview overview{"example", 1700000003, 3, 8, 51000, 96000};
  for (const Report& report : reports) {
    overview.processes.push_back({report, {std::nullopt, 0, 2, report.level, report.level}});
  }
  return overview;
}

// Nothing that a terminal would act on, and nothing from kHostile left raw.
inline bool is_plain(const std::string& text) {
  for (const char byte : text) {
    if (byte != '\n' && ((byte & 0xe0) == 0 || byte == '\x7f' || byte == '\xff')) return false;
  }
  return text.find("\xc2\x9b") == std::string::npos && text.find("\x80\xae") == std::string::npos &&
         text.find("\xc3z") == std::string::npos && text.find("\n;") == std::string::npos;
}

}  // namespace conclevel::test
