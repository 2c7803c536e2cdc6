/* One of each thing that gdb's users look at. It crashes in `fall`, with known registers. */
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

enum Colour { RED, GREEN = 5, BLUE };
typedef unsigned long Count;

struct Packet {
  char kind;
  int length;
  unsigned urgent : 1, window : 5;
  union {
    short port;
    char *name;
  } to;
  int (*check)(const char *, int);
  char tail[3];
};

struct Shape {
  virtual ~Shape() {}
  int sides = 4;
};
struct Label {
  virtual int size() { return letters; }
  int letters = 6;
};
struct Square : Shape, Label {
  static int made;
  int edge = 9;
};
struct Circle : Shape {
  int radius = 2;
};
int Square::made = 1;

struct Settings {
  Packet first_packet_that_was_received, last_packet_that_was_sent;
  const char *greeting;
  int weights[60];
  struct {
    int low, high;
  } ranges[2];
};

/* Each has more after it than its type says. */
struct Message {
  int size;
  char text[0];
};
struct Note {
  int size;
  char text[];
};
struct OldNote {
  int size;
  char text[1];
};
struct Row {
  int size;
  short cells[0];
};
struct Registry {
  static const int most = 8;
  static long used;
  static int slots[];
};
long Registry::used = 5;
int Registry::slots[] = {4, 2};
struct Entry : Registry {
  int key = 3;
  static Entry none;
} entry;
Entry Entry::none;
Registry registry;

int check(const char *text, int limit) { return text[0] < limit; }

int numbers[12] = {1, -2, 3, 400, 5, 3, 7, 8, 9, 10, 11, 0x01020304};
int *cursor = numbers + 2;
double reals[3] = {1.5, -0.25, 1024};
float single = 2.5f;
char words[] = "one\0two, {three\0\033[2J\"";
unsigned char byte = 200;
Count count = 300;
Colour colour = GREEN;
Packet packet = {'p', -7, 1, 21, {80}, check, "ab"};
Settings settings = {packet, packet, "hello, {world}", {1000, 2000}};
struct {
  int size = 5;
  char text[8] = "hello";
} storage;
Message *message = (Message *)&storage;
Note *note = (Note *)&storage;
OldNote *old_note = (OldNote *)&storage;
Row *row = (Row *)&storage;
const unsigned char *element_name = (const unsigned char *)"chapter", *raw_bytes = &byte;
char request[12] = "lru\0mode";
Square square;
Circle circle;
Shape *shape = &square;
Label *label = &square;
pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

#ifdef __x86_64__
bool has_avx = (__builtin_cpu_init(), __builtin_cpu_supports("avx"));
#endif

void *wait_for_lock(void *) {
  int mine = 42;
  pthread_mutex_lock(&lock);
  return (void *)(intptr_t)mine;
}

int fall(int depth, const char *why) {
  int twice = 2 * depth;
  if (depth < 3) return fall(depth + 1, why) + twice;
#ifdef __x86_64__
  asm volatile("movups %0, %%xmm3; movabs $0x1122334455667788, %%r9; fld1"
               :
               : "m"(numbers)
               : "xmm3", "r9");
  if (has_avx) asm volatile("vmovups %0, %%ymm4" : : "m"(numbers) : "xmm4");
#endif
  return *(volatile int *)0x28 * single; /* the crash */
}

void give_up(int) { abort(); }

int main(int argc, char **) {
  pthread_t thread;
  pthread_mutex_lock(&lock);
  pthread_create(&thread, nullptr, wait_for_lock, nullptr);
  while (__atomic_load_n(&lock.__data.__lock, __ATOMIC_SEQ_CST) != 2) usleep(1000);
  usleep(50000);
  if (argc > 1) signal(SIGSEGV, give_up);
  return fall(0, "because");
}
