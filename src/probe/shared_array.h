#pragma once

#include <bpf/libbpf.h>
#include <sys/mman.h>

#include <span>

#include "conclevel/base/error.h"

namespace conclevel {

// A BPF array mapped into our memory, so that reading it takes no system call.
template <typename Element>
class SharedArray {
 public:
  explicit SharedArray(const bpf_map* map)
      : bytes_(size_t{bpf_map__max_entries(map)} * bpf_map__value_size(map)),
        memory_(mmap(nullptr, bytes_, PROT_READ | PROT_WRITE, MAP_SHARED, bpf_map__fd(map), 0)) {
    if (memory_ == MAP_FAILED) throw errno_error("cannot map a BPF array");
  }
  SharedArray(const SharedArray&) = delete;
  ~SharedArray() { munmap(memory_, bytes_); }

  std::span<Element> all() const {
    return {static_cast<Element*>(memory_), bytes_ / sizeof(Element)};
  }

 private:
  size_t bytes_;
  void* memory_;
};

}  // namespace conclevel
