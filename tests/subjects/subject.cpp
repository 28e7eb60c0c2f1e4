// The process that the tests of the target module inspect. It prints lines of "LABEL NUMBER", then
// "ready", and then obeys the lines on its standard input.
//
//   subject [ROOT]    with ROOT, it moves there and into a PID namespace of its own
#include <dlfcn.h>
#include <pthread.h>
#include <sched.h>
#include <sys/auxv.h>
#include <sys/epoll.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <ucontext.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <condition_variable>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <mutex>

#include "conclevel/model/registers.h"

namespace shop {

struct Tagged {};
struct Base : Tagged {
  long id;
};
struct Queue : Base {
  char open;
  std::mutex lock;
  std::condition_variable filled;
  pthread_rwlock_t index;
  std::array<std::atomic<long>, 4> slots;
  struct {
    int hits, misses;
  } cells[3][5];
};
Queue queue;

}  // namespace shop

namespace {

long far_counts[1 << 16];  // most of which lies in the anonymous tail of .bss
conclevel::Registers registers;
char stack_copy[16384];
const char* stack_top;

void show(const char* label, long number) {
  std::printf("%s %ld\n", label, number);
  std::fflush(stdout);
}
void show(const char* label, const void* address) {
  show(label, reinterpret_cast<long>(address));
}

// What the tracer's probes take from a thread.
[[gnu::noinline]] void capture() {
  ucontext_t context{};
  getcontext(&context);
#if defined(__aarch64__)
  std::memcpy(registers.general.data(), context.uc_mcontext.regs, sizeof context.uc_mcontext.regs);
  registers.general[31] = context.uc_mcontext.sp;
  registers.ip = context.uc_mcontext.pc;
#else
  int number = 0;
  for (const int name : {REG_RAX, REG_RDX, REG_RCX, REG_RBX, REG_RSI, REG_RDI, REG_RBP, REG_RSP}) {
    registers.general[number++] = context.uc_mcontext.gregs[name];
  }
  registers.ip = context.uc_mcontext.gregs[REG_RIP];
#endif
  const char* bottom = reinterpret_cast<const char*>(conclevel::stack_pointer(registers));
  const long size = std::min<long>(stack_top - bottom, sizeof stack_copy);
  std::memcpy(stack_copy, bottom, size);
  show("stack-size", size);
}

[[gnu::always_inline]] inline void inlined_step() {
  capture(), show("inlined-line", __LINE__);
}

int compare(const void*, const void*) {
  static std::once_flag once;
  std::call_once(once, [] { inlined_step(), show("lambda-line", __LINE__); });
  show("once", &once);
  return 0;
}

void show_memory() {
  const auto map = [](int protection, int flags) {
    return mmap(nullptr, 8192, protection, flags | MAP_ANONYMOUS, -1, 0);
  };
  using shop::queue;
  show("queue", &queue);
  show("lock", &queue.lock);
  show("filled", &queue.filled);
  show("index", &queue.index);
  show("open", &queue.open);
  show("slot", &queue.slots[3]);
  show("cell", &queue.cells[2][1].misses);
  show("far", &far_counts[60000]);
  show("heap", sbrk(64));
  show("stack", stack_top);
  show("shared", map(PROT_READ, MAP_SHARED));
  show("generated", map(PROT_READ | PROT_EXEC, MAP_PRIVATE));
  show("registers", &registers);
  show("stack-copy", stack_copy);
  show("compare", reinterpret_cast<void*>(compare));
  show("vdso", static_cast<long>(getauxval(AT_SYSINFO_EHDR)));
  show("eventfd", eventfd(0, 0));
  show("epoll", epoll_create1(0));
  show("socket", socket(AF_UNIX, SOCK_STREAM, 0));
}

void contain(const char* root) {
  if (unshare(CLONE_NEWPID | CLONE_NEWNS | (geteuid() == 0 ? 0 : CLONE_NEWUSER)) != 0 ||
      chroot(root) != 0) {
    std::perror("the subject needs root, or user namespaces");
    std::exit(1);
  }
  if (const pid_t child = fork(); child != 0) {
    show("pid", child);
    while (true) pause();
  }
}

void* obey(void*) {
  char line[4096];
  while (std::fgets(line, sizeof line, stdin) != nullptr) {
    line[std::strcspn(line, "\n")] = '\0';
    if (std::strcmp(line, "exec") == 0) execlp("cat", "cat", nullptr);
    if (std::strcmp(line, "leave-main") == 0) {
      pthread_t thread;
      pthread_create(&thread, nullptr, obey, nullptr);
      pthread_exit(nullptr);
    }
    if (std::strcmp(line, "locals") == 0) {
      show("local", line);
      show("allocated", std::malloc(64));
    }
#ifndef STATIC
    static void* plugin = nullptr;
    if (line[0] == '/') show("plugin", dlsym(plugin = dlopen(line, RTLD_NOW), "plugin_counts"));
    if (line[0] == '-') show("unloaded", dlclose(plugin));
    if (line[0] == '+') show("other", dlsym(dlopen(line + 1, RTLD_NOW), "second_counts"));
#endif
  }
  std::exit(0);
}

}  // namespace

int main(int argc, char** argv) {
  stack_top = reinterpret_cast<const char*>(argv);
  // Through the C library, which has no frame pointers. The volatile keeps it from being inlined.
  auto* volatile sort = std::qsort;
  int pair[2] = {};
  sort(pair, 2, sizeof(int), compare), show("main-line", __LINE__);
  show_memory();
  if (argc > 1) {
    contain(argv[1]);
  } else {
    show("pid", getpid());
  }
  show("ready", 1);
  obey(nullptr);
}
