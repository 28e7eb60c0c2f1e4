#include "conclevel/target/service.h"

#include "tests/support/catch.h"

namespace conclevel::test {

TEST_CASE("a cgroup's path gives the unit and the container") {
  const std::string id(64, 'a'), inner(64, 'b');
  const std::vector<std::array<std::string, 3>> cases{
      {"/", "", ""},
      {"/system.slice/nginx.service", "nginx.service", ""},
      {"/system.slice/_cpu.service/workers", "cpu.service", ""},
      {"/user.slice/user-1000.slice/user@1000.service/app.slice/a.service", "a.service", ""},
      {"/user.slice/user-1000.slice/session-3.scope", "session-3.scope", ""},
      {"/docker/" + id, "", id},
      {"/../docker-" + id + ".scope", "", id},
      {"/kubepods/burstable/pod0b5c1d2e-aaaa-bbbb-cccc-0123456789ab/" + id, "", id},
      {"/kubepods.slice/kubepods-pod1.slice/cri-containerd-" + id + ".scope", "", id},
      {"/system.slice/containerd.service/kubepods-pod1.slice:cri-containerd:" + id, "", id},
      {"/machine.slice/libpod-" + id + ".scope/container", "", id},
      {"/machine.slice/crio-conmon-" + id + ".scope", "crio-conmon-" + id + ".scope", ""},
      {"/docker/" + id + "/kubelet.slice/cri-containerd-" + inner + ".scope", "", inner},
      {"/lxc.payload.db/system.slice/redis.service", "redis.service", "db"},
      {"/docker/" + id.substr(1), "", ""},
      {"/docker/" + std::string(64, 'g'), "", ""},
  };
  for (const auto& [path, unit, container] : cases) {
    CAPTURE(path);
    const Service service = service_in("0::" + path + "\n");
    CHECK(service.unit == unit);
    CHECK(service.container == container);
  }
}

TEST_CASE("under cgroup v1, the hierarchy that knows most gives the service") {
  const std::string id(64, 'c');
  CHECK(
      service_in("4:pids:/user@1.service\n1:name=systemd:/user@1.service/a.service\n0::/\n").unit ==
      "a.service");
  CHECK(service_in("4:pids:/docker/" + id + "\n0::/system.slice/containerd.service\n").container ==
        id);
  CHECK(service_in("").unit.empty());
}

}  // namespace conclevel::test
