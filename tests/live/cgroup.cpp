#include "tests/live/cgroup.h"

#include <sys/stat.h>
#include <unistd.h>

#include "tests/live/tool.h"

namespace conclevel::test {

Cgroup::Cgroup() {
  std::string mount;
  for (const std::string& line : lines_of(contents("/proc/mounts"))) {
    std::string device, folder, type;
    std::istringstream(line) >> device >> folder >> type;
    if (type == "cgroup2") mount = folder;
  }
  INFO("this test needs a writable cgroup2 file system");
  REQUIRE(!mount.empty());
  for (const std::string& line : lines_of(contents("/proc/self/cgroup"))) {
    if (line.starts_with("0::")) path_ = mount + (line == "0::/" ? "" : line.substr(3));
  }
  path_ += "/conclevel-test-XXXXXX";
  REQUIRE(mkdtemp(path_.data()) != nullptr);
}

Cgroup::Cgroup(const Cgroup& parent, const std::string& name) : path_(parent.path() + "/" + name) {
  REQUIRE(mkdir(path_.c_str(), 0755) == 0);
}

Cgroup::~Cgroup() {
  eventually([&] { return rmdir(path_.c_str()) == 0; });
}

void Cgroup::add(const Child& child) const {
  write_file(path_ + "/cgroup.procs", child.id());
}

}  // namespace conclevel::test
