// jvm_image PID: prints, in the form that tests/unit/runtime/jvm_image.h reads once it is
// compressed, what the HotSpot reader needs of a JVM whose threads are all asleep.
#include <dirent.h>
#include <sys/syscall.h>

#include <fstream>
#include <iostream>

#include "src/capture/image_target.h"
#include "src/runtime/jvm/jvm_reader.h"

namespace {

using namespace conclevel;

class Recorder final : public runtime::Target {
 public:
  explicit Recorder(Pid pid) : image_(pid, {}), real_(image_) {}

  size_t read(Address address, std::span<std::uint8_t> into) override {
    const size_t size = real_.read(address, into);
    for (size_t i = 0; i < size; ++i) bytes_[address + i] = static_cast<char>(into[i]);
    return size;
  }
  void read_many(std::span<MemoryRead> reads) override {
    for (MemoryRead& one : reads) one.done = read(one.address, one.into) == one.into.size();
  }
  std::optional<Extent> symbol(const LoadedFile& file, std::string_view name) override {
    const auto found = real_.symbol(file, name);
    if (found) std::cout << "symbol " << name << ' ' << found->start << '\n';
    return found;
  }
  std::vector<LoadedFile> files() override { return real_.files(); }
  std::vector<Segment> segments(const LoadedFile&) override { return {}; }
  std::optional<Extent> section(const LoadedFile&, std::string_view) override { return {}; }
  std::string section_bytes(const LoadedFile&, std::string_view, size_t) override { return ""; }
  Stack frames_at(Address instruction) override { return real_.frames_at(instruction); }
  Place place_of(Address address) override { return real_.place_of(address); }

  void print_bytes() const {
    for (auto at = bytes_.begin(); at != bytes_.end();) {
      const Address start = at->first;
      std::string run;
      for (; at != bytes_.end() && at->first == start + run.size(); ++at) run += at->second;
      // The VM's counters include its command line and folders.
      for (const char* folder : {"/tmp", "/root", "/home", "/work/", "/opt/"}) {
        for (size_t i = run.find(folder); i != std::string::npos; i = run.find(folder)) {
          while (i < run.size() && run[i] >= ' ') run[i++] = 'x';
        }
      }
      std::cout << "bytes " << start << ' ' << run.size() << '\n' << run;
    }
  }

 private:
  Image image_;
  ImageTarget real_;
  std::map<Address, char> bytes_;
};

OpenWait wait_of(const std::string& task) {
  std::ifstream in(task + "/syscall");
  long number = -1;
  std::array<Address, 4> arguments{};
  in >> number >> std::hex;
  for (Address& argument : arguments) in >> argument;
  return {.call = number == SYS_futex  ? Call::futex
                  : number == SYS_read ? Call::read
                                       : Call::other,
          .timed = number == SYS_futex && arguments[3] != 0};
}

}  // namespace

int main(int argc, char** argv) {
  const std::string tasks = argc == 2 ? "/proc/" + std::string(argv[1]) + "/task/" : "";
  DIR* folder = opendir(tasks.c_str());
  if (folder == nullptr) {
    std::cerr << "usage: jvm_image PID\n";
    return 2;
  }
  std::vector<runtime::KernelThread> threads;
  while (const dirent* entry = readdir(folder)) {
    const Pid tid = std::atoi(entry->d_name);
    if (tid == 0) continue;
    const OpenWait wait = wait_of(tasks + entry->d_name);
    threads.push_back({.tid = tid, .inner_tid = tid, .wait = wait});
    std::cout << "thread " << tid << ' ' << static_cast<int>(wait.call) << ' ' << wait.timed
              << '\n';
  }
  closedir(folder);

  Recorder target(std::atoi(argv[1]));
  const auto reader = runtime::jvm::open_reader(target);
  const runtime::Look look =
      reader->look(0, threads, [](const runtime::KernelThread&) { return Stack(); });
  for (const std::string& note : look.notes) std::cerr << note << '\n';
  target.print_bytes();
  return look.failed ? 1 : 0;
}
