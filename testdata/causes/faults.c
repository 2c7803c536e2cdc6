/* faults BUG [HANDLER]: one function for each way to die, and for each near miss of one. */
#include <assert.h>
#include <fcntl.h>
#include <limits.h>
#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#define BUG(name) __attribute__((noinline)) void name(void)
#define NOINLINE __attribute__((noinline))

struct peer {
  char host[40];
  int port;
};

struct conn {
  int id;
  struct peer *peer;
  void (*on_close)(int);
};

volatile int sink, zero, one = 1;
void *volatile null;
struct peer *default_peer;
const int limits[4] = {1, 2, 3, 4};

static void *opaque(void *pointer) {
  void *volatile copy = pointer;
  return copy;
}

NOINLINE int port_of(struct conn *c) { return c->peer->port + c->id; }
NOINLINE void set_port(struct peer *target, int port) { target->port = port; }

NOINLINE void close_conn(struct conn *c) {
  c->on_close(c->id);
  sink = c->id;
}

NOINLINE void overrun(char *target, int size) { memset(target, 'A', size); }

NOINLINE int descend(int depth) {
  volatile char frame[64];
  frame[0] = (char)depth;
  return one ? descend(depth + 1) + frame[0] : 0;
}

BUG(null_member) { sink = port_of(opaque(&(struct conn){.id = 1})); }
BUG(null_argument) { set_port(null, one), sink++; }
BUG(null_global) { sink = default_peer->port; }
BUG(null_in_libc) { sink = (int)strlen(null); }
BUG(null_call) { close_conn(opaque(&(struct conn){.id = 1})), sink++; }
BUG(wild_call) { ((void (*)(void))opaque((void *)0x123456000))(), sink++; }
BUG(wild_read) { sink = *(int *)opaque((void *)0x123456000); }
BUG(non_canonical) { sink = *(int *)opaque((void *)0xdeadbeefdeadbee0); }
BUG(write_constant) { *(int *)opaque((void *)&limits[2]) = 1; }
BUG(write_guard) { *(int *)mmap(NULL, 4096, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) = 1; }

static void *map_nothing(void) { return mmap(NULL, 4096, PROT_READ, MAP_SHARED, -1, 0); }

BUG(failed_map) { sink = *(int *)map_nothing(); }
BUG(failed_map_member) { sink = ((struct peer *)map_nothing())->port; }
BUG(failed_map_element) { sink = ((int *)map_nothing())[2 * one]; }
BUG(before_null) { sink = ((struct peer *)opaque((char *)null - 8))->port; }
BUG(last_of_none) { sink = ((unsigned char *)null)[zero - 1]; }
BUG(recursion) { sink = descend(0); }

BUG(huge_frame) {
  volatile char frame[64 << 20];
  frame[zero] = 1;
  sink = (unsigned char)frame[one];
}

BUG(smash) {
  char buffer[16];
  overrun(buffer, 96 * one);
  sink = (unsigned char)buffer[zero];
}

NOINLINE void clear(char *target, int size) { memset(target, 0, size), sink++; }

BUG(wipe) {
  char buffer[16];
  clear(buffer, 96 * one);
  sink = (unsigned char)buffer[zero];
}

BUG(other_wipe) {
  char buffer[40];
  clear(buffer, 96 * one);
  sink = (unsigned char)buffer[one];
}

NOINLINE void fill_on(volatile char *to) {
  while (one) *to++ = 'A';
}

NOINLINE void fill_field(char *to) { fill_on(to), sink++; }
NOINLINE void fill_record(char *to) { fill_field(to), sink++; }

BUG(smash_to_top) {
  char buffer[16];
  fill_record(buffer);
  sink = (unsigned char)buffer[zero];
}

BUG(other_smash_to_top) {
  char buffer[40];
  fill_record(buffer);
  sink = (unsigned char)buffer[one];
}

BUG(aborts_in_loop) {
#ifdef __GLIBC__
  char buffer[8];
  size_t size = 0;
  do {
    __builtin___memset_chk(buffer, 0, size++, sizeof buffer); /* too long in the end */
    sink += buffer[0];
  } while (one);
#endif
}

BUG(misaligned) {
#ifdef __x86_64__
  static _Alignas(16) char bytes[32];
  __asm__ volatile("movaps %%xmm0, (%0)" : : "r"(bytes + one) : "memory");
#endif
}

/* Neither touches memory, and no operand shows that it must trap. */
BUG(privileged) {
#ifdef __x86_64__
  __asm__ volatile("cli");
#endif
}

BUG(float_trap) {
#ifdef __x86_64__
  enum { ALL_MASKED_BUT_DIVISION = 0x1d80 };
  __builtin_ia32_ldmxcsr(ALL_MASKED_BUT_DIVISION);
  sink = (int)(1.0 / zero);
#endif
}

BUG(short_file) {
  int fd = open("data.bin", O_RDWR | O_CREAT, 0600);
  sink = ((unsigned char *)mmap(NULL, 8192, PROT_READ, MAP_SHARED, fd, 0))[5000];
}

BUG(double_free) {
  void *block = malloc(24);
  free(opaque(block));
  free(opaque(block));
  sink++;
}

BUG(fortify) {
  char buffer[8];
  sprintf(buffer, "%d", one * 1234567890);
  puts(buffer);
}

BUG(divide) { sink = one / zero; }
BUG(divide_overflow) { sink = (INT_MIN + zero) / -one; }
BUG(trap) { __builtin_trap(); }
BUG(plain_abort) { abort(); }
BUG(other_abort) { sink++, abort(); }
BUG(raises_segv) { raise(SIGSEGV), sink++; }

BUG(assertion) {
  assert(one + zero == 2 || getenv("SECOND"));
  assert(zero > one);
}

static void have_sent(int number) {
  pid_t self = getpid();
  pid_t child = fork();
  if (!child) {
    usleep(100000);
    _exit(kill(self, number));
  }
  printf("%d\n", child);
  fflush(stdout);
}

BUG(is_killed) {
  have_sent(getenv("SECOND") ? SIGABRT : SIGSEGV);
  for (;;) pause();
}

BUG(is_killed_busy) {
  const char *number = getenv("SIGNAL");
  have_sent(number ? (int)strtol(number, NULL, 10) : SIGABRT);
  for (;;) sink++;
}

static volatile sig_atomic_t caught;

static void take_note(int number) { caught = number; }

/* As a shell does, it leaves the handler, and ends later with the same signal. */
BUG(passes_on) {
  const char *text = getenv("SIGNAL");
  int number = text ? (int)strtol(text, NULL, 10) : SIGABRT;
  signal(number, take_note);
  have_sent(number);
  while (!caught) usleep(1000);
  signal(caught, SIG_DFL);
  kill(getpid(), caught), sink++;
}

BUG(raises_size_limit) { raise(SIGXFSZ), sink++; }

BUG(at_size_limit) {
  setrlimit(RLIMIT_FSIZE, &(struct rlimit){1 << 28, 1 << 28});
  sink = (int)pwrite(open("data.bin", O_RDWR | O_CREAT, 0600), "x", 1, 1 << 29);
}

BUG(unblocks_signal) {
  sigset_t quit;
  sigemptyset(&quit);
  sigaddset(&quit, SIGQUIT);
  signal(SIGQUIT, SIG_DFL);
  sigprocmask(SIG_BLOCK, &quit, NULL);
  raise(SIGQUIT);
  sigprocmask(SIG_UNBLOCK, &quit, NULL), sink++;
}

BUG(kills_itself) { kill(getpid(), SIGABRT), sink++; }

static void stall(int number) {
  have_sent(number == SIGUSR2 ? SIGABRT : SIGQUIT);
  for (;;) pause();
}

BUG(stalls_in_handler) { signal(SIGUSR2, stall), raise(SIGUSR2), sink++; }

static void *quit_thread(void *thread) {
  usleep(100000);
  pthread_kill((pthread_t)thread, SIGQUIT);
  for (;;) pause();
}

static sigjmp_buf recovery;

static void recover(int number) { siglongjmp(recovery, number); }

/* As a JVM does, it has had a fault of its own that did no harm. */
BUG(is_killed_later) {
  struct sigaction fatal;
  sigaction(SIGSEGV, &(struct sigaction){.sa_handler = recover}, &fatal);
  if (!sigsetjmp(recovery, 1)) set_port(null, 1);
  sigaction(SIGSEGV, &fatal, NULL);
  is_killed();
}

BUG(out_of_time) {
  setrlimit(RLIMIT_CPU, &(struct rlimit){0, 10});
  for (;;) sink++;
}

BUG(in_a_handler) { raise(SIGUSR1), sink++; }

static void on_user_signal(int number) { set_port(null, number), sink++; }

static void on_alarm(int number) {
  sink = sleep(0) + number;
  abort();
}

BUG(aborts_on_alarm) {
  signal(SIGALRM, on_alarm);
  ualarm(1000, 0);
  for (;;) pause();
}

static enum { CRASHES, LIFTS_AND_ABORTS, REFUSES } barrier_plan;

static void on_barrier(int number, siginfo_t *info, void *context) {
  (void)context;
  if (barrier_plan == CRASHES) set_port(null, number);
  if (barrier_plan == LIFTS_AND_ABORTS)
    mprotect(info->si_addr, getpagesize(), PROT_READ | PROT_WRITE);
  abort();
}

static NOINLINE void write_watched(int plan) {
  barrier_plan = plan;
  char *watched = mmap(NULL, getpagesize(), PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  sigaction(SIGSEGV, &(struct sigaction){.sa_sigaction = on_barrier, .sa_flags = SA_SIGINFO}, NULL);
  *(volatile char *)watched = 1;
}

BUG(barrier_crashes) { write_watched(CRASHES); }
BUG(barrier_aborts) { write_watched(LIFTS_AND_ABORTS); }
BUG(barrier_refuses) { write_watched(REFUSES); }

static const char *handling;

static void on_fatal(int number) {
  signal(number, SIG_DFL);
  if (strstr(handling, "abort")) abort();
  if (strstr(handling, "crash")) sink = one / zero;
  signal(SIGQUIT, SIG_DFL);
  if (strstr(handling, "stall")) stall(number);
  if (strstr(handling, "timer")) signal(SIGABRT, SIG_DFL), aborts_on_alarm();
  if (strstr(handling, "thread")) {
    pthread_create(&(pthread_t){0}, NULL, quit_thread, (void *)pthread_self());
    for (;;) pause();
  }
  raise(number);
}

#define ENTRY(name) \
  { #name, name }

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } bugs[] = {ENTRY(null_member),
              ENTRY(null_argument),
              ENTRY(null_global),
              ENTRY(null_in_libc),
              ENTRY(null_call),
              ENTRY(wild_call),
              ENTRY(wild_read),
              ENTRY(non_canonical),
              ENTRY(write_constant),
              ENTRY(write_guard),
              ENTRY(recursion),
              ENTRY(huge_frame),
              ENTRY(smash),
              ENTRY(short_file),
              ENTRY(double_free),
              ENTRY(fortify),
              ENTRY(divide),
              ENTRY(divide_overflow),
              ENTRY(trap),
              ENTRY(plain_abort),
              ENTRY(other_abort),
              ENTRY(raises_segv),
              ENTRY(assertion),
              ENTRY(is_killed),
              ENTRY(out_of_time),
              ENTRY(in_a_handler),
              ENTRY(smash_to_top),
              ENTRY(other_smash_to_top),
              ENTRY(aborts_in_loop),
              ENTRY(aborts_on_alarm),
              ENTRY(misaligned),
              ENTRY(privileged),
              ENTRY(float_trap),
              ENTRY(is_killed_later),
              ENTRY(is_killed_busy),
              ENTRY(wipe),
              ENTRY(other_wipe),
              ENTRY(failed_map),
              ENTRY(failed_map_member),
              ENTRY(failed_map_element),
              ENTRY(before_null),
              ENTRY(barrier_crashes),
              ENTRY(barrier_aborts),
              ENTRY(barrier_refuses),
              ENTRY(passes_on),
              ENTRY(kills_itself),
              ENTRY(stalls_in_handler),
              ENTRY(last_of_none),
              ENTRY(raises_size_limit),
              ENTRY(at_size_limit),
              ENTRY(unblocks_signal)};
  static char alternate[1 << 16];
  signal(SIGUSR1, on_user_signal);
  handling = argc > 2 ? argv[2] : NULL;
  if (!handling || !strstr(handling, "own-stack"))
    sigaltstack(&(stack_t){.ss_sp = alternate, .ss_size = sizeof alternate}, NULL);
  for (int number = SIGILL; handling && number <= SIGSEGV; number++)
    sigaction(
        number,
        &(struct sigaction){.sa_handler = on_fatal,
                            .sa_flags = SA_ONSTACK | (strstr(handling, "return") ? 0 : SA_NODEFER) |
                                        (strstr(handling, "info") ? SA_SIGINFO : 0)},
        NULL);
  if (handling && strstr(handling, "abort")) signal(SIGABRT, SIG_DFL);
  if (handling && strstr(handling, "crash")) signal(SIGFPE, SIG_DFL);
  for (size_t i = 0; argc > 1 && i < sizeof bugs / sizeof *bugs; i++)
    if (strcmp(argv[1], bugs[i].name) == 0) bugs[i].run();
  return sink;
}
