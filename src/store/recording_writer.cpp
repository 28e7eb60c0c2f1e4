#include <fmt/format.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "conclevel/base/error.h"
#include "conclevel/store/recording.h"
#include "src/store/framing.h"
#include "src/store/payload.h"

namespace conclevel {
namespace {

Error recording_write_error() {
  if (errno == EINTR) {
    return Error{"cannot write the recording: its reader has stopped reading; record to a file"};
  }
  return Error{
      fmt::format("cannot write the recording: {}; free some space, or record to another file",
                  std::strerror(errno))};
}

}  // namespace

struct RecordingWriter::Impl {
  Fd file;
  store::Compressor compressor;

  std::string record_of(store::RecordKind kind, const auto& object) {
    try {
      return store::frame_record(kind, compressor.compress(store::pack(object)));
    } catch (const Error& error) {
      file.reset();  // so that it reads as cut short
      throw Error(fmt::format("cannot record a snapshot with {}; trace fewer processes at once",
                              error.what()));
    }
  }

  void write(std::string_view bytes) {
    if (!file) throw Error("cannot write the recording: it has been closed");
    if (write_all(file.get(), bytes)) return;
    // Part of a record may be in the file, and nothing after that could be read.
    const Fd closing = std::move(file);
    throw recording_write_error();
  }
};

RecordingWriter::RecordingWriter(Fd file, const TraceInfo& info)
    : impl_(new Impl{std::move(file)}) {
  impl_->write(store::file_header() + impl_->record_of(store::RecordKind::info, info));
}

RecordingWriter::~RecordingWriter() {
  // If this fails, the file reads as cut short, which is all that could be said.
  if (impl_->file) write_all(impl_->file.get(), store::frame_record(store::RecordKind::end, {}));
}

void RecordingWriter::append(const Snapshot& snapshot) {
  impl_->write(impl_->record_of(store::RecordKind::snapshot, snapshot));
}

void RecordingWriter::mark_refresh() {
  impl_->write(store::frame_record(store::RecordKind::refresh, {}));
}

void RecordingWriter::finish() {
  if (!impl_->file) return;
  impl_->write(store::frame_record(store::RecordKind::end, {}));
  // Network file systems report a full disk only now.
  if (close(impl_->file.release()) != 0 && errno != EINTR) throw recording_write_error();
}

}  // namespace conclevel
