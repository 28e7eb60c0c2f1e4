#include "src/target/debug_files.h"

#include <dlfcn.h>
#include <zlib.h>

#include <cstdlib>

namespace conclevel::target {
namespace {

constexpr const char* kDebugFolder = "/usr/lib/debug";

std::string folder_of(const std::string& path) {
  return path.substr(0, path.rfind('/') + 1);
}

std::shared_ptr<Binary> if_build_id(Fd fd, const std::string& build_id) {
  auto binary = Binary::share(std::move(fd));
  return binary && binary->elf().build_id() == build_id ? binary : nullptr;
}

DebugFile by_build_id(const std::string& id, const Process& process) {
  if (id.size() < 4) return {};
  const std::string path =
      kDebugFolder + ("/.build-id/" + id.substr(0, 2) + "/" + id.substr(2) + ".debug");
  return {if_build_id(process.open_in_root(path), id), path};
}

bool has_checksum(const ElfFile& file, std::uint32_t wanted) {
  constexpr std::uint64_t kChunk = 1 << 16;
  if (file.damaged() || file.size() > DebugInfo::kLargest) return false;
  uLong sum = 0;
  for (std::uint64_t at = 0; at < file.size(); at += kChunk) {
    const std::string chunk = file.bytes(at, kChunk);
    sum = crc32(sum, reinterpret_cast<const Bytef*>(chunk.data()), chunk.size());
  }
  return sum == wanted;
}

// libdebuginfod is loaded only on request: it brings in libcurl and some thirty other libraries.
Fd ask_debuginfod(const std::string& build_id, Notes& notes) {
  static void* const library = dlopen("libdebuginfod.so.1", RTLD_NOW);
  const auto entry = [](const char* name) { return library ? dlsym(library, name) : nullptr; };
  const auto begin = reinterpret_cast<void* (*)()>(entry("debuginfod_begin"));
  const auto end = reinterpret_cast<void (*)(void*)>(entry("debuginfod_end"));
  const auto find = reinterpret_cast<int (*)(void*, const char*, int, char**)>(
      entry("debuginfod_find_debuginfo"));
  if (begin == nullptr || end == nullptr || find == nullptr) {
    notes.add("No debug files were fetched: install libdebuginfod (libdebuginfod1 on Debian).");
    return {};
  }
  void* client = begin();
  if (client == nullptr) return {};
  const int fd = find(client, build_id.c_str(), 0, nullptr);  // a length of 0 means hexadecimal
  end(client);
  return fd >= 0 ? Fd(fd) : Fd();
}

}  // namespace

DebugFile find_debug_file(Binary& binary, const std::string& path, const Process& process) {
  const std::string id = binary.elf().build_id();
  if (DebugFile found = by_build_id(id, process); found.binary) return found;

  // A name, padded to four bytes, then a checksum.
  const std::string link = binary.elf().contents(".gnu_debuglink");
  const std::string name = link.substr(0, link.find('\0'));
  if (name.empty() || name.find('/') != std::string::npos) return {};
  const auto checksum = load<std::uint32_t>(link, (name.size() + 4) & ~size_t{3});
  const std::string folder = folder_of(path);
  for (const std::string& place : {folder, folder + ".debug/", kDebugFolder + folder}) {
    auto found = Binary::share(process.open_in_root(place + name));
    if (!found || found.get() == &binary) continue;
    if (id.empty() ? has_checksum(found->elf(), checksum) : found->elf().build_id() == id) {
      return {found, place + name};
    }
  }
  return {};
}

std::shared_ptr<Binary> fetch_debug_file(const std::string& build_id, Notes& notes) {
  const char* servers = std::getenv("DEBUGINFOD_URLS");
  if (servers == nullptr || *servers == '\0') {
    notes.add("No debug files were fetched: name a server in DEBUGINFOD_URLS, which sudo clears.");
    return nullptr;
  }
  return build_id.empty() ? nullptr : if_build_id(ask_debuginfod(build_id, notes), build_id);
}

std::shared_ptr<Binary> find_supplement(const DebugFile& file, const Process& process,
                                        bool debuginfod, Notes& notes) {
  // A path, then a build id.
  const std::string link = file.binary->elf().contents(".gnu_debugaltlink");
  const size_t end = link.find('\0');
  if (end == std::string::npos || end + 1 == link.size()) return nullptr;
  const std::string id = to_hex(link.substr(end + 1, 64));
  const std::string path =
      (link.starts_with('/') ? "" : folder_of(file.path)) + link.substr(0, end);

  auto found = if_build_id(process.open_in_root(path), id);
  if (!found) found = by_build_id(id, process).binary;
  if (!found && debuginfod) found = fetch_debug_file(id, notes);
  // One that named a supplement itself could lead round in a circle.
  return found && found->elf().section(".gnu_debugaltlink") == nullptr ? found : nullptr;
}

}  // namespace conclevel::target
