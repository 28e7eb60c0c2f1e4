#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <span>

#include "conclevel/model/frame_layout.h"
#include "conclevel/model/generated_code.h"
#include "conclevel/model/memory.h"

namespace conclevel {

// Where a shared mapping's byte lives, whatever its address in each process.
struct FileOffset {
  std::uint64_t device = 0;
  std::uint64_t inode = 0;
  std::uint64_t offset = 0;
};

// One program image: a process's memory and files, from one exec to the next. It only reads, trusts
// nothing that it reads, and never throws: what cannot be had costs names, and a note.
// Files are opened early, so code and names outlast the process. Images share what they parse, so
// each must stay on the thread that made it.
class Image {
 public:
  struct Options {
    bool debuginfod = false;
  };
  // Cheap: reads the memory map and opens files, but parses no symbols or debug information.
  Image(Pid pid, Options options);
  ~Image();

  // Reads the memory map again, for libraries loaded since. Keeps the old one if the process is
  // gone. Lookups that miss every mapping do this by themselves, at a limited rate.
  void refresh();
  // Changes whenever a file of code has been mapped or unmapped.
  unsigned generation() const;

  // Reads as much as it can. Code comes from its file, so also once the process is gone.
  size_t read(Address address, std::span<std::uint8_t> into);
  // False after an exit or an exec. read() checks this each time; these two leave it to the caller.
  bool still_running();
  size_t read_unchecked(Address address, std::span<std::uint8_t> into);
  void read_many_unchecked(std::span<MemoryRead> reads);
  // From .eh_frame, which survives stripping; else from symbols, Go's table or a perf map.
  std::optional<Address> function_start(Address address);
  // In a private mapping of a file, or in the vdso: not code that is generated and may change.
  bool in_file(Address address);
  // Set for addresses in MAP_SHARED mappings.
  std::optional<FileOffset> shared_location(Address address);

  // Asked first about code that is in no file. It may be null, and must outlive its use.
  void set_generated_code(GeneratedCode* code);
  // The frames of one instruction: the inlined calls, then their function. Never empty. Cached
  // within bounds, so copy what you mean to keep.
  const Stack& frames_at(Address instruction);
  // The function around an address, by symbols alone, which is cheaper. Empty if there is none.
  std::string function_name(Address address);
  // Asked about code in a file that has no unwind table for it. Its answers are cached.
  using FrameFinder = std::function<std::optional<FrameLayout>(Address ip, bool after_call)>;
  void set_frame_finder(FrameFinder finder);
  // Unwinds from registers and a copy of the stack that begins at the stack pointer. Adds each call
  // to `sites`, if that is given.
  Stack unwind(const Registers& registers, std::span<const std::uint8_t> stack,
               std::vector<CallSite>* sites = nullptr);

  // Names data. A lock's insides are left out: the futex word of a std::mutex `queue.lock` is
  // "queue.lock", and so is any word of a condition variable or a std::atomic. Cached.
  Place place_of(Address address);
  // "pipe", "socket", "eventfd", "epoll", "timerfd" or a path; empty if it is closed.
  std::string descriptor_name(int fd);

  std::vector<LoadedFile> files();
  std::vector<Segment> segments(const LoadedFile& file);
  // By its mangled name, in the file itself. This searches the whole table.
  std::optional<Extent> symbol(const LoadedFile& file, std::string_view name);
  std::optional<Extent> section(const LoadedFile& file, std::string_view name);
  std::string section_bytes(const LoadedFile& file, std::string_view name, size_t most);

  // Whole sentences on what could not be read, each given once.
  std::vector<std::string> take_notes();

 private:
  struct Impl;
  std::unique_ptr<Impl> impl_;
};

}  // namespace conclevel
