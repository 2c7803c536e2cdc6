/* A shrunk core gives what was recorded of its whole one, and nothing else, in any layout. */
#include "coreinspect/image/process.h"
#include "coreinspect/image/write.h"
#include "properties.h"

enum { START = 0x10000, BLOCK = RECORDED_BLOCK_SIZE, PAGE = RECORDED_PAGE_SIZE };

static const uint8_t *fetch(void *text, uint64_t offset, uint64_t address G_GNUC_UNUSED,
                            size_t size G_GNUC_UNUSED) {
  return (const uint8_t *)((GString *)text)->str + offset;
}

static void free_text(void *text) { g_string_free(text, TRUE); }

static Process *open_text(GString *text) {
  static const SearchPaths search;
  g_autoptr(GError) error = NULL;
  Core *core = core_from_source("core", (CoreSource){fetch, free_text, text, text->len}, &error);
  g_assert_no_error(error);
  return process_from_core(core, &search, 1, NULL);
}

/* Segments touch or not, and are dumped in whole, in part or not at all. Gives the last address. */
static GString *make_core(GRand *random, int segments, uint64_t *end) {
  const Arch *arch = arch_find(EM_X86_64, LITTLE_64);
  g_autoptr(GString) notes = g_string_new(NULL);
  note_append(notes, arch->platform, "CORE", NT_PRSTATUS, bytes_of((uint8_t[336]){0}, 336));
  g_autoptr(GArray) loads = g_array_new(FALSE, FALSE, sizeof(GElf_Phdr));
  for (*end = START; segments--;) {
    int pages = g_rand_int_range(random, 1, 4);
    GElf_Phdr load = {PT_LOAD, PF_R | PF_W, .p_vaddr = *end + (g_rand_boolean(random) ? PAGE : 0),
                      .p_memsz = (uint64_t)pages * PAGE};
    if (loads->len < 16) load.p_filesz = (uint64_t)g_rand_int_range(random, 0, pages + 1) * PAGE;
    g_array_append_val(loads, load);
    *end = load.p_vaddr + load.p_memsz;
  }
  GString *text = g_string_new(NULL);
  for (uint64_t size = core_head_append(text, arch, 0, notes, loads, PAGE); text->len < size;)
    g_string_append_c(text, (char)g_rand_int(random));
  return text;
}

static void gives_what_was_recorded(GRand *random) {
  uint64_t end = 0;
  g_autoptr(Process) whole = open_text(make_core(random, g_rand_int_range(random, 1, 12), &end));
  core_start_recording(whole->core);
  for (int i = 0; i < 20; i++)
    core_view(whole->core, g_rand_int_range(random, START, (int)end),
              g_rand_int_range(random, 1, 2 * BLOCK));
  g_autoptr(GArray) recorded = core_recorded_ranges(whole->core);
  GString *text = core_shrink(whole->core);
  g_assert_cmpuint(text->len, <=,
                   core_shrunk_head_size(whole->core) + core_recorded_size(whole->core));
  g_autoptr(Process) small = open_text(text);
  for (uint64_t at = START; at < end + PAGE; at += BLOCK / 2) {
    uint64_t words[2] = {0};
    Absence absence = process_read_word(whole, at, &words[0]);
    if (!absence && !ranges_find(recorded, at)) absence = ABSENT_LEFT_OUT;
    g_assert_cmpint(process_read_word(small, at, &words[1]), ==, absence);
    g_assert_cmpuint(words[1], ==, absence ? 0 : words[0]);
    g_assert_cmpint(process_probe(small, at), ==, process_probe(whole, at));
  }
}

static void has_more_segments_than_a_header_counts(GRand *random) {
  uint64_t end = 0;
  int segments = g_rand_int_range(random, PN_XNUM - 2, PN_XNUM + 2);
  g_autoptr(Process) process = open_text(make_core(random, segments, &end));
  g_assert_cmpuint(core_segment_at(process->core, end - 1)->range.end, ==, end);
  g_assert_null(core_segment_from(process->core, end));
}

void add_shrunk_properties(void) {
  add_property("/shrunk/gives-what-was-recorded", gives_what_was_recorded, 100);
  add_property("/shrunk/many-segments", has_more_segments_than_a_header_counts, 4);
}
