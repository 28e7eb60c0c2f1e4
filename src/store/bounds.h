#pragma once

#include <cstddef>

// What readers refuse. docs/recordings.md states these.
namespace conclevel::store {

constexpr size_t kMiB = 1 << 20;

// A slice of 64 busy CPUs and 5000 threads takes about 2 MiB and 400,000 values.
constexpr size_t kMaxPayloadBytes = 32 * kMiB;
constexpr size_t kMaxValues = 2'000'000;
// One byte of a column can stand for a whole row of defaults.
constexpr size_t kMaxDecodedBytes = 128 * kMiB;
// The model needs 8. The MessagePack parser recurses.
constexpr size_t kMaxDepth = 16;
constexpr int kMaxCpus = 65536;
// In one slice. Capture takes a few.
constexpr unsigned kMaxLooks = 65536;
constexpr size_t kMaxProfileBytes = 64 << 10;

}  // namespace conclevel::store
