// Dies of an uncaught exception, with waiting threads and a heap that no report needs.
#include <map>
#include <mutex>
#include <stdexcept>
#include <string>
#include <thread>
#include <vector>

static std::mutex gate;

static void wait_at_gate(int number) {
  std::string name = "a worker whose name is on the heap, number " + std::to_string(number);
  std::lock_guard<std::mutex> lock(gate);
}

static void reject(const std::map<int, std::string> &orders, const std::vector<long> &ballast) {
  throw std::runtime_error("no room for " + orders.at(2) + std::to_string(ballast.size()));
}

int main() {
  std::vector<long> ballast(8 << 20, 7);
  std::map<int, std::string> orders{{1, "tea"}, {2, "a rather large pot of coffee"}};
  gate.lock();
  for (int i = 0; i < 3; i++) std::thread(wait_at_gate, i).detach();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  reject(orders, ballast);
}
