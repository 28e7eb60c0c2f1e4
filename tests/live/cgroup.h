#pragma once

#include <string>

#include "tests/support/child.h"

namespace conclevel::test {

// A cgroup without limits. Its members must have ended before it goes.
class Cgroup {
 public:
  // Below our own.
  Cgroup();
  Cgroup(const Cgroup& parent, const std::string& name);
  Cgroup(const Cgroup&) = delete;
  ~Cgroup();

  const std::string& path() const { return path_; }
  void add(const Child& child) const;

 private:
  std::string path_;
};

}  // namespace conclevel::test
