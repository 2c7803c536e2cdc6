// A server that grows: many small objects of a few classes, some of them leaked, then a crash.
#include <cstdio>
#include <cstdlib>
#include <map>
#include <memory>
#include <string>
#include <thread>
#include <vector>
struct Order {
  virtual ~Order() {}
  long id;
  std::string customer;
  double price;
};
struct Quote {
  virtual ~Quote() {}
  long id;
  char book[200];
};
std::vector<std::map<long, std::unique_ptr<Order>>> shards(4);
int main(int, char **argv) {
  long count = atol(argv[1]);
  std::vector<std::thread> threads;
  for (auto &shard : shards)
    threads.emplace_back([&shard, count] {
      for (long i = 0; i < count / 4; i++) {
        auto &order = shard[i] = std::make_unique<Order>();
        order->customer = "customer number " + std::to_string(i * 2654435761);
        if (i % 10 == 0) {
          Quote *volatile lost = new Quote;
          lost->id = i;
        }
        if (i % 7 == 0) shard.erase(i / 2);
      }
    });
  for (auto &thread : threads) thread.join();
  return *(volatile int *)nullptr;
}
