/* patient MIB MODE: fills this much memory, prints "ready", and runs until its input ends. It then
 * prints how it has fared: the calls that failed, the signals that it got, and its longest pause.
 */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

char *volatile ballast, *volatile shared;
int answer = 1;
/* These lie far apart. At any one moment, the first is the second or one more. */
volatile long ahead[4096], behind[4096];
static atomic_long interruptions, received, sent, longest_pause;
static atomic_int is_over;
static pthread_mutex_t locks[2] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
static pthread_barrier_t both_hold;

static long microseconds(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

static void *poll_events(void *unused) {
  for (int events = epoll_create1(0);; interruptions++)
    epoll_wait(events, &(struct epoll_event){0}, 1, -1);
  return unused;
}

static void *await_signal(void *unused) {
  sigset_t never;
  sigemptyset(&never);
  sigaddset(&never, SIGUSR2);
  for (;; interruptions++) sigwaitinfo(&never, NULL);
  return unused;
}

static void *doze(void *unused) {
  for (;; interruptions++) sleep(1000);
  return unused;
}

static void *count(void *unused) {
  for (long before = microseconds(), now; !is_over; before = now) {
    ahead[0]++;
    behind[0]++;
    now = microseconds();
    if (now - before > longest_pause) longest_pause = now - before;
  }
  return unused;
}

static void on_signal(int number __attribute__((unused))) { received++; }

static void *do_nothing(void *unused) { return unused; }

static void *churn(void *unused) {
  for (; !is_over; sent++) {
    pthread_t brief;
    raise(SIGRTMIN);
    if (sent % 64 == 0 && pthread_create(&brief, NULL, do_nothing, NULL) == 0)
      pthread_join(brief, NULL);
  }
  return unused;
}

static void *cross(void *first) {
  pthread_mutex_lock(first);
  pthread_barrier_wait(&both_hold);
  pthread_mutex_lock(first == locks ? locks + 1 : locks);
  return NULL;
}

/* Its caller sleeps, uninterruptibly, until the child ends. */
static void *sleep_in_kernel(void *unused) {
  char byte = 0;
  // NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork,clang-analyzer-unix.Vfork)
  if (vfork() == 0) _exit((int)read(STDIN_FILENO, &byte, 1));
  return unused;
}

/* A stop would cut this call short. */
static void *write_much(void *unused) {
  static char text[1 << 20];
  int ends[2];
  if (pipe(ends) == 0)
    for (;; interruptions++) answer = (int)write(ends[1], text, sizeof text);
  return unused;
}

/* Its last page is written by another process, and its middle by none. */
static void share_memory(void) {
  enum { SIZE = 256 << 20 };
  shared = mmap(NULL, SIZE, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
  shared[0] = 7;
  pid_t child = fork();
  if (!child) _exit(shared[SIZE - 1] = 9);
  waitpid(child, NULL, 0);
}

static pthread_t start(const char *name, void *(*run)(void *), void *data) {
  pthread_t thread;
  pthread_create(&thread, NULL, run, data);
  pthread_setname_np(thread, name);
  return thread;
}

static void *await_end(void *busy) {
  usleep(100000);
  longest_pause = 0;
  puts("ready");
  fflush(stdout);
  for (char byte = 0; read(STDIN_FILENO, &byte, 1) != 0;) interruptions++;
  is_over = 1;
  if (*(pthread_t *)busy) pthread_join(*(pthread_t *)busy, NULL);
  printf("interruptions %ld\nlost %ld\npause %ld\n", interruptions, sent - received, longest_pause);
  exit(0);
}

int main(int argc __attribute__((unused)), char **argv) {
  static pthread_t busy;
  size_t size = strtoul(argv[1], NULL, 10) << 20;
  const char *mode = argv[2];
  answer = 42;
  ballast = malloc(size + 1);
  for (size_t at = 0; at < size; at += 256) memcpy(ballast + at, &at, sizeof at);
  signal(SIGRTMIN, on_signal);
  pthread_barrier_init(&both_hold, NULL, 2);
  start("poller", poll_events, NULL);
  start("listener", await_signal, NULL);
  start("dozer", doze, NULL);
  if (strcmp(mode, "count") == 0) busy = start("counter", count, NULL);
  if (strcmp(mode, "churn") == 0) busy = start("churner", churn, NULL);
  if (strcmp(mode, "writer") == 0) start("writer", write_much, NULL);
  if (strcmp(mode, "sharer") == 0) share_memory();
  if (strcmp(mode, "sleeper") == 0) start("sleeper", sleep_in_kernel, NULL);
  for (int i = 0; i < 2 && strcmp(mode, "deadlock") == 0; i++)
    start(i ? "right" : "left", cross, locks + i);
  if (strcmp(mode, "headless") != 0) await_end(&busy);
  start("reader", await_end, &busy);
  pthread_exit(NULL);
}
