/* Runs two linked images, outer.elf and inner.elf beside it, that it has registered through GDB's
 * JIT interface. It is built twice: as a library with -DLIBRARY, and as the program. */
#include <elf.h>
#include <fcntl.h>
#include <libgen.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

typedef struct Entry {
  struct Entry *next, *previous;
  const void *image;
  uint64_t size;
} Entry;

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the interface's names. */
__attribute__((used)) static struct {
  uint32_t version, action;
  Entry *changed, *first;
} __jit_debug_descriptor = {1, 0, NULL, NULL};

__attribute__((used, noinline)) static void __jit_debug_register_code(void) {
  __asm__ volatile("" ::: "memory");
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static Entry *announce(const void *image, uint64_t size) {
  Entry *entry = malloc(sizeof *entry);
  *entry = (Entry){__jit_debug_descriptor.first, NULL, image, size};
  if (entry->next) entry->next->previous = entry;
  __jit_debug_descriptor.first = __jit_debug_descriptor.changed = entry;
  __jit_debug_descriptor.action = 1;
  __jit_debug_register_code();
  return entry;
}

Entry *announce_in_library(const void *image, uint64_t size);

#ifdef LIBRARY
Entry *announce_in_library(const void *image, uint64_t size) { return announce(image, size); }
#else
enum { ROOM = 1 << 20 };

/* The image that is registered is a copy, apart from the code that runs. */
static void *load(int folder, const char *path, Entry *(*add)(const void *, uint64_t),
                  Entry **entry) {
  char *image = malloc(ROOM);
  *entry = add(image, read(openat(folder, path, O_RDONLY), image, ROOM));
  const Elf64_Ehdr *header = (void *)image;
  const Elf64_Phdr *segments = (void *)(image + header->e_phoff);
  if (mmap((void *)segments->p_vaddr, ROOM, PROT_READ | PROT_WRITE | PROT_EXEC,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED, -1, 0) == MAP_FAILED)
    exit(1);
  for (const Elf64_Phdr *load = segments; load < segments + header->e_phnum; load++)
    if (load->p_type == PT_LOAD)
      memcpy((void *)load->p_vaddr, image + load->p_offset, load->p_filesz);
  return (void *)header->e_entry;
}

static void announce_many(long count) {
  typedef struct {
    Elf64_Ehdr header;
    Elf64_Shdr sections[2];
  } Small;
  for (long i = 0; i < count; i++) {
    Small *small = calloc(1, sizeof *small);
    small->header = *(const Elf64_Ehdr *)__jit_debug_descriptor.first->image;
    small->header.e_shoff = sizeof small->header;
    small->header.e_shnum = 2;
    small->header.e_phnum = small->header.e_shstrndx = 0;
    small->sections[1] = (Elf64_Shdr){0, SHT_NOBITS, SHF_ALLOC | SHF_EXECINSTR,
                                      0x60000000 + 64 * (i * 7919 % count), .sh_size = 64};
    announce(small, sizeof *small);
  }
}

static void scribble(const Entry *entry, unsigned seed) {
  for (int i = 0; i < 40; i++)
    ((char *)entry->image)[rand_r(&seed) % entry->size] = (char)rand_r(&seed);
}

int main(int argc, char **argv) {
  const char *scene = argc > 1 ? argv[1] : "";
  long number = argc > 2 ? strtol(argv[2], NULL, 10) : 0;
  int folder = open(dirname(argv[0]), O_RDONLY);
  Entry *outer = NULL;
  Entry *inner = NULL;
  int (*entry)(const int *, void *) = load(folder, "outer.elf", announce, &outer);
  void *next = load(folder, "inner.elf", announce_in_library, &inner);
  int object = openat(folder, "inner.o", O_RDONLY);
  if (object >= 0) inner->size = read(object, (void *)inner->image, ROOM);
  if (strcmp(scene, "many") == 0) announce_many(number);
  if (strcmp(scene, "scribbled") == 0) scribble(inner, number);
  if (strcmp(scene, "unregistered") == 0) __jit_debug_descriptor.first = NULL;
  if (strcmp(scene, "bare") == 0) ((Elf64_Ehdr *)inner->image)->e_shnum = 0;
  if (strcmp(scene, "damaged") == 0) {
    announce((void *)8, 4096);
    announce(inner, UINT64_MAX);
    announce(argv[0], 3);
    outer->next = __jit_debug_descriptor.first;
    inner->next = (Entry *)16;
  }
  if (strcmp(scene, "outside") == 0) abort();
  return entry(NULL, next) + 1;
}
#endif
