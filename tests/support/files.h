#pragma once

#include <string>

namespace conclevel::test {

// A path in the build folder that this test program is in: built("conclevel").
std::string built(const std::string& name);
// A path in the source tree. Tests run from its root.
std::string source(const std::string& name);

void write_file(const std::string& path, const std::string& bytes);

inline bool contains(const std::string& text, const std::string& part) {
  return text.find(part) != std::string::npos;
}

// A folder that any user may enter, removed with its contents.
class TempDir {
 public:
  TempDir();
  TempDir(const TempDir&) = delete;
  ~TempDir();

  const std::string& path() const { return path_; }
  std::string operator/(const std::string& name) const { return path_ + "/" + name; }

 private:
  std::string path_;
};

}  // namespace conclevel::test
