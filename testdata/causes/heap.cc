// Misuses of the heap, and their near misses. It prints the blocks that a report should name.
#include <malloc.h>
#include <sys/mman.h>
#include <sys/resource.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <new>
#include <string>

#define APART __attribute__((noinline))

struct Peer {
  long id;
  int port;
};

struct Session {
  Peer *first, *second;
  long padding[3];
  Peer *deep;
  const char *name;
  void (*on_close)(Session *);
  int share;
};

struct Order {
  virtual ~Order() = default;
  Order *previous;
  long items[6];
};

struct Invoice {
  virtual ~Invoice() = default;
};

static volatile long sink;
static void *volatile kept[16];
static Peer *volatile wild = reinterpret_cast<Peer *>(0x7654321000);

template <class T>
static T *opaque(T *pointer) {
  asm volatile("" : "+r"(pointer) : : "memory");
  return pointer;
}

static char *take(size_t size) { return opaque(static_cast<char *>(calloc(1, size))); }
static void release(void *block) { free(opaque(block)); }
static void say(const void *block) { printf("%p\n", block); }

// Its deeper members are null, as a destructor may leave them.
static Session *closed(size_t size = sizeof(Session)) {
  auto *session = reinterpret_cast<Session *>(take(size));
  kept[0] = take(24);
  say(session);
  release(session);
  return opaque(session);
}

APART void first_port(Session *session) { sink = session->first->port, kept[1] = session; }
APART void second_port(Session *session) { session->second->port = 1, kept[1] = session; }
APART void deep_port(Session *session) { sink = session->deep->port, kept[1] = session; }
APART void name_length(Session *session) { sink = (long)strlen(session->name), kept[1] = session; }
// This one overwrites its argument, which only its caller keeps.
APART void last_use(Session *session) { sink = (long)strlen(session->name); }
APART void keep_using(Session *session) { last_use(session), kept[1] = session; }
APART void notify(Session *session) { session->on_close(session), kept[1] = session; }
APART void divide(Session *session) { sink = (int)sink / session->share, kept[1] = session; }
APART void port_of(Peer *peer) { sink = peer->port; }
APART void pass_on(Session *session) { port_of(session->deep), kept[1] = session; }

APART void free_list(Session *head) {
  for (Session *each = head; each; each = reinterpret_cast<Session *>(opaque(each)->first))
    release(each);
}

APART void beside_stale(Session *stale, Session *live) {
  sink = live->deep->port;
  kept[1] = stale;
}

APART void read_then_free(Session *session) {
  Peer *peer = session->deep;
  release(session);
  sink = peer->port;
  kept[1] = session;
}

APART void close_with(Session *session, Peer *peer) {
  release(session);
  sink = peer->port;
}

APART void hand_over(Session *session) { close_with(session, session->deep), kept[1] = session; }

static Session *live(Peer *deep) {
  auto *session = reinterpret_cast<Session *>(take(sizeof(Session)));
  session->deep = deep;
  return opaque(session);
}

// Both blocks were the last of a list, so they may start with the same link.
static Session *handed_out_again() {
  closed(200);
  closed();
  return opaque(static_cast<Session *>(malloc(sizeof(Session))));
}

// Every bug of the allocator's is met here, so that only its kind can tell them apart.
APART void corrupt(const std::string &bug, size_t size) {
  char *before = take(size);
  char *block = take(size);
  kept[0] = take(size);
  size_t room = malloc_usable_size(before);
  say(before), say(block);
  if (bug == "twice") release(block);
  if (bug == "overflow") memset(opaque(before), 'A', room + sizeof(size_t));
  if (bug == "overflow_of_flag") opaque(block)[room] &= ~1;
  if (bug == "overflow_of_top") memset(opaque((char *)kept[0]), 'A', room + sizeof(size_t));
  if (bug == "link")
    release(before), release(block),
        *(long *)opaque(size > 1024 ? before : block) ^= 0x100000000000;
  if (bug == "link" || bug == "overflow_of_top")
    for (int i = 0; i < 2; i++) kept[i] = opaque(malloc(size));
  release(block);
  sink = 1;
}

APART void give_back(void *pointer) { free(pointer), kept[1] = pointer; }
APART void give_back_last(void *pointer) { free(pointer); }
static void (*volatile releaser)(void *) = give_back_last;

APART void free_foreign(const std::string &bug) {
  alignas(16) char local[64] = {};
  alignas(16) static char global[64];
  char *block = take(300);
  say(block);
  if (bug == "text") memset(block, 'l', 300);
  give_back(opaque((bug == "local" ? local : bug == "global" ? global : block) + 16));
}

APART void run_off(volatile char *block) {
  for (;;) *block++ = 'x';
}

APART void fill_up() {
  Order *orders = nullptr;
  for (int i = 0; i < 1000; i++) kept[2] = new Invoice;
  for (int i = 0; i < 300000; i++) {
    auto *order = opaque(new Order);
    order->previous = orders;
    kept[3] = orders = order;
  }
}

APART void ask_for(size_t size) { kept[0] = new char[size], sink = (long)size; }

int main(int argc, char **argv) {
  std::string bug = argv[1];
  size_t size = argc > 2 ? strtoull(argv[2], nullptr, 0) : sizeof(Session);
  setvbuf(stdout, nullptr, _IONBF, 0);
  if (bug == "first") first_port(closed(size));
  if (bug == "second") second_port(closed(size));
  if (bug == "deep") deep_port(closed(size));
  if (bug == "in_libc") name_length(closed(size));
  if (bug == "last_use") keep_using(closed(size));
  if (bug == "callback") notify(closed(size));
  if (bug == "divisor") divide(closed(size));
  if (bug == "argument") pass_on(closed(size));
  if (bug == "unmapped") deep_port(closed(1 << 20));
  if (bug == "list") {
    Session *head = live(nullptr);
    say(head);
    free_list(head);
  }
  if (bug == "stale_null" || bug == "stale_wild") {
    Session *other = live(bug == "stale_wild" ? wild : nullptr);
    Session *stale = live(other->deep);
    release(stale);
    beside_stale(stale, other);
  }
  if (bug == "again") first_port(handed_out_again());
  if (bug == "freed_later") read_then_free(live(wild));
  if (bug == "freed_by_callee") hand_over(live(wild));
  if (bug == "local" || bug == "global" || bug == "inner" || bug == "text") free_foreign(bug);
  if (bug == "twice_by_tail_call") {
    char *block = take(size);
    kept[0] = take(size);
    releaser(block), releaser(block);
  }
  if (bug == "run_off" || bug == "own_mapping") {
    char *block = take(200);
    say(block);
    char *own = (char *)mmap(nullptr, 8192, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(own + 4096, 4096);
    run_off(bug == "run_off" ? block : own);
  }
  if (bug == "own_unmapped") {
    char *own = (char *)mmap(nullptr, 1 << 20, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    munmap(own, 1 << 20);
    deep_port(opaque(reinterpret_cast<Session *>(own + 16)));
  }
  if (bug == "neighbour") {
    for (size_t i = 0; i < size; i++) kept[0] = take(100);
    char *before = take(24);
    Session *session = live(nullptr);
    kept[0] = take(24);
    say(before);
    memset(opaque(before), 0x7f, 40);
    first_port(session);
  }
  if (bug == "long_block") {
    // It lies over the headers of freed blocks, and is written in one place only.
    mallopt(M_MMAP_MAX, 0), mallopt(M_TRIM_THRESHOLD, 1 << 30);
    static char *old[1000];
    for (char *&block : old) block = take(2000);
    kept[0] = take(24);
    for (char *block : old) release(block);
    auto *all = opaque(static_cast<char *>(malloc(1990000)));
    memset(all + 1000000, 0, 10000);
    deep_port(opaque(reinterpret_cast<Session *>(all + 1008000)));
  }
  if (bug == "full") fill_up(), ask_for(size);
  if (bug == "limit") {
    const rlimit limit = {size, size};
    setrlimit(RLIMIT_AS, &limit);
    for (;;) kept[0] = new Order;
  }
  corrupt(bug, size);
}
