#include "src/trace/families.h"

#include "tests/support/catch.h"

namespace conclevel::test {

TEST_CASE("a process goes by its program's name, and by what an interpreter runs") {
  const ProcessTable table{
      {10, {1, "nginx", {"nginx: master process /usr/sbin/nginx -g daemon on;"}}},
      {11, {1, "gunicorn: maste", {"gunicorn: master [shop:app]"}}},
      {12, {1, "python3", {"/opt/venv/bin/python3.12", "-X", "dev", "-m", "uvicorn", "shop:app"}}},
      {13, {1, "java", {"java", "-Xmx1g", "-cp", "lib/a.jar", "com.shop.Main"}}},
      {14, {1, "java", {"java", "-jar", "/srv/shop.jar"}}},
      {15, {1, "vim", {"vim", "shop.jar"}}},
      {16, {1, "a-very-long-scr", {"/bin/sh", "./a-very-long-script"}}},
      {17, {1, "python3", {"python3", "-c", "pass", "uvicorn"}}},
  };
  const std::map<std::string, std::set<Pid>> expected{{"nginx", {10}},
                                                      {"gunicorn", {11}},
                                                      {"uvicorn", {12}},
                                                      {"com.shop.Main", {13}},
                                                      {"shop.jar", {14}},
                                                      {"java", {13, 14}},
                                                      {"a.jar", {}},
                                                      {"ngin", {}},
                                                      {"a-very-long-script", {16}},
                                                      {"a-very-long-scream", {}}};
  for (const auto& [name, pids] : expected) {
    CAPTURE(name);
    CHECK(processes_named(name, table) == pids);
  }
}

TEST_CASE("processes are one family only if they descend from one of their kind") {
  const ProcessTable table{{1, {0, "init"}},  {10, {1, "web"}}, {11, {10, "web"}},
                           {12, {10, "web"}}, {13, {10, "sh"}}, {14, {13, "web"}},
                           {20, {1, "web"}},  {30, {31, "a"}},  {31, {30, "b"}}};
  CHECK(family_heads({10, 11, 12, 14}, table) == std::set<Pid>{10});
  CHECK(family_heads({10, 11, 20}, table) == std::set<Pid>{10, 20});
  // Workers with a socket each, as under SO_REUSEPORT, of a parent that has none.
  CHECK(family_heads({11, 12}, table) == std::set<Pid>{10});
  CHECK(family_heads({11}, table) == std::set<Pid>{11});
  CHECK(family_heads({30}, table) == std::set<Pid>{30});
}

}  // namespace conclevel::test
