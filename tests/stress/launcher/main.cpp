// Starts the stress tests with address randomisation off. Older ThreadSanitizer runtimes abort on
// kernels with high ASLR entropy, and do so before any code in the tests could prevent it.

#include <sys/personality.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <string>

int main(int, char** argv) {
  // Some containers forbid this; the tests may well start anyway.
  if (personality(ADDR_NO_RANDOMIZE) < 0) std::perror("stress: cannot turn ASLR off");
  const std::string tests = std::filesystem::read_symlink("/proc/self/exe").string() + "-tsan";
  execv(tests.c_str(), argv);
  std::perror(tests.c_str());
  return 1;
}
