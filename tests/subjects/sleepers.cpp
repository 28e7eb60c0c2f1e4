// Threads in std::this_thread::sleep_for. Each prints its name and its id.
#include <unistd.h>

#include <atomic>
#include <cstdio>
#include <mutex>
#include <thread>

using namespace std::chrono_literals;

std::mutex held;
std::atomic<bool> ready;

void announce(const char* name) {
  std::printf("%s %d 0\n", name, gettid());
  std::fflush(stdout);
}

int main() {
  held.lock();
  std::thread lock([] {
    announce("retry-lock");
    while (!held.try_lock()) std::this_thread::sleep_for(50ms);
  });
  std::thread word([] {
    announce("retry-word");
    while (!ready) std::this_thread::sleep_for(50ms);
  });
  announce("periodic");
  while (!ready) {
    std::fflush(stdout);
    std::this_thread::sleep_for(50ms);
  }
  lock.join();
  word.join();
}
