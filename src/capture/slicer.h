#pragma once

#include "src/capture/courtesy.h"
#include "src/capture/look_pace.h"
#include "src/capture/traced_processes.h"
#include "src/capture/windows.h"

namespace conclevel {

// Runs a trace, slice by slice. It is all of a Capture but the choice of Probe and Host, and it
// reaches the machine only through those. capture.h says what each call does.
class Slicer {
 public:
  Slicer(Probe& probe, Host& host, const CaptureOptions& options);

  // What the trace as a whole cannot see.
  const std::vector<std::string>& notes() const { return notes_; }
  Snapshot next(double until, const Capture::Interrupt& interrupt);
  double elapsed() const { return seconds_between(times_.trace_start_ns, times_.start_ns); }
  // Seconds since the trace began.
  double age() const { return seconds_between(times_.trace_start_ns, probe_.now_ns()); }
  bool finished() const { return !open_ended_ && processes_.empty(); }
  void focus(Pid pid);
  void rest();

 private:
  double now() const { return seconds_of(probe_.now_ns()); }
  void start_samples();
  bool look_if_due();
  double next_look();
  void drain();
  void wait_for_slice_end(const Capture::Interrupt& interrupt);
  void take_machine_time(Snapshot& snapshot);
  void keep_samples_in_phase();
  void prepare_next_slice(Snapshot& snapshot);

  Probe& probe_;
  Host& host_;
  bool open_ended_;  // processes may join, so the trace does not end when the present ones have
  TracedProcesses processes_;
  Windows windows_;
  LookPace looks_;
  Courtesy courtesy_;
  std::vector<std::string> notes_;
  double sample_period_ = 0;
  bool out_of_phase_ = false;  // at the last slice's end
  double drained_ = 0;
  SliceTimes times_;
  double own_cpu_ = 0;
  MachineTime machine_;
  unsigned slices_ = 0;
};

}  // namespace conclevel
