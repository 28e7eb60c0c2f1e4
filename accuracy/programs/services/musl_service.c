// An HTTP service with a thread for each connection, linked statically with musl. Each path is a
// problem or a fix. /stats says how many requests are queued at a lock or at the pool.
// Usage: musl-service PORT
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <stdatomic.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static sem_t connections;
static atomic_int queued;

__attribute__((noinline)) static void render(int microseconds) {
  uint64_t x = 88172645463325252;
  for (int i = 0; i < microseconds * 500; ++i) {
    x ^= x << 13;
    x ^= x >> 7;
    x ^= x << 17;
    __asm__ volatile("" : "+r"(x));
  }
}

static void call_back_end(void) {
  usleep(2000);
}

static void quote(void) {
  call_back_end();
  render(100);
}

static void quote_locked(void) {
  ++queued;
  pthread_mutex_lock(&cache_lock);
  --queued;
  call_back_end();
  pthread_mutex_unlock(&cache_lock);
  render(100);
}

static void quote_pooled(void) {
  ++queued;
  sem_wait(&connections);
  --queued;
  call_back_end();
  sem_post(&connections);
  render(100);
}

static void page(void) {
  render(1000);
}

static void page_locked(void) {
  ++queued;
  pthread_mutex_lock(&cache_lock);
  --queued;
  render(1000);
  pthread_mutex_unlock(&cache_lock);
}

static const struct {
  const char* request;
  void (*handle)(void);
} routes[] = {
    {"GET /iofree ", quote}, {"GET /iolock ", quote_locked}, {"GET /pool ", quote_pooled},
    {"GET /cpufree ", page}, {"GET /cpulock ", page_locked},
};

static void* serve(void* socket) {
  const int client = (int)(intptr_t)socket;
  for (char request[512] = ""; read(client, request, sizeof request - 1) > 0;) {
    char body[64] = "";
    for (size_t i = 0; i < sizeof routes / sizeof *routes; ++i)
      if (strstr(request, routes[i].request) == request) routes[i].handle();
    if (strstr(request, "GET /stats ") == request)
      snprintf(body, sizeof body, "%d requests queued", atomic_load(&queued));
    char response[128];
    const int size =
        snprintf(response, sizeof response, "HTTP/1.1 200 OK\r\nContent-Length: %zu\r\n\r\n%s",
                 strlen(body), body);
    if (send(client, response, size, MSG_NOSIGNAL) < 0) break;
  }
  close(client);
  return NULL;
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  sem_init(&connections, 0, 2);
  const int listener = socket(AF_INET, SOCK_STREAM, 0);
  const struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons(atoi(argv[1])),
                                      .sin_addr = {htonl(INADDR_LOOPBACK)}};
  if (bind(listener, (const struct sockaddr*)&address, sizeof address) || listen(listener, 128)) {
    perror("listen");
    return 1;
  }
  for (int client = 0; (client = accept(listener, NULL, NULL)) >= 0;) {
    pthread_t thread;
    if (pthread_create(&thread, NULL, serve, (void*)(intptr_t)client) == 0) pthread_detach(thread);
  }
  perror("accept");
  return 1;
}
