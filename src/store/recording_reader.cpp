#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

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

  std::optional<Record> read_record() {
    ++records;
    fault = "was cut short";
    const std::string bytes = read(store::kRecordHeaderBytes);
    if (bytes.size() < store::kRecordHeaderBytes) return std::nullopt;
    const store::RecordHeader header = store::parse_record_header(bytes);
    if (header.length > ZSTD_compressBound(store::kMaxPayloadBytes)) {
      fault = "is damaged";  // no writer makes such a record
      return std::nullopt;
    }
    std::string body = read(header.length);
    if (body.size() < header.length) return std::nullopt;
    fault = "is damaged";
    if (store::record_checksum(header.kind, body) != header.checksum) return std::nullopt;
    return Record{header.kind, std::move(body)};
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
  while (!impl_->ended) {
    const std::optional<Impl::Record> record = impl_->read_record();
    if (!record) {
      impl_->ended = true;
      impl_->note = fmt::format("The recording {} after {}; anything later is left out.",
                                impl_->fault, counted(impl_->snapshots, "whole snapshot"));
    } else if (record->kind == store::RecordKind::end) {
      impl_->ended = true;
    } else if (record->kind == store::RecordKind::refresh) {
      return RefreshMark{};
    } else if (record->kind == store::RecordKind::snapshot) {
      ++impl_->snapshots;
      Snapshot snapshot = impl_->unpack(*record, store::unpack_snapshot);
      if (impl_->version == 1) store::upgrade_from_version_1(snapshot);
      return snapshot;
    }
    // Later versions may add other kinds.
  }
  return std::nullopt;
}

const std::string& RecordingReader::note() const {
  return impl_->note;
}

}  // namespace conclevel
