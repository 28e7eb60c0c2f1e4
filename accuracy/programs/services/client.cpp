// The load for every server: clients that each repeat one operation, and time it.
//
//   client http PORT CLIENTS PAUSE PATH
//   client mariadb|postgres FOLDER CLIENTS PAUSE STATEMENT...
//
// PAUSE is the microseconds between a client's operations. In a statement, $client is the client's
// number from 1, and $row is a random number up to 10,000. The statement "think" is 2 ms that the
// application spends elsewhere. Each line of input is answered with the operations so far, and the
// worst latency since the last answer, in seconds. That includes operations still under way.
//
// With --paced as the first argument, a client begins an operation every PAUSE microseconds, and
// its latency counts from when it was due. The answer ends with their 99th percentile, else 0.
#include <mariadb/mysql.h>
#include <netinet/in.h>
#include <postgresql/libpq-fe.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <utility>
#include <vector>

#include "accuracy/programs/percentile.h"

namespace {

using Clock = std::chrono::steady_clock;
using Send = std::function<void(const std::string&)>;

[[noreturn]] void give_up(const std::string& reason) {
  std::fprintf(stderr, "client: %s\n", reason.c_str());
  _exit(1);
}

int connect_to(int port) {
  const int server = socket(AF_INET, SOCK_STREAM, 0);
  const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
  if (connect(server, reinterpret_cast<const sockaddr*>(&address), sizeof address) < 0)
    give_up(std::strerror(errno));
  return server;
}

bool is_whole(const std::string& response) {
  const size_t headers = response.find("\r\n\r\n");
  if (headers == std::string::npos) return false;
  const char* length = strcasestr(response.c_str(), "content-length:");
  if (!length) give_up("a response has no length");
  return response.size() >= headers + 4 + std::atoi(std::strchr(length, ':') + 1);
}

Send http(const std::string& port) {
  return [port = std::stoi(port), server = -1](const std::string& path) mutable {
    if (server < 0) server = connect_to(port);
    const std::string request = "GET " + path + " HTTP/1.1\r\nHost: localhost\r\n\r\n";
    if (send(server, request.data(), request.size(), MSG_NOSIGNAL) < 0)
      give_up(std::strerror(errno));
    std::string response;
    while (!is_whole(response)) {
      char chunk[1024];
      const ssize_t size = read(server, chunk, sizeof chunk);
      if (size <= 0) give_up("the server hung up");
      response.append(chunk, size);
    }
    if (!response.starts_with("HTTP/1.1 200")) give_up(response.substr(0, response.find('\r')));
    if (strcasestr(response.c_str(), "connection: close")) close(std::exchange(server, -1));
  };
}

Send mariadb(const std::string& folder) {
  MYSQL* server = mysql_init(nullptr);
  const std::string path = folder + "/socket";
  if (!mysql_real_connect(server, nullptr, "root", nullptr, "shop", 0, path.c_str(), 0))
    give_up(mysql_error(server));
  return [server](const std::string& statement) {
    if (mysql_query(server, statement.c_str()) != 0) give_up(mysql_error(server));
    mysql_free_result(mysql_store_result(server));
  };
}

Send postgres(const std::string& folder) {
  PGconn* server = PQconnectdb(("user=shop dbname=postgres host=" + folder).c_str());
  if (PQstatus(server) != CONNECTION_OK) give_up(PQerrorMessage(server));
  return [server](const std::string& statement) {
    PGresult* result = PQexec(server, statement.c_str());
    if (PQresultStatus(result) == PGRES_FATAL_ERROR) give_up(PQerrorMessage(server));
    PQclear(result);
  };
}

std::string replaced(std::string text, const std::string& name, int value) {
  for (size_t at = 0; (at = text.find(name)) != std::string::npos;)
    text.replace(at, name.size(), std::to_string(value));
  return text;
}

bool paced = false;

struct Client {
  std::mutex lock;
  long operations = 0;
  std::optional<Clock::time_point> began;
  Clock::duration worst{};
  std::vector<Clock::duration> latencies;  // if paced

  [[noreturn]] void run(unsigned number, const Send& send, int pause,
                        const std::vector<std::string>& steps) {
    auto due = Clock::now();
    for (unsigned seed = number;; due += std::chrono::microseconds(pause)) {
      if (paced) std::this_thread::sleep_until(due);
      std::unique_lock held(lock);
      began = paced ? due : Clock::now();
      held.unlock();
      for (const std::string& step : steps) {
        if (step == "think")
          usleep(2000);
        else
          send(replaced(replaced(step, "$client", number), "$row", 1 + rand_r(&seed) % 10000));
      }
      held.lock();
      worst = std::max(worst, Clock::now() - *began);
      if (paced) latencies.push_back(Clock::now() - *began);
      began.reset();
      ++operations;
      held.unlock();
      if (pause > 0 && !paced) usleep(pause);
    }
  }
};

double seconds(Clock::duration length) {
  return std::chrono::duration<double>(length).count();
}

void answer(std::deque<Client>& clients) {
  long operations = 0;
  Clock::duration worst{};
  std::vector<Clock::duration> latencies;
  for (Client& client : clients) {
    const std::lock_guard held(client.lock);
    operations += client.operations;
    latencies.insert(latencies.end(), client.latencies.begin(), client.latencies.end());
    client.latencies.clear();
    worst = std::max(worst, std::exchange(client.worst, {}));
    if (client.began) worst = std::max(worst, Clock::now() - *client.began);
  }
  dprintf(STDOUT_FILENO, "%ld %f %f\n", operations, seconds(worst), p99_of(std::move(latencies)));
}

}  // namespace

int main(int argc, char** argv) {
  if (argc > 1 && std::strcmp(argv[1], "--paced") == 0) {
    paced = true;
    prctl(PR_SET_TIMERSLACK, 1);
    --argc;
    ++argv;
  }
  if (argc < 6)
    give_up("usage: client [--paced] http|mariadb|postgres ADDRESS CLIENTS PAUSE STEP...");
  const std::string kind = argv[1];
  const auto open = kind == "http" ? http : kind == "mariadb" ? mariadb : postgres;
  const std::vector<std::string> steps(argv + 5, argv + argc);
  std::deque<Client> clients(std::atoi(argv[3]));
  unsigned number = 0;
  for (Client& client : clients)
    std::thread(&Client::run, &client, ++number, open(argv[2]), std::atoi(argv[4]), steps).detach();
  for (int c = 0; (c = std::getchar()) != EOF;)
    if (c == '\n') answer(clients);
  _exit(0);  // the clients still use what destructors would free
}
