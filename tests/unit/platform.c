/* Cursors, typed reads and ELF records in both byte orders and word sizes, and the recording. */
#include "coreinspect/value/value.h"
#include "image/core_private.h"
#include "image/elf_records.h"
#include "properties.h"

enum { START = 0x10000, PAGES = 16, SIZE = PAGES * RECORDED_PAGE_SIZE };

static Platform random_platform(GRand *random) {
  return (Platform){g_rand_boolean(random) ? 4 : 8, g_rand_boolean(random)};
}

static uint64_t low_bits(uint64_t number, unsigned bits) {
  return bits < 64 ? number & ((1ULL << bits) - 1) : number;
}

static void put(uint8_t *out, Platform platform, uint64_t number, size_t size) {
  for (size_t i = 0; i < size; i++)
    out[i] = number >> 8 * (platform.is_big_endian ? size - 1 - i : i);
}

static void cursors_read_what_was_put(GRand *random) {
  enum { FIELDS = 6, SKIPPED = 3 };
  Platform platform = random_platform(random);
  uint8_t stored[SKIPPED + 8 * FIELDS];
  uint64_t numbers[FIELDS];
  size_t sizes[FIELDS];
  size_t end = SKIPPED;
  for (size_t i = 0; i < FIELDS; end += sizes[i++]) {
    sizes[i] = i % 2 ? platform.word_size : g_rand_int_range(random, 1, 9);
    numbers[i] = low_bits(~random_word(random), 8 * sizes[i]);
    put(stored + end, platform, numbers[i], sizes[i]);
  }
  Cursor outer = cursor_at((Bytes){stored, end, platform}, SKIPPED);
  Cursor cursor = cursor_over(cursor_take(&outer, outer.left));
  for (size_t i = 0; i < FIELDS; i++) {
    uint64_t number = i % 2 ? cursor_word(&cursor) : cursor_uint(&cursor, sizes[i]);
    g_assert_cmpuint(number, ==, numbers[i]);
  }
  g_assert_false(cursor.failed);
  g_assert_true(cursor_word(&cursor) == 0 && cursor.failed);
}

static void wide_numbers_round_trip(GRand *random) {
  Platform platform = random_platform(random);
  WideWord number = (WideWord)random_word(random) << 64 | ~random_word(random);
  uint8_t stored[sizeof number];
  Bytes bytes = number_store(number, platform, stored, sizeof stored);
  g_assert_true(bytes_wide_number(bytes) == number);
  g_assert_cmpuint(bytes_number(bytes), ==, (uint64_t)number);
  g_assert_cmpuint(stored[platform.is_big_endian ? sizeof stored - 1 : 0], ==, (uint8_t)number);
}

/* libelf writes the records that we read. */
#define TO_FILE(bits, platform, kind, record, out)                                 \
  g_assert_nonnull(elf##bits##_xlatetof(                                           \
      &(Elf_Data){.d_buf = (out), .d_size = sizeof(out), .d_version = EV_CURRENT}, \
      &(Elf_Data){.d_buf = &(record),                                              \
                  .d_type = (kind),                                                \
                  .d_size = sizeof(record),                                        \
                  .d_version = EV_CURRENT},                                        \
      (platform).is_big_endian ? ELFDATA2MSB : ELFDATA2LSB))

#define CHECK_RECORDS(bits, platform, n)                                                        \
  do {                                                                                          \
    uint8_t out[sizeof(GElf_Phdr)];                                                             \
    Cursor cursor = cursor_over((Bytes){out, sizeof out, platform});                            \
    Elf##bits##_Phdr segment = {.p_type = (n)[0],                                               \
                                .p_flags = (n)[1],                                              \
                                .p_offset = (n)[2],                                             \
                                .p_vaddr = (n)[3],                                              \
                                .p_filesz = (n)[4],                                             \
                                .p_memsz = (n)[5]};                                             \
    TO_FILE(bits, platform, ELF_T_PHDR, segment, out);                                          \
    GElf_Phdr load = elf_take_segment((Cursor[]){cursor});                                      \
    g_assert_true(load.p_type == (n)[0] && load.p_flags == (n)[1] && load.p_offset == (n)[2] && \
                  load.p_vaddr == (n)[3] && load.p_filesz == (n)[4] && load.p_memsz == (n)[5]); \
    Elf##bits##_Sym symbol = {.st_name = (n)[0],                                                \
                              .st_value = (n)[1],                                               \
                              .st_size = (n)[2],                                                \
                              .st_info = (n)[3],                                                \
                              .st_shndx = (n)[4]};                                              \
    TO_FILE(bits, platform, ELF_T_SYM, symbol, out);                                            \
    GElf_Sym entry = elf_take_symbol((Cursor[]){cursor});                                       \
    g_assert_true(entry.st_name == (n)[0] && entry.st_value == (n)[1] &&                        \
                  entry.st_size == (n)[2] && entry.st_info == symbol.st_info &&                 \
                  entry.st_shndx == symbol.st_shndx);                                           \
    Elf##bits##_Rela relocation = {(n)[0], ELF##bits##_R_INFO((n)[1] >> 8, (n)[2] & 0xff),      \
                                   (int32_t)((n)[3] >> 1)};                                     \
    TO_FILE(bits, platform, ELF_T_RELA, relocation, out);                                       \
    Relocation row = elf_take_relocation(&cursor, true);                                        \
    g_assert_true(row.place == (n)[0] && row.symbol == (n)[1] >> 8 &&                           \
                  row.type == ((n)[2] & 0xff) && row.addend == (n)[3] >> 1);                    \
  } while (0)

static void elf_records_equal_those_of_libelf(GRand *random) {
  Platform platform = random_platform(random);
  uint32_t numbers[6];
  for (size_t i = 0; i < G_N_ELEMENTS(numbers); i++) numbers[i] = g_rand_int(random);
  elf_version(EV_CURRENT);
  if (platform.word_size == 4) CHECK_RECORDS(32, platform, numbers);
  if (platform.word_size == 8) CHECK_RECORDS(64, platform, numbers);
}

static const uint8_t *fetch(void *memory, uint64_t offset, uint64_t address, size_t size) {
  g_assert_true(address == START + offset && offset + size <= SIZE);
  return (const uint8_t *)memory + offset;
}

/* A process that has `memory` at START, as one segment for each page. */
static Process *process_with(const Arch *arch, void *memory) {
  static const SearchPaths search;
  Core *core = core_create("core");
  core->arch = arch;
  core->memory->source = (CoreSource){fetch, NULL, memory, SIZE};
  for (uint64_t at = 0; at < SIZE; at += RECORDED_PAGE_SIZE) {
    StoredSegment stored = {{{START + at, START + at + RECORDED_PAGE_SIZE}, PF_R | PF_W},
                            at,
                            RECORDED_PAGE_SIZE,
                            RECORDED_PAGE_SIZE};
    g_array_append_val(core->memory->segments, stored);
  }
  return process_from_core(core, &search, 1, NULL);
}

static void typed_reads_follow_the_process(GRand *random) {
  Arch arch = {.platform = random_platform(random)};
  size_t word = arch.platform.word_size;
  g_autofree uint8_t *memory = g_malloc0(SIZE);
  g_autoptr(Process) process = process_with(&arch, memory);
  /* Some of them lie across two segments. */
  uint64_t at = RECORDED_PAGE_SIZE - g_rand_int_range(random, 0, 32);
  uint64_t written[3];
  uint64_t read[3];
  for (size_t i = 0; i < 3; i++)
    put(memory + at + i * word, arch.platform,
        written[i] = low_bits(~random_word(random), 8 * word), word);
  g_assert_cmpint(process_read_words(process, START + at, read, 3), ==, PRESENT);
  g_assert_cmpmem(read, sizeof read, written, sizeof written);
  g_assert_cmpuint(process_word_or_zero(process, START + at + word), ==, written[1]);
  g_assert_cmpuint(
      process_uint_or_zero(process, START + at + (arch.platform.is_big_endian ? word - 2 : 0), 2),
      ==, (uint16_t)written[0]);
  g_assert_cmpint(process_read_word(process, START + SIZE - word, read), ==, PRESENT);
  g_assert_cmpint(process_read_word(process, START + SIZE - word + 1, read), ==, ABSENT_UNMAPPED);
}

static void values_follow_the_process(GRand *random) {
  Arch arch = {.platform = random_platform(random)};
  g_autofree uint8_t *memory = g_malloc0(SIZE);
  g_autoptr(Process) process = process_with(&arch, memory);
  DebugInfo *info = debug_info_create(process);
  Inspector *inspector = inspector_create(info);
  Type *type = type_builtin(info, "uint64_t");
  g_assert_cmpuint(type_size(type_builtin(info, "long")), ==, arch.platform.word_size);
  g_assert_cmpuint(type_size(type_pointer_to(type)), ==, arch.platform.word_size);

  uint64_t unit = (uint64_t)g_rand_int(random) << 32 | g_rand_int(random);
  put(memory, arch.platform, unit, sizeof unit);
  Value object =
      g_rand_boolean(random) ? value_at(type, START) : value_from_integer(inspector, type, unit);
  int size = g_rand_int_range(random, 1, 64);
  int offset = g_rand_int_range(random, 0, 65 - size);
  Member field = {.type = type, .bit_offset = offset, .bit_size = size};
  uint64_t number = 0;
  g_assert_cmpint(value_integer(inspector, value_of_member(inspector, object, &field), &number), ==,
                  PRESENT);
  g_assert_cmpuint(
      number, ==,
      low_bits(unit >> (arch.platform.is_big_endian ? 64 - offset - size : offset), size));

  long double real = 0;
  put(memory, arch.platform, 0xc0200000, 4);
  g_assert_cmpint(value_real(inspector, value_at(type_builtin(info, "float"), START), &real), ==,
                  PRESENT);
  g_assert_true(real == -2.5);
  inspector_destroy(inspector);
  debug_info_destroy(info);
}

typedef struct {
  const Process *process;
  Range range;
} Reading;

static void *read_range(void *data) {
  const Reading *reading = data;
  for (uint64_t at = reading->range.start; at < reading->range.end; at += 8)
    process_word_or_zero(reading->process, at);
  return NULL;
}

static void recording_is_exact_on_many_threads(GRand *random) {
  enum { THREADS = 4 };
  Arch arch = {.platform = LITTLE_64};
  g_autofree uint8_t *memory = g_malloc0(SIZE);
  g_autoptr(Process) process = process_with(&arch, memory);
  core_start_recording(process->core);
  Reading readings[THREADS];
  GThread *threads[THREADS];
  bool expected[SIZE / RECORDED_BLOCK_SIZE] = {0};
  for (size_t i = 0; i < THREADS; i++) {
    uint64_t start = g_rand_int_range(random, 0, SIZE - 5000);
    uint64_t end = start + 8UL * g_rand_int_range(random, 1, 600);
    for (uint64_t at = start; at < end; at++) expected[at / RECORDED_BLOCK_SIZE] = true;
    readings[i] = (Reading){process, {START + start, START + end}};
    threads[i] = g_thread_new(NULL, read_range, &readings[i]);
  }
  for (size_t i = 0; i < THREADS; i++) g_thread_join(threads[i]);
  for (uint64_t at = START; at < START + SIZE; at += RECORDED_PAGE_SIZE)
    g_assert_true(core_holds(process->core, at) && !process_probe(process, at));
  g_autoptr(GArray) runs = core_recorded_ranges(process->core);
  for (uint64_t block = 0; block < G_N_ELEMENTS(expected); block++)
    g_assert_cmpuint(!!ranges_find(runs, START + block * RECORDED_BLOCK_SIZE), ==, expected[block]);
}

void add_platform_properties(void) {
  add_property("/platform/cursors-read-what-was-put", cursors_read_what_was_put, ROUNDS);
  add_property("/platform/wide-numbers-round-trip", wide_numbers_round_trip, ROUNDS);
  add_property("/platform/elf-records-equal-libelf", elf_records_equal_those_of_libelf, ROUNDS);
  add_property("/platform/typed-reads", typed_reads_follow_the_process, ROUNDS);
  add_property("/platform/values", values_follow_the_process, ROUNDS);
  add_property("/memory/recording-is-exact", recording_is_exact_on_many_threads, 100);
}
