// hangs SCENE [ENDING] [VICTIMS]: threads that hang, or only seem to. The thread at the root prints
// its id. The file "started" says that all are started, and the test's "settled" begins the ending.
#include <link.h>
#include <malloc.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cassert>
#include <condition_variable>
#include <csignal>
#include <cstdio>
#include <future>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <string>
#include <thread>
#include <vector>

#include "started.h"

#ifdef __clang__
#define APART __attribute__((noinline, disable_tail_calls))
#else
#define APART __attribute__((noipa, optimize("no-optimize-sibling-calls")))
#endif

struct {
  std::mutex mu, other;
  std::shared_mutex rw;
} db;
pthread_mutex_t inheriting[2];
pthread_rwlock_t table = PTHREAD_RWLOCK_INITIALIZER;
pthread_once_t once = PTHREAD_ONCE_INIT;
std::condition_variable has_work;
static std::atomic<int> holders;
static std::vector<std::thread> threads;
static int victims = 3, empty_pipe[2];
static volatile long sink;
static volatile int is_done;

static void hold(int count = 1) {
  if (count == 1) dprintf(1, "%ld\n", syscall(SYS_gettid));
  for (holders++; holders < count;) sched_yield();
}

APART void read_byte() { sink = read(empty_pipe[0], (void *)&sink, 1); }

APART void victim() { std::lock_guard<std::mutex> guard(db.mu); }
APART void other_victim() { std::lock_guard<std::mutex> guard(db.mu); }
APART void leaves_locked() { db.mu.lock(), hold(); }
APART void leaves_other_locked() { db.other.lock(), hold(); }
APART void wants_other() { std::lock_guard<std::mutex> guard(db.other); }

APART void behind_victim() {
  std::lock_guard<std::mutex> guard(db.other);
  holders++;
  victim();
}

#define UNDER_LOCK(name, work)                \
  APART void name() {                         \
    std::lock_guard<std::mutex> guard(db.mu); \
    hold();                                   \
    work;                                     \
  }
UNDER_LOCK(io_under_lock, sink = read(empty_pipe[0], (void *)&sink, 1))
UNDER_LOCK(reads_by_helper, read_byte())
UNDER_LOCK(also_reads_by_helper, read_byte())
UNDER_LOCK(sleeps_long, sleep(1000))
UNDER_LOCK(naps, while (!is_done) usleep(900000))
UNDER_LOCK(loops, for (;;) sink = sink + 1)
UNDER_LOCK(polls, while (!is_done) continue)
UNDER_LOCK(computes, for (long i = 0; i < 1L << 60; i++) sink = i)
UNDER_LOCK(joins_reader, std::thread(read_byte).join())
UNDER_LOCK(relocks, victim())
UNDER_LOCK(takes_turn_to_read, sink = read(empty_pipe[0], (void *)&sink, 1))
UNDER_LOCK(takes_turn_to_poll, epoll_event event; epoll_wait(epoll_create(1), &event, 1, -1))

APART void works_alone() {
  hold();
  for (long i = 0; i < 1L << 60; i++) sink = i;
}

static int *volatile nowhere;

APART void faults_and_stalls() {
  signal(SIGSEGV, [](int) { pause(); });
  hold();
  *nowhere = 1;
}

APART void stalls_in_other_handler() {
  signal(SIGUSR2, [](int) { pause(); });
  hold();
  raise(SIGUSR2);
}

APART void idles() {
  std::unique_lock<std::mutex> guard(db.mu);
  holders++;
  while (!is_done) has_work.wait(guard);
}

APART void writer() {
  std::lock_guard<std::mutex> first(db.mu);
  hold(2);
  std::unique_lock<std::shared_mutex> second(db.rw);
}

APART void reader() {
  std::shared_lock<std::shared_mutex> first(db.rw);
  hold(2);
  std::lock_guard<std::mutex> second(db.mu);
}

APART void former_reader() {
  std::shared_lock<std::shared_mutex> first(db.rw);
  first.unlock();
  hold(2);
  std::lock_guard<std::mutex> second(db.mu);
}

APART void upgrade() {
  std::shared_lock<std::shared_mutex> first(db.rw);
  std::unique_lock<std::shared_mutex> second(db.rw);
}

APART void slow_reader() {
  std::shared_lock<std::shared_mutex> guard(db.rw);
  hold();
  read_byte();
}

APART void plain_writer() { std::unique_lock<std::shared_mutex> guard(db.rw); }
APART void plain_upgrade() { pthread_rwlock_rdlock(&table), pthread_rwlock_wrlock(&table); }

APART void upgrades_given(pthread_rwlock_t *lock) {
  pthread_rwlock_rdlock(lock);
  hold();
  pthread_rwlock_wrlock(lock);
}

APART void writes_given(pthread_rwlock_t *lock) { pthread_rwlock_wrlock(lock); }

APART void keeps_given(pthread_rwlock_t *lock) {
  pthread_rwlock_rdlock(lock);
  hold();
  read_byte();
  pthread_rwlock_unlock(lock);
}

APART void reads_table() {
  pthread_rwlock_rdlock(&table);
  hold();
  sink = read(empty_pipe[0], (void *)&sink, 1);
  pthread_rwlock_unlock(&table);
}

// Each has the lock's address, and does not hold it.
APART void will_use_given(pthread_rwlock_t *lock) {
  read_byte();
  pthread_rwlock_rdlock(lock);
}

APART void has_used_given(pthread_rwlock_t *lock) {
  while (!is_done) {
    pthread_rwlock_rdlock(lock);
    pthread_rwlock_unlock(lock);
    holders++;
    read_byte();
  }
}

APART void awaits_promise() {
  std::promise<int> promise;
  promise.get_future().wait();
}

APART void inherits(int first) {
  pthread_mutex_lock(&inheriting[first]);
  hold(2);
  pthread_mutex_lock(&inheriting[!first]);
}

APART void sets_up_once() {
  pthread_once(&once, [] { hold(), read_byte(); });
}

APART void uses_static() {
  static int value = (hold(), std::thread(uses_static).join(), 1);
  sink = value;
}

APART void keeps_stdout() { flockfile(stdout), hold(), read_byte(); }
APART void prints() { puts("text"); }

APART void lists_modules() {
  dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return hold(), read_byte(), 0; }, nullptr);
}

APART void counts_modules() {
  dl_iterate_phdr([](dl_phdr_info *, size_t, void *) { return 0; }, nullptr);
}

// The allocator writes to a block's header under its lock, and here that raises a signal.
APART void allocates_in_handler(int) { sink = (long)malloc(5000); }

APART void is_interrupted_in_malloc() {
  char *block = (char *)malloc(20000);
  sink = (long)malloc(20000);
  signal(SIGSEGV, allocates_in_handler);
  mprotect((void *)((long)(block + 20000) & -4096L), 4096, PROT_READ);
  free(block);
}

static void start(void (*function)(), int count = 1) {
  while (count--) threads.emplace_back(function);
}

static void queue(void (*holder)(), void (*waiter)() = victim) {
  start(holder);
  while (!holders) sched_yield();
  start(waiter, victims);
}

static void make_inheriting() {
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setprotocol(&kind, PTHREAD_PRIO_INHERIT);
  for (pthread_mutex_t &mutex : inheriting) pthread_mutex_init(&mutex, &kind);
}

// The lock is in memory that two processes share, and the other one holds it.
static void share_with_child() {
  static auto *mutex = (pthread_mutex_t *)mmap(
      nullptr, sizeof(pthread_mutex_t), PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  pthread_mutexattr_t kind;
  pthread_mutexattr_init(&kind);
  pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
  pthread_mutex_init(mutex, &kind);
  if (!fork()) _exit(pthread_mutex_lock(mutex));
  wait(nullptr);
  start([] { pthread_mutex_lock(mutex); });
}

static const std::map<std::string, void (*)()> scenes = {
    {"convoy", [] { queue(io_under_lock); }},
    {"mixed-convoy", [] { queue(io_under_lock), start(other_victim); }},
    {"chain", [] { queue(io_under_lock, behind_victim); }},
    {"joins", [] { queue(joins_reader); }},
    {"sleeps", [] { queue(sleeps_long); }},
    {"helper", [] { queue(reads_by_helper); }},
    {"other-helper", [] { queue(also_reads_by_helper); }},
    {"naps", [] { queue(naps); }},
    {"loops", [] { queue(loops); }},
    {"polls", [] { queue(polls); }},
    {"computes", [] { queue(computes); }},
    {"worker", [] { start(works_alone); }},
    {"workers", [] { start(works_alone, 2); }},
    {"stalled", [] { start(faults_and_stalls); }},
    {"suspended", [] { start(stalls_in_other_handler); }},
    {"gone", [] { std::thread(leaves_locked).join(), start(victim, victims); }},
    {"mixed-gone", [] { std::thread(leaves_locked).join(), start(other_victim), start(victim); }},
    {"other-gone", [] { std::thread(leaves_other_locked).join(), start(wants_other); }},
    {"shared", share_with_child},
    {"relock", [] { start(relocks); }},
    {"read-pool", [] { queue(takes_turn_to_read, takes_turn_to_read); }},
    {"poll-pool", [] { queue(takes_turn_to_poll, takes_turn_to_poll); }},
    {"idle", [] { start(idles, victims); }},
    {"readers", [] { start(writer), start(reader); }},
    {"former-reader",
     [] { db.rw.lock_shared(), start(writer), start(former_reader), start(read_byte); }},
    {"upgrade", [] { start(upgrade); }},
    {"plain-upgrade", [] { start(plain_upgrade); }},
    {"upgrade-beside-idle",
     [] { start([] { will_use_given(&table); }), start([] { upgrades_given(&table); }); }},
    {"left-beside-idle",
     [] {
       pthread_rwlock_rdlock(&table),
           queue([] { has_used_given(&table); }, [] { writes_given(&table); });
     }},
    {"plain-reader",
     [] {
       start([] { will_use_given(&table); }),
           queue([] { keeps_given(&table); }, [] { writes_given(&table); });
     }},
    {"global-reader", [] { queue(reads_table, [] { writes_given(&table); }); }},
    {"slow-reader", [] { queue(slow_reader, plain_writer); }},
    {"future", [] { start(awaits_promise), start(idles); }},
    {"async",
     [] { start([] { std::async(std::launch::async, [] { hold(), read_byte(); }).get(); }); }},
    {"async-server", [] { start([] { std::async(std::launch::async, idles).get(); }); }},
    {"future-of-input", [] { start(awaits_promise), start(read_byte); }},
    {"inheritance",
     [] { make_inheriting(), start([] { inherits(0); }), start([] { inherits(1); }); }},
    {"once", [] { queue(sets_up_once, sets_up_once); }},
    {"static", [] { start(uses_static); }},
    {"stdout", [] { queue(keeps_stdout, prints); }},
    {"linker", [] { queue(lists_modules, counts_modules); }},
    {"malloc", [] { start(is_interrupted_in_malloc); }},
};

APART void does_work() { sink = 0; }
APART void later_abort() { abort(); }

static void *fails_after_sleep(void *) {
  while (access("settled", F_OK) != 0) usleep(2000);
  abort();
}

static void *complains(void *) {
  while (access("settled", F_OK) != 0) usleep(1000);
  fputs("no progress was made\n", stderr);
  abort();
}

static void *keeps_deadline(void *) {
  while (access("settled", F_OK) != 0) usleep(1000);
  abort();
}

static void kills_in_time() {
  while (access("settled", F_OK) != 0) std::this_thread::sleep_for(std::chrono::milliseconds(1));
  kill(getpid(), SIGABRT);
}

static void *works(void *) {
  while (access("settled", F_OK) != 0) usleep(1000);
  later_abort();
  return nullptr;
}

static void works_and_kills() {
  while (access("settled", F_OK) != 0) usleep(1000);
  does_work();
  kill(getpid(), SIGABRT);
  for (;;) pause();
}

static void *checks(void *) {
  while (access("settled", F_OK) != 0) usleep(1000);
  assert(is_done);
  return nullptr;
}

int main(int argc, char **argv) {
  // Each further arena would add 64 MiB to a snapshot.
  if (argv[1] != std::string("malloc")) mallopt(M_ARENA_MAX, 1);
  std::string ending = argc > 2 ? argv[2] : "";
  if (argc > 3) victims = atoi(argv[3]);
  sink = pipe(empty_pipe);
  if (argv[1] == std::string("fork")) {
    queue(io_under_lock);
    if (!fork()) say_started(), victim();
    _exit(wait(nullptr) < 0);
  } else {
    scenes.at(argv[1])();
  }
  pthread_t ender;
  if (ending == "timekeeper") pthread_create(&ender, nullptr, keeps_deadline, nullptr);
  if (ending == "complainer") pthread_create(&ender, nullptr, complains, nullptr);
  if (ending == "sleeper") pthread_create(&ender, nullptr, fails_after_sleep, nullptr);
  if (ending == "killer") std::thread(kills_in_time).detach();
  if (ending == "working-killer") std::thread(works_and_kills).detach();
  if (ending == "worker") pthread_create(&ender, nullptr, works, nullptr);
  if (ending == "assertion") pthread_create(&ender, nullptr, checks, nullptr);
  if (ending == "handler") signal(SIGALRM, [](int) { abort(); });
  if (ending == "returning")
    signal(SIGABRT, [](int number) { signal(number, SIG_DFL), raise(number); });
  say_started();
  if (ending == "handler") victim();
  for (std::thread &each : threads) each.join();
}
