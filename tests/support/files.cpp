#include "tests/support/files.h"

#include <sys/stat.h>

#include <filesystem>
#include <fstream>

#include "conclevel/base/error.h"

namespace conclevel::test {

std::string built(const std::string& name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / name;
}

std::string source(const std::string& name) {
  if (!std::filesystem::exists(name)) {
    throw Error(name + " is missing: run the tests from the root of the source tree");
  }
  return std::filesystem::absolute(name);
}

void write_file(const std::string& path, const std::string& bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw Error("cannot write " + path);
}

TempDir::TempDir() : path_("/tmp/conclevel-test-XXXXXX") {
  if (mkdtemp(path_.data()) == nullptr) throw errno_error("cannot make a temporary folder");
  chmod(path_.c_str(), 0755);
}

TempDir::~TempDir() {
  std::error_code ignored;
  std::filesystem::remove_all(path_, ignored);
}

}  // namespace conclevel::test
