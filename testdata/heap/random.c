/* random SEED THREADS [WAY]: a seeded sequence of allocations. It prints, as JSON, what it counted
 * and what malloc did, and crashes. Half of the threads have ended by then. */
#include <malloc.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

enum { SLOTS = 2000, STEPS = 12000, MOST_THREADS = 8 };

typedef struct {
  unsigned seed;
  int stays;
  void *slots[SLOTS];
  size_t leaked_count, leaked_bytes;
} Player;

static Player players[MOST_THREADS + 1];
static pthread_barrier_t played;

static size_t pick_size(unsigned *seed) {
  int kind = rand_r(seed) % 1000;
  return rand_r(seed) % (kind < 600 ? 130 : kind < 900 ? 1100 : kind < 996 ? 9000 : 600000);
}

/* Cleared, so that no old link points to a leaked block. */
static void *allocate(unsigned *seed, void *old) {
  size_t size = pick_size(seed) + 1;
  int way = rand_r(seed) % 10;
  void *block = old        ? realloc(old, size)
                : way == 0 ? memalign(32 << rand_r(seed) % 10, size)
                : way == 1 ? calloc(size, 1)
                           : malloc(size);
  return memset(block, 0, malloc_usable_size(block));
}

__attribute__((noinline)) static void take_steps(Player *player) {
  for (int step = 0; step < STEPS; step++) {
    void **slot = &player->slots[rand_r(&player->seed) % SLOTS];
    int move = rand_r(&player->seed) % 100;
    if (!*slot || move < 15) {
      *slot = allocate(&player->seed, *slot);
      continue;
    }
    if (move < 18 && step < STEPS / 2) {
      player->leaked_count++;
      player->leaked_bytes += malloc_usable_size(*slot);
    } else {
      free(*slot);
    }
    *slot = NULL;
  }
}

__attribute__((noinline)) static void wipe_stack(void) {
  volatile char room[16384];
  for (size_t i = 0; i < sizeof room; i++) room[i] = 0;
}

static void *play(void *data) {
  Player *player = data;
  take_steps(player);
  wipe_stack();
  if (player != players) pthread_barrier_wait(&played);
  while (player->stays) pause();
  return NULL;
}

static void print_truth(void) {
  size_t count = 0;
  size_t bytes = 0;
  size_t leaked_count = 0;
  size_t leaked_bytes = 0;
  for (const Player *player = players; player <= players + MOST_THREADS; player++) {
    for (int i = 0; i < SLOTS; i++) {
      count += player->slots[i] != NULL;
      bytes += malloc_usable_size(player->slots[i]);
    }
    leaked_count += player->leaked_count;
    leaked_bytes += player->leaked_bytes;
  }
#if __GLIBC_PREREQ(2, 33)
  struct mallinfo2 info = mallinfo2();
#else
  struct mallinfo info = mallinfo();
#endif
  printf(
      "{\"held\": {\"count\": %zu, \"bytes\": %zu}, \"leaked\": {\"count\": %zu, \"bytes\": %zu},"
      " \"mapped\": %zu, \"free_count\": %zu, \"free_bytes\": %zu}\n",
      count, bytes, leaked_count, leaked_bytes, (size_t)info.arena + info.hblkhd,
      (size_t)info.ordblks + info.smblks, (size_t)info.fordblks);
}

/* Words that look like the header of a mapped block. */
static void map_decoy(void) {
  enum { SIZE = 1 << 16, IS_MAPPED = 2 };
  size_t *words = mmap(NULL, 64 * SIZE, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  munmap(words, SIZE);
  words[SIZE / sizeof *words + 1] = SIZE | IS_MAPPED;
}

int main(int argc, char **argv) {
  static char buffer[BUFSIZ];
  setvbuf(stdout, buffer, _IOLBF, sizeof buffer);
  int count = (int)strtol(argv[2], NULL, 10);
  const char *way = argc > 3 ? argv[3] : "";
  void *volatile first = malloc(1);
  free(first);
  first = NULL;
  if (strcmp(way, "own_break") == 0) memset(sbrk(10000), 'x', 10000);
  if (strcmp(way, "blocked_break") == 0) {
    char *wall = (char *)(((uintptr_t)sbrk(0) + 300000) & -(uintptr_t)65536);
    if (mmap(wall, 65536, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) != wall) return 1;
  }
  if (strcmp(way, "decoy") == 0) map_decoy();
  pthread_t threads[MOST_THREADS + 1];
  pthread_barrier_init(&played, NULL, count + 1);
  for (int i = 0; i <= count; i++) {
    players[i] = (Player){strtoul(argv[1], NULL, 10) * 100 + i, .stays = i % 2};
    if (i) pthread_create(&threads[i], NULL, play, &players[i]);
  }
  play(players);
  pthread_barrier_wait(&played);
  for (int i = 2; i <= count; i += 2) pthread_join(threads[i], NULL);
  if (strcmp(way, "fork") == 0 && fork()) _exit(wait(NULL) < 0);
  print_truth();
  __builtin_trap();
}
