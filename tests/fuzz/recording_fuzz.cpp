// Whatever the reader accepts must be safe to analyse and show. Mutations rarely get past a
// checksum, so each input is tried three ways: as a file, as a payload, and as the values of a
// Snapshot.
#include <fuzzer/FuzzedDataProvider.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#include "conclevel/analysis/analyzer.h"
#include "conclevel/base/error.h"
#include "conclevel/export/folded.h"
#include "conclevel/export/html.h"
#include "conclevel/export/json.h"
#include "conclevel/export/pprof.h"
#include "conclevel/export/prometheus.h"
#include "conclevel/store/recording.h"
#include "conclevel/view/batch.h"
#include "conclevel/view/diff.h"
#include "conclevel/view/text.h"
#include "src/store/fields.h"
#include "src/store/framing.h"
#include "src/store/payload.h"

namespace {

using namespace conclevel;
using store::RecordKind;

// Makes valid values, mostly from small sets so that threads and objects meet, sometimes extreme.
class Inventor {
 public:
  explicit Inventor(FuzzedDataProvider& input) : input_(input) {}

  template <class T>
  void invent(T& value, store::Range range = {}) {
    if constexpr (store::Described<T>) {
      store::for_each_field<T>([&](auto& field) { invent(value.*field.member, field.range); });
      if constexpr (requires { value.stack; }) value.stack %= 3;
      if constexpr (requires { value.stacks; }) value.stacks.resize(2);
      if constexpr (std::is_same_v<T, ProcessSlice>) complete(value);
    } else if constexpr (std::is_same_v<T, bool>) {
      value = input_.ConsumeBool();
    } else if constexpr (std::is_enum_v<T>) {
      // The last is from a later version.
      value = static_cast<T>(below(static_cast<size_t>(T::count) + 1));
    } else if constexpr (std::is_floating_point_v<T>) {
      value = std::max(range.least, input_.PickValueInArray(
                                        {0.0, 1.0, 0.25, 1e-3, 1e-6, 1e-100, 100.0, range.most}));
    } else if constexpr (std::is_integral_v<T>) {
      value = static_cast<T>(input_.PickValueInArray<std::uint64_t>(
          {0, 1, 2, 3, 8, 64, 1000, 1000000, 0x7fffffff, 0x80000000, ~0ULL >> 1, ~0ULL}));
    } else if constexpr (std::is_same_v<T, std::string>) {
      // Some are names that the runtimes know.
      value = input_.ConsumeBool()
                  ? input_.ConsumeBytesAsString(below(4))
                  : input_.PickValueInArray<const char*>(
                        {"glibc", "musl", "go", "jvm", "cpython", "rust", "openmp", "postgres",
                         "pthread_mutex_lock", "pthread_join", "sync.(*Mutex).Lock", "main_arena"});
    } else if constexpr (requires { value.emplace(); }) {
      if (input_.ConsumeBool()) invent(value.emplace());
    } else {
      if constexpr (requires { value.resize(0); }) value.resize(below(4));
      for (auto& item : value) invent(item);
      if constexpr (std::is_same_v<T, std::vector<Sample>>) multiply(value);
    }
  }

 private:
  size_t below(size_t end) { return input_.ConsumeIntegralInRange<size_t>(0, end - 1); }

  // What the reader checks across fields.
  static void complete(ProcessSlice& process) {
    process.cpus &= 0xffff;
    process.looks &= 0xffff;
    if (process.looks == 0) process.task_samples.clear();
    for (TaskSample& sample : process.task_samples) sample.look %= process.looks;
  }

  // Detectors want ample evidence.
  void multiply(std::vector<Sample>& samples) {
    const size_t more = samples.size() * below(100);
    for (size_t i = 0; i < more; ++i) samples.push_back(samples[i]);
  }

  FuzzedDataProvider& input_;
};

std::string sealed(RecordKind kind, std::string_view payload) {
  static store::Compressor compressor;
  return store::frame_record(kind, compressor.compress(payload));
}

std::string recording_of(const TraceInfo& info, std::string_view payload,
                         unsigned version = store::kRecordingVersion) {
  return store::file_header(version) + sealed(RecordKind::info, store::pack(info)) +
         sealed(RecordKind::snapshot, payload);
}

void show(const Report& report, const Overview& overview) {
  to_text(report, {});
  to_json(report);
  to_folded(report);
  to_prometheus(report);
  to_pprof(report);
  to_holders_pprof(report);
  to_html(report);
  diff_text({report, report}, {});
  diff_html({report, report});
  to_batch(overview, {});
  to_json_lines(overview);
  to_prometheus(overview);
}

// False if the reader refuses it.
bool replay(std::string_view bytes) {
  Fd file(memfd_create("recording", MFD_CLOEXEC));
  if (!write_all(file.get(), bytes) || lseek(file.get(), 0, SEEK_SET) != 0) std::abort();
  TraceInfo info;
  std::vector<Snapshot> snapshots;
  try {
    RecordingReader reader(std::move(file), "input");
    info = reader.info();
    while (const auto entry = reader.next()) {
      if (const auto* snapshot = std::get_if<Snapshot>(&*entry)) snapshots.push_back(*snapshot);
    }
  } catch (const Error&) {
    return false;
  }
  Analyzer analyzer(info);
  Monitor monitor(info);
  for (const Snapshot& snapshot : snapshots) {
    analyzer.add(snapshot);
    monitor.add(snapshot);
  }
  show(analyzer.report(), monitor.refresh());
  return true;
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  replay(bytes);
  replay(recording_of({}, bytes));

  FuzzedDataProvider input(data, size);
  Inventor inventor(input);
  TraceInfo info;
  inventor.invent(info);
  info.cpus &= 0xffff;
  Snapshot snapshot;
  inventor.invent(snapshot);
  const std::string payload = store::pack(snapshot);
  // The first reading replaces enumerators that it does not know. After that nothing may change.
  const std::string known = store::pack(store::unpack_snapshot(payload));
  if (store::pack(store::unpack_snapshot(known)) != known) std::abort();
  const unsigned version = 1 + size % store::kRecordingVersion;
  inventor.invent(snapshot);
  if (!replay(recording_of(info, payload, version) +
              sealed(RecordKind::snapshot, store::pack(snapshot)))) {
    std::abort();
  }
  return 0;
}
