/* last_words BUG: the ways that a program says why it stops, and what must not pass for that. */
#include <assert.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define NOINLINE __attribute__((noinline))
#define BUG(name) NOINLINE void name(void)

volatile int sink, zero, one = 1;

NOINLINE void die(const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  vfprintf(stderr, format, arguments);
  fputc('\n', stderr);
  abort();
}

/* Like a logger, it returns unless the level is fatal. */
static int level;
NOINLINE void set_message(const char *text) { fprintf(stderr, "%s\n", text); }
NOINLINE void finish_message(const char *file, int line, const char *function) {
  sink = file[zero] + line + function[zero];
  if (level) abort();
}
#define REPORT(fatal, text) \
  (level = (fatal), set_message(text), finish_message(__FILE__, __LINE__, __func__))

NOINLINE void require(int holds, const char *why) {
  if (holds) return;
  fprintf(stderr, "%s\n", why);
  abort();
}

__attribute__((always_inline)) static inline void give_up(const char *why) {
  fprintf(stderr, "%s\n", why);
  abort();
}

static char *make_secret(void) {
  char *secret = malloc(32);
  snprintf(secret, 32, "Tr0ub4dor%d", 3 * one);
  return secret;
}

BUG(constant) { die("the journal is full"), sink++; }
BUG(formatted) {
  die("block %d of %s is torn", 41 + one, getenv("PWD") ? "the index" : "?"), sink++;
}
BUG(logged) {
  REPORT(0, "a warning that is survived"), REPORT(one, "the checkpoint is lost"), sink++;
}
BUG(required) { require(one, "this one holds"), require(zero, "the queue is empty"), sink++; }
BUG(inlined) { give_up("no replica is left"); }

BUG(printed) {
  if (!one) return;
  fprintf(stderr, "replica %d ", 3);
  fputs("is not in sync\n", stderr);
  abort();
}

NOINLINE void check_twice(int which) {
  if (which == 1) die("bad header");
  sink++;
  if (which == 2) die("bad trailer");
  sink++;
  if (which == 3) assert(zero);
  sink++;
  if (which == 4) assert(zero);
}

BUG(one_of_four) { check_twice(*getenv("WHICH") - '0'), sink++; }

/* The near misses. */

BUG(after_warning) {
  fputs("cannot open the cache; going on without\n", stderr);
  if (one) abort();
}

BUG(after_output) {
  puts("all is well so far");
  abort();
}

NOINLINE void die_masked(const char *format, const char *key) {
  char masked[16];
  snprintf(masked, sizeof masked, "%.2s****", key);
  fprintf(stderr, format, masked);
  abort();
}
BUG(masks_its_value) { die_masked("the vault refused %s\n", make_secret()), sink++; }

BUG(reuses_its_buffer) {
  static char name[32] = "alice";
  fprintf(stderr, "cannot log in as %s\n", name);
  snprintf(name, sizeof name, "Tr0ub4dor%d", 3);
  abort();
}

__attribute__((noinline, noreturn)) void serve(const char *banner) {
  puts(banner);
  if (one) abort();
  exit(0);
}
BUG(in_a_worker) { serve("listening on a socket"); }

__attribute__((noinline, noreturn)) void poll_forever(const char *name) {
  for (;; usleep(1))
    if (++sink > name[zero]) abort();
}
BUG(in_a_loop) { poll_forever("the main loop"); }

static sigjmp_buf back;
static void go_back(int number) { siglongjmp(back, number); }
BUG(after_assertion) {
  signal(SIGABRT, go_back);
  if (!sigsetjmp(back, 1)) assert(zero);
  signal(SIGABRT, SIG_DFL);
  if (one) abort();
}

char last_error[64];
BUG(keeps_words) {
  snprintf(last_error, sizeof last_error, "disk %d has failed", 6 + one);
  if (one) abort();
}

#define ENTRY(name) \
  { #name, name }

int main(int argc, char **argv) {
  static const struct {
    const char *name;
    void (*run)(void);
  } bugs[] = {ENTRY(constant),        ENTRY(formatted),         ENTRY(logged),
              ENTRY(required),        ENTRY(inlined),           ENTRY(printed),
              ENTRY(one_of_four),     ENTRY(after_warning),     ENTRY(after_output),
              ENTRY(masks_its_value), ENTRY(reuses_its_buffer), ENTRY(in_a_worker),
              ENTRY(in_a_loop),       ENTRY(after_assertion),   ENTRY(keeps_words)};
  for (size_t i = 0; argc > 1 && i < sizeof bugs / sizeof *bugs; i++)
    if (strcmp(argv[1], bugs[i].name) == 0) bugs[i].run();
  return sink;
}
