/* Prints a core's report with --locals, for tests/memory.bats.
 *
 *   memory file CORE         through the usual source
 *   memory pread CORE        through a source of its own
 *   memory blank CORE COPY   and overwrites, in a copy of it, each page that was not read */
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

#include "coreinspect/capture/keep.h"
#include "coreinspect/image/source.h"
#include "coreinspect/image/write.h"
#include "coreinspect/profile/profile.h"
#include "coreinspect/report/report.h"

typedef struct {
  int fd;
  GAsyncQueue *buffers;
  GArray *loads; /* GElf_Phdr */
} PreadSource;

static GArray *read_loads(int fd) {
  GArray *loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
  elf_version(EV_CURRENT);
  Elf *elf = elf_begin(fd, ELF_C_READ, NULL);
  GElf_Phdr header;
  for (int i = 0; gelf_getphdr(elf, i, &header); i++)
    if (header.p_type == PT_LOAD) g_array_append_val(loads, header);
  elf_end(elf);
  return loads;
}

/* Memory is found by its address, as in a live process. Each range gets a buffer of just its size,
 * so that ASan stops a reader who looks beyond what it asked for. */
static const uint8_t *fetch(void *state, uint64_t offset, uint64_t address, size_t size) {
  PreadSource *source = state;
  uint64_t found = address == SOURCE_NO_ADDRESS ? offset : UINT64_MAX;
  for (guint i = 0; found == UINT64_MAX && i < source->loads->len; i++) {
    const GElf_Phdr *load = &g_array_index(source->loads, GElf_Phdr, i);
    if (address >= load->p_vaddr && address + size <= load->p_vaddr + load->p_filesz)
      found = load->p_offset + address - load->p_vaddr;
  }
  g_assert_cmpuint(found, ==, offset);
  uint8_t *buffer = g_malloc(size);
  g_assert_cmpint(pread(source->fd, buffer, size, (off_t)found), ==, size);
  g_async_queue_push(source->buffers, buffer);
  return buffer;
}

static void close_source(void *state) {
  PreadSource *source = state;
  g_async_queue_unref(source->buffers);
  g_array_unref(source->loads);
  close(source->fd);
  g_free(source);
}

static Core *open_by_pread(const char *path, GError **error) {
  int fd = open(path, O_RDONLY);
  PreadSource *source = g_new(PreadSource, 1);
  *source = (PreadSource){fd, g_async_queue_new_full(g_free), read_loads(fd)};
  return core_from_source(path, (CoreSource){fetch, close_source, source, lseek(fd, 0, SEEK_END)},
                          error);
}

/* The filler is not zero, which much of the memory is anyway. */
static void blank_unread_blocks(const Core *core, const char *copy) {
  uint8_t filler[RECORDED_BLOCK_SIZE];
  memset(filler, 0xa5, sizeof filler);
  int fd = open(copy, O_RDWR);
  g_autoptr(GArray) loads = read_loads(fd);
  g_autoptr(GArray) runs = core_recorded_ranges(core);
  unsigned blanked = 0;
  for (guint i = 0; i < loads->len; i++) {
    const GElf_Phdr *load = &g_array_index(loads, GElf_Phdr, i);
    for (uint64_t at = 0; at < load->p_filesz; at += sizeof filler) {
      if (ranges_find(runs, load->p_vaddr + at)) continue;
      g_assert_cmpint(pwrite(fd, filler, sizeof filler, (off_t)(load->p_offset + at)), ==,
                      sizeof filler);
      blanked++;
    }
  }
  close(fd);
  fprintf(stderr, "%u %u\n", (unsigned)(core_recorded_size(core) / RECORDED_PAGE_SIZE),
          blanked / (RECORDED_PAGE_SIZE / RECORDED_BLOCK_SIZE));
}

/* What is written when every analysis has failed. */
static int write_stacks_alone(Core *core) {
  g_autoptr(Needs) needs = needs_create();
  keep_memory(core, needs, 0);
  g_autoptr(GString) small = core_shrink(core);
  core_close(core);
  return fwrite(small->str, 1, small->len, stdout) != small->len;
}

int main(int argc, char **argv) {
  g_assert_cmpint(argc, >=, 3);
  bool blanks = strcmp(argv[1], "blank") == 0;
  g_autoptr(GError) error = NULL;
  Core *core = strcmp(argv[1], "pread") == 0 ? open_by_pread(argv[2], &error)
                                             : core_open(argv[2], NULL, &error);
  g_assert_no_error(error);
  if (strcmp(argv[1], "stacks") == 0) return write_stacks_alone(core);
  if (blanks) core_start_recording(core);
  g_autoptr(GPtrArray) profiles = profiles_load(NULL, &error);
  SearchPaths search = {0};
  AnalysisOptions options = {.profiles = profiles,
                             .locals = true,
                             .jobs = 4,
                             .shown = g_getenv("SHOW_ALL") ? PRIVATE_ALL : 0};
  g_autoptr(Analysis) analysis = analysis_open(core, &search, &options, &error);
  g_assert_no_error(error);
  g_autoptr(Reporter) reporter = reporter_create(analysis, (ReportStyle){0});
  g_autoptr(json_t) report = reporter_report(reporter);
  if (blanks) blank_unread_blocks(core, argv[3]);
  return json_dumpf(report, stdout, JSON_INDENT(1)) != 0;
}
