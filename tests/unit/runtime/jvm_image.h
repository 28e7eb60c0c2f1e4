#pragma once

#include <zstd.h>

#include <fstream>
#include <sstream>

#include "conclevel/runtime/reader.h"
#include "tests/unit/runtime/fake_target.h"

namespace conclevel::test {

// The bytes that the reader needed of a real JVM, as tests/tools/jvm_image.cpp saved them. The file
// is compressed by zstd. It has lines "symbol NAME ADDRESS" and "thread TID CALL TIMED", and lines
// "bytes ADDRESS SIZE" that are followed by those bytes.
struct JvmImage {
  explicit JvmImage(const std::string& path) {
    std::ostringstream packed;
    packed << std::ifstream(path).rdbuf();
    std::string text(2 << 20, 0);
    const size_t size =
        ZSTD_decompress(text.data(), text.size(), packed.view().data(), packed.view().size());
    if (size == 0 || ZSTD_isError(size) != 0) throw std::runtime_error("cannot read " + path);
    std::istringstream in(text.substr(0, size));
    FakeTarget::File& library = target.add_file("libjvm.so");
    for (std::string kind; in >> kind;) {
      if (kind == "symbol") {
        std::string name;
        in >> name;
        in >> library.symbols[name].start;
      } else if (kind == "thread") {
        // As if it were in a PID namespace of its own.
        Pid tid = 0;
        int call = 0;
        bool timed = false;
        in >> tid >> call >> timed;
        threads.push_back({.tid = tid + 5'000'000,
                           .inner_tid = tid,
                           .wait = OpenWait{.call = static_cast<Call>(call), .timed = timed}});
      } else {
        Address address = 0;
        size_t length = 0;
        (in >> address >> length).ignore();
        target.map(address, length);
        in.read(reinterpret_cast<char*>(target.memory()[address].data()),
                static_cast<std::streamsize>(length));
      }
    }
  }

  runtime::Look look(runtime::Reader& reader, double now = 0) const {
    return reader.look(now, threads, [](const runtime::KernelThread&) { return Stack(); });
  }

  FakeTarget target;
  std::vector<runtime::KernelThread> threads;
};

}  // namespace conclevel::test
