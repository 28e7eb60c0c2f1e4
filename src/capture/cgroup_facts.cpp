#include "src/capture/cgroup_facts.h"

#include <algorithm>
#include <utility>

namespace conclevel {
namespace {

constexpr int kSlicesPerQuotaCheck = 40;
// A new process may still be moved to its unit, and an old one hardly ever is.
constexpr double kNewProcess = 1;
constexpr int kSlicesPerServiceCheck = 256;

}  // namespace

void CgroupFacts::add_to(ProcessSlice& slice, Host& host, bool busy, double age) {
  if (!slice.exited && --slices_to_service_check_ <= 0) {
    service_ = host.service_of(slice.pid);
    slices_to_service_check_ = age < kNewProcess ? 1 : kSlicesPerServiceCheck;
  }
  slice.service = service_;
  if (quota_) {
    const double before =
        std::exchange(throttled_, host.throttled_seconds(*quota_).value_or(throttled_));
    slice.quota = Quota{quota_->cgroup, quota_->cpus, std::max(0.0, throttled_ - before)};
  }
  if (!busy || slice.exited || --slices_to_quota_check_ > 0) return;
  slices_to_quota_check_ = kSlicesPerQuotaCheck;
  quota_ = host.cpu_quota_of(slice.pid);
  if (quota_) throttled_ = host.throttled_seconds(*quota_).value_or(0);
}

}  // namespace conclevel
