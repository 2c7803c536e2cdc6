// Keeps blocks where they are easy to miss, or beside words that mislead. It prints how many.
#include <dlfcn.h>
#include <sys/mman.h>
#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <string>

enum { COUNT = 100, SIZE = 4008, MAPPED_SIZE = 40 * 4096 - 64 };

struct Link {
  Link *next, *previous;
  char rest[200];
};

Link *open_list;
char **old_words;
static ucontext_t first, fiber;

static void fill(void *volatile *slots, void *(*allocate)(size_t) = malloc) {
  for (int i = 0; i < COUNT; i++) slots[i] = allocate(SIZE);
}

static void switch_away() {
  void *volatile room[2000];
  fill(room + 1000);
  swapcontext(&first, &fiber);
}

static void stop_in_fiber() {
  char stack[65536];
  getcontext(&fiber);
  fiber.uc_stack = {stack, 0, sizeof stack};
  makecontext(&fiber, abort, 0);
  switch_away();
}

int main(int, char **argv) {
  std::string way = argv[1];
  void *volatile own[COUNT];
  printf("{\"count\": %d, \"size\": %d}\n", COUNT, SIZE);
  fflush(stdout);
  if (way == "fiber") stop_in_fiber();
  if (way == "locked") {
    void *page = mmap(nullptr, 4096, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fill(static_cast<void **>(page));
    mprotect(page, 4096, PROT_NONE);
  }
  if (way == "second_libc")
    fill(own, (void *(*)(size_t))dlsym(dlmopen(LM_ID_NEWLM, "libc.so.6", RTLD_NOW), "malloc"));
  if (way == "plugin" && dlopen("libm.so.6", RTLD_NOW)) fill(own);
  if (way == "decoys") {
    for (int i = 0; i < COUNT; i++) {
      own[i] = malloc(MAPPED_SIZE);
      // Its start looks like that of such a block.
      void *decoy = mmap(nullptr, 2 * MAPPED_SIZE, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
      static_cast<size_t *>(decoy)[1] = (i % 3 + 1) * (MAPPED_SIZE + 64) | 2;
    }
  }
  if (way == "plain") {
    fill(own);
    old_words = new char *[COUNT];
    for (int i = 0; i < COUNT; i++) {
      old_words[i] = static_cast<char *>(own[i]) + 1000;
      open_list = new Link{open_list, nullptr, {}};
      if (open_list->next) open_list->next->previous = open_list;
    }
  }
  abort();
}
