#pragma once

#include "src/target/binary.h"
#include "src/target/process.h"

// Finding separate debug files, in the target's root only. Each is checked against its build id or
// checksum. All return null if there is none.
namespace conclevel::target {

struct DebugFile {
  std::shared_ptr<Binary> binary;
  std::string path;  // in the target's root; empty if it came from a server
};

// By build id, then by debug link. `path` is that of `binary` in the target's root.
DebugFile find_debug_file(Binary& binary, const std::string& path, const Process& process);
// Uses the network, and the servers in DEBUGINFOD_URLS.
std::shared_ptr<Binary> fetch_debug_file(const std::string& build_id, Notes& notes);
// The file that .gnu_debugaltlink names.
std::shared_ptr<Binary> find_supplement(const DebugFile& file, const Process& process,
                                        bool debuginfod, Notes& notes);

}  // namespace conclevel::target
