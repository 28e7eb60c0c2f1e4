#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "conclevel/base/error.h"
#include "conclevel/base/units.h"
#include "conclevel/store/recording.h"
#include "src/store/bounds.h"
#include "src/store/framing.h"
#include "src/store/payload.h"

namespace conclevel {
namespace {

// An index checks the records in this much of a file, which takes under a tenth of a second.
constexpr off_t kIndexCheckedBytes = 64 * store::kMiB;
// The longest header of a zstd frame, which states the expanded size.
constexpr size_t kFrameHeaderBytes = 18;

Fd open_recording(const std::string& path) {
  Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  struct stat status {};
  if (file && fstat(file.get(), &status) == 0 && !S_ISDIR(status.st_mode)) return file;
  const int error = file ? EISDIR : errno;
  throw Error(fmt::format("cannot open {}: {}; {}", path, std::strerror(error),
                          error == EACCES ? "only its owner may read a recording, so ask for a copy"
                                          : "name a file that --record has written"));
}

}  // namespace

struct RecordingReader::Impl {
  struct Record {
    store::RecordKind kind;
    std::string body;
  };

  Fd file;
  std::string name;
  TraceInfo info;
  std::string note;
  const char* fault = nullptr;  // why there are no more records
  bool ended = false;
  bool joined = false;
  std::uint32_t version = 0;
  Count records = 0;
  Count snapshots = 0;

  std::string read(size_t size) const {
    std::optional<std::string> bytes = read_all(file.get(), size);
    if (!bytes) throw errno_error("cannot read " + name);
    return std::move(*bytes);
  }

  Error invalid(std::string_view what) const {
    return Error{fmt::format("{} is not a valid recording: record {} has {}; record it again", name,
                             records, what)};
  }

  void check_header() {
    const std::string header = read(store::kFileHeaderBytes);
    if (header.empty()) throw Error(name + " is empty; make a recording with --record FILE");
    if (header.size() < store::kFileHeaderBytes || !header.starts_with(store::kMagic) ||
        store::version_in(header) == 0) {
      throw Error(name + " is not a conclevel recording; make one with --record FILE");
    }
    version = store::version_in(header);
    if (version > store::kRecordingVersion) {
      throw Error(fmt::format(
          "{} is from a newer conclevel (format {}; this one reads {}); upgrade conclevel", name,
          version, store::kRecordingVersion));
    }
  }

  off_t move(off_t offset, int whence) const {
    const off_t reached = lseek(file.get(), offset, whence);
    if (reached < 0) throw errno_error("cannot seek in " + name);
    return reached;
  }

  // When skimming, the body is only its first bytes, and is not checked.
  std::optional<Record> read_record(bool skim = false) {
    ++records;
    fault = "was cut short";
    const std::string bytes = read(store::kRecordHeaderBytes);
    joined = bytes.starts_with(store::kMagic);
    if (joined || bytes.size() < store::kRecordHeaderBytes) return std::nullopt;
    const store::RecordHeader header = store::parse_record_header(bytes);
    if (header.length > ZSTD_compressBound(store::kMaxPayloadBytes)) {
      fault = "is damaged";  // no writer makes such a record
      return std::nullopt;
    }
    if (skim && header.length > kFrameHeaderBytes) {
      Record start{header.kind, read(kFrameHeaderBytes)};
      move(static_cast<off_t>(header.length - kFrameHeaderBytes - 1), SEEK_CUR);
      return read(1).empty() ? std::nullopt : std::optional(start);
    }
    std::string body = read(header.length);
    if (body.size() < header.length) return std::nullopt;
    fault = "is damaged";
    if (store::record_checksum(header.kind, body) != header.checksum) return std::nullopt;
    return Record{header.kind, std::move(body)};
  }

  // The next snapshot or refresh mark. Later versions may add other kinds of record.
  std::optional<Record> read_entry(bool skim) {
    while (!ended) {
      std::optional<Record> record = read_record(skim);
      if (!record || record->kind == store::RecordKind::end) {
        finish(record.has_value());
      } else if (record->kind == store::RecordKind::snapshot ||
                 record->kind == store::RecordKind::refresh) {
        snapshots += record->kind == store::RecordKind::snapshot ? 1 : 0;
        return record;
      }
    }
    return std::nullopt;
  }

  void finish(bool closed) {
    ended = true;
    const std::string rest = closed ? read(store::kMagic.size()) : "";
    joined = joined || rest == store::kMagic;
    if (joined) {
      note =
          "Another recording follows this one in the file, as after cat, and is left out; keep "
          "each in a file of its own.";
    } else if (!closed) {
      note = fmt::format("The recording {} after {}; anything later is left out.", fault,
                         counted(snapshots, "whole snapshot"));
    } else if (!rest.empty()) {
      note = "The file goes on after the end of the recording; the rest is left out.";
    }
  }

  template <class T>
  T unpack(const Record& record, T (*unpacker)(std::string_view)) const {
    try {
      return unpacker(store::decompress(record.body));
    } catch (const Error& error) {
      throw invalid(error.what());
    }
  }
};

RecordingReader::RecordingReader(const std::string& path)
    : RecordingReader(open_recording(path), path) {}

RecordingReader::RecordingReader(Fd file, const std::string& name)
    : impl_(new Impl{std::move(file), name}) {
  impl_->check_header();
  const std::optional<Impl::Record> first = impl_->read_record();
  if (!first)
    throw Error(fmt::format("{} {} at its very start; record it again", name, impl_->fault));
  if (first->kind != store::RecordKind::info) throw impl_->invalid("no description of the trace");
  impl_->info = impl_->unpack(*first, store::unpack_info);
}

RecordingReader::~RecordingReader() = default;

const TraceInfo& RecordingReader::info() const {
  return impl_->info;
}

std::optional<RecordingEntry> RecordingReader::next() {
  const std::optional<Impl::Record> record = impl_->read_entry(false);
  if (!record) return std::nullopt;
  if (record->kind == store::RecordKind::refresh) return RefreshMark{};
  Snapshot snapshot = impl_->unpack(*record, store::unpack_snapshot);
  if (impl_->version == 1) store::upgrade_from_version_1(snapshot);
  return snapshot;
}

std::vector<EntryPlace> RecordingReader::index() {
  std::vector<EntryPlace> places;
  while (true) {
    const off_t offset = impl_->move(0, SEEK_CUR);
    const Count record = impl_->records + 1;
    const auto entry = impl_->read_entry(offset > kIndexCheckedBytes);
    if (!entry) return places;
    const bool mark = entry->kind == store::RecordKind::refresh;
    // A size that zstd cannot tell is a huge number.
    const auto size = mark ? 0 : ZSTD_getFrameContentSize(entry->body.data(), entry->body.size());
    places.push_back({static_cast<std::uint64_t>(offset), record,
                      static_cast<std::uint32_t>(std::min<size_t>(size, store::kMaxPayloadBytes)),
                      mark});
  }
}

void RecordingReader::seek(const EntryPlace& place) {
  impl_->move(static_cast<off_t>(place.offset), SEEK_SET);
  impl_->records = place.record - 1;
  impl_->ended = false;
}

bool RecordingReader::joined() const {
  return impl_->joined;
}

const std::string& RecordingReader::note() const {
  return impl_->note;
}

}  // namespace conclevel
