#pragma once

#include <zstd.h>

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

// The bytes around payloads. docs/recordings.md has the layout.
namespace conclevel::store {

// As in PNG: the high bit and the line ending show a file that was carried as text.
constexpr std::string_view kMagic =
    "\x89"
    "CLVREC\n";
constexpr std::uint32_t kRecordingVersion = 2;
constexpr size_t kFileHeaderBytes = kMagic.size() + 4;
constexpr size_t kRecordHeaderBytes = 12;

enum class RecordKind : std::uint32_t { info = 1, snapshot, refresh, end };

struct RecordHeader {
  std::uint32_t length = 0;
  std::uint32_t checksum = 0;
  RecordKind kind{};
};

std::string file_header(std::uint32_t version = kRecordingVersion);
std::uint32_t version_in(std::string_view file_header);

// A whole record, whose body is already compressed.
std::string frame_record(RecordKind kind, std::string_view body);
RecordHeader parse_record_header(std::string_view bytes);
std::uint32_t record_checksum(RecordKind kind, std::string_view body);

class Compressor {
 public:
  std::string compress(std::string_view payload);

 private:
  std::unique_ptr<ZSTD_CCtx, size_t (*)(ZSTD_CCtx*)> context_{ZSTD_createCCtx(), ZSTD_freeCCtx};
};

// Throws Error, as payload.h does, before it allocates more than a payload may take.
std::string decompress(std::string_view body);

}  // namespace conclevel::store
