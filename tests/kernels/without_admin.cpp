// without-admin COMMAND...: runs it with every capability of root but CAP_SYS_ADMIN.
#include <linux/capability.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cstdio>

int main(int argc, char** argv) {
  if (argc > 1 && prctl(PR_CAPBSET_DROP, CAP_SYS_ADMIN) == 0) execvp(argv[1], argv + 1);
  std::perror("without-admin");
  return 1;
}
