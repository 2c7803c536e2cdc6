// jemalloc_user FUNCTION: fills jemalloc's heap from several threads, and prints its statistics.
#include <unistd.h>

#include <atomic>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <random>
#include <thread>

extern "C" int mallctl(const char *, void *, size_t *, void *, size_t);

struct Order {
  virtual ~Order() = default;
  long items[5] = {};
};

struct Lost {
  virtual ~Lost() = default;
};

struct Session {
  long id[4];
  Order *order;
};

enum { kThreads = 3, kSlots = 20000, kLost = 400 };
static void *volatile slots[kThreads][kSlots];
static Order *volatile orders[kThreads][kSlots];
static std::atomic<int64_t> bytes, done;

static int64_t statistic(const char *name) {
  int64_t value = 0;
  size_t size = sizeof value;
  if (mallctl(name, &value, &size, nullptr, 0)) exit(1);
  return value;
}

static void add_own_bytes() {
  bytes += statistic("thread.allocated") - statistic("thread.deallocated");
}

static void churn(int index) {
  std::mt19937 random(index);
  for (int i = 0; i < kLost; i++) orders[index][0] = reinterpret_cast<Order *>(new Lost);
  for (auto &order : orders[index]) order = new Order;
  for (int i = 0; i < 4 * kSlots; i++) {
    auto &slot = slots[index][random() % kSlots];
    free(slot);
    slot = random() % 4 ? calloc(1, 1 + random() % (random() % 200 ? 300 : 100000)) : nullptr;
  }
  add_own_bytes();
  done++;
  for (;;) pause();
}

__attribute__((noipa)) long first_item(Session *session) { return session->order->items[0]; }

int main(int /*argc*/, char **argv) {
  setvbuf(stdout, nullptr, _IONBF, 0);
  for (int i = 0; i < kThreads; i++) std::thread(churn, i).detach();
  while (done < kThreads) usleep(1000);
  auto *volatile session = new Session();
  delete session;
  add_own_bytes();
  printf("bytes in use: %ld\nobjects: %d Order\nlost: %d Lost\n", bytes.load(), kThreads * kSlots,
         kThreads * kLost);
  if (strcmp(argv[1], "first_item") == 0) return (int)first_item(session);
  abort();
}
