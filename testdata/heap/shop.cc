// Fills the heap with known numbers of things, loses some, and prints those numbers as JSON. With
// an argument it exits, for a leak checker.
#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <list>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

struct Item {
  virtual ~Item() = default;
  Item *next = nullptr;
};
struct Order : Item {
  long id = 0;
};
struct Quote : Item {
  char book[200] = "hunter2-in-a-block";
};
struct Ticket : Item {};
struct Receipt : Item {
  long lines[9] = {};
};

// Each has the first words of a container's block, but no links that lead back.
struct Lookalike {
  long colour;
  void *parent, *left, *right;
  char rest[300];
};

struct Shop {
  std::map<long, Order *> orders;
  std::unordered_map<long, long> prices;
  std::list<long> queue;
  std::vector<std::string> names;
  std::deque<long> log;
  Ticket *spares;
  Lookalike *lookalikes[50];
};

Shop *shop;
Item *first_link;
char *inside, *freed;
unsigned long tagged;
thread_local Item *tickets;
static pthread_barrier_t ready;

template <typename Type>
__attribute__((noinline)) static Item *make_chain(int length) {
  Item *head = nullptr;
  while (length--) {
    Item *item = new Type;
    item->next = head;
    head = item;
  }
  return head;
}

__attribute__((noinline)) static void wipe_stack() {
  volatile char room[16384];
  for (volatile char &byte : room) byte = 0;
}

static void *serve(void *) {
  tickets = make_chain<Ticket>(700);
  Item *volatile kept = make_chain<Receipt>(300);
  wipe_stack();
  pthread_barrier_wait(&ready);
  while (kept) pause();
  return nullptr;
}

static void *lose(void *) {
  make_chain<Quote>(100);
  Item *ring = make_chain<Quote>(2);
  ring->next->next = ring;
  return nullptr;
}

__attribute__((noinline)) static void fill() {
  shop = new Shop;
  shop->names.reserve(400);
  for (long i = 0; i < 5000; i++) shop->orders[i * 7919 % 5003] = new Order;
  for (long i = 0; i < 600; i++) shop->prices[i] = i;
  for (long i = 0; i < 500; i++) shop->queue.push_back(i);
  for (long i = 0; i < 400; i++) shop->names.emplace_back(40 + i, 'n');
  for (long i = 0; i < 1000; i++) shop->log.push_back(i);
  shop->spares = static_cast<Ticket *>(malloc(30 * sizeof(Ticket)));
  for (int i = 0; i < 30; i++) new (shop->spares + i) Ticket;
  for (Lookalike *&one : shop->lookalikes) one = new Lookalike{0, shop, shop, shop, {}};
  first_link = make_chain<Item>(4);
  inside = static_cast<char *>(calloc(1, 3000)) + 1500;
  tagged = reinterpret_cast<unsigned long>(calloc(1, 4000)) | (getenv("TAG") ? 0xa5UL << 56 : 0);
  void *page = mmap(nullptr, 8192, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  *static_cast<void **>(page) = calloc(1, 5000);
  if (getenv("DONTDUMP")) madvise(page, 8192, MADV_DONTDUMP);
}

int main(int argc, char **) {
  pthread_t thread;
  pthread_barrier_init(&ready, nullptr, 2);
  fill();
  pthread_create(&thread, nullptr, serve, nullptr);
  pthread_barrier_wait(&ready);
  pthread_create(&thread, nullptr, lose, nullptr);
  pthread_join(thread, nullptr);
  printf(
      "{\"orders\": %zu, \"prices\": %zu, \"queue\": %zu, \"names\": %zu, \"links\": [\"%p\", "
      "\"%p\", \"%p\"]}\n",
      shop->orders.size(), shop->prices.size(), shop->queue.size(), shop->names.size(), first_link,
      first_link->next, first_link->next->next);
  fflush(stdout);
  free(freed = static_cast<char *>(malloc(100)));
  wipe_stack();
  if (argc > 1) _exit(0);
  __builtin_trap();
}
