#pragma once

#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "conclevel/base/fd.h"
#include "conclevel/model/snapshot.h"

// A TraceInfo and its Snapshots, in a file. docs/recordings.md describes the format.
namespace conclevel {

// Each call writes one whole record, so the file can be read whenever the writer is killed. All of
// them throw Error if it cannot be written, as on a full disk.
class RecordingWriter {
 public:
  RecordingWriter(Fd file, const TraceInfo& info);
  // Marks the recording as whole, unless a write has failed. Only finish() reports errors.
  ~RecordingWriter();

  void append(const Snapshot& snapshot);
  // Ends one refresh of `top`.
  void mark_refresh();
  // Marks the recording as whole, and closes it.
  void finish();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

struct RefreshMark {};
using RecordingEntry = std::variant<Snapshot, RefreshMark>;

// Where an entry lies in its file.
struct EntryPlace {
  std::uint64_t offset = 0;
  Count record = 0;  // from 1
  std::uint32_t expanded_bytes = 0;
  bool refresh_mark = false;
};

// Holds one record in memory at a time. What it returns has been validated, so analysis may trust
// it. Throws Error for a file that is unreadable, foreign, too new, invalid or beyond the limits.
class RecordingReader {
 public:
  explicit RecordingReader(const std::string& path);
  // `name` is for messages.
  RecordingReader(Fd file, const std::string& name);
  ~RecordingReader();

  const TraceInfo& info() const;
  // Empty at the end, which is the last whole record if the file was cut short.
  std::optional<RecordingEntry> next();
  // After the end: a sentence if something in the file was left out, else "".
  const std::string& note() const;
  // After the end: whether that is another recording.
  bool joined() const;

  // These two need a regular file. The first goes to the end without expanding anything, and far
  // into a large file without reading the records' bodies, so next() may still find damage there.
  std::vector<EntryPlace> index();
  void seek(const EntryPlace& place);

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace conclevel
