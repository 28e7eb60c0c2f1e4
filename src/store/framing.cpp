#include "src/store/framing.h"

#include <fmt/format.h>
#include <zlib.h>

#include "conclevel/base/error.h"
#include "src/store/bounds.h"

namespace conclevel::store {
namespace {

// The fastest ordinary level: the tracer's own CPU time counts against its budget.
constexpr int kCompressionLevel = 1;

std::string little_endian(std::uint32_t number) {
  std::string bytes;
  for (int shift = 0; shift < 32; shift += 8) bytes += static_cast<char>(number >> shift);
  return bytes;
}

std::uint32_t number_at(std::string_view bytes, size_t offset) {
  std::uint32_t number = 0;
  for (size_t i = 0; i < 4; ++i) {
    number |= std::uint32_t{static_cast<std::uint8_t>(bytes.at(offset + i))} << (8 * i);
  }
  return number;
}

}  // namespace

std::string file_header(std::uint32_t version) {
  return std::string(kMagic) + little_endian(version);
}

std::uint32_t version_in(std::string_view file_header) {
  return number_at(file_header, kMagic.size());
}

std::string frame_record(RecordKind kind, std::string_view body) {
  std::string record = little_endian(body.size()) + little_endian(record_checksum(kind, body)) +
                       little_endian(static_cast<std::uint32_t>(kind));
  return record.append(body);
}

RecordHeader parse_record_header(std::string_view bytes) {
  return {number_at(bytes, 0), number_at(bytes, 4), static_cast<RecordKind>(number_at(bytes, 8))};
}

std::uint32_t record_checksum(RecordKind kind, std::string_view body) {
  const auto extend = [](uLong sum, std::string_view bytes) {
    // zlib takes a null pointer as a request to start again.
    if (bytes.empty()) return sum;
    return crc32_z(sum, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
  };
  return extend(extend(0, little_endian(static_cast<std::uint32_t>(kind))), body);
}

std::string Compressor::compress(std::string_view payload) {
  if (!context_) throw std::bad_alloc();
  std::string body(ZSTD_compressBound(payload.size()), '\0');
  const size_t size = ZSTD_compressCCtx(context_.get(), body.data(), body.size(), payload.data(),
                                        payload.size(), kCompressionLevel);
  if (ZSTD_isError(size)) throw Error(fmt::format("a zstd error: {}", ZSTD_getErrorName(size)));
  body.resize(size);
  return body;
}

std::string decompress(std::string_view body) {
  const auto size = ZSTD_getFrameContentSize(body.data(), body.size());
  if (size == ZSTD_CONTENTSIZE_ERROR || size == ZSTD_CONTENTSIZE_UNKNOWN) {
    throw Error("no zstd header with a size");
  }
  if (size > kMaxPayloadBytes)
    throw Error(fmt::format("more than {} MiB", kMaxPayloadBytes / kMiB));
  std::string payload(size, '\0');
  if (ZSTD_decompress(payload.data(), payload.size(), body.data(), body.size()) != size) {
    throw Error("data that zstd cannot expand");
  }
  return payload;
}

}  // namespace conclevel::store
