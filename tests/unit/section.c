#include <gelf.h>
#include <glib/gstdio.h>
#include <zlib.h>
#include <zstd.h>

#include "image/cache_private.h"
#include "image/section_private.h"
#include "properties.h"

static GByteArray *make_contents(GRand *random, guint least) {
  GByteArray *contents = g_byte_array_new();
  for (guint size = least + g_rand_int_range(random, 1, 600000); contents->len < size;) {
    guint32 word = g_rand_int(random) % 4096;
    g_byte_array_append(contents, (const guint8 *)&word, 1 + word % 4);
  }
  return contents;
}

static GByteArray *store(const GByteArray *contents, bool as_zstd) {
  GElf_Chdr header = {.ch_type = as_zstd ? 2 : ELFCOMPRESS_ZLIB, .ch_size = contents->len};
  GByteArray *stored = g_byte_array_append(g_byte_array_new(), (void *)&header, sizeof header);
  uLongf size = 2 * contents->len + 1000;
  g_byte_array_set_size(stored, sizeof header + size);
  if (as_zstd)
    size = ZSTD_compress(stored->data + sizeof header, size, contents->data, contents->len, 1);
  else
    compress2(stored->data + sizeof header, &size, contents->data, contents->len, 1);
  return g_byte_array_set_size(stored, sizeof header + size);
}

static void any_prefix_inflates_exactly(GRand *random) {
  g_autoptr(GByteArray) contents = make_contents(random, 0);
  g_autoptr(GByteArray) stored = store(contents, g_rand_boolean(random));
  ElfSection *section =
      section_create((Bytes){stored->data, stored->len, LITTLE_64}, STORED_ELF_COMPRESSED, false);
  for (int i = 0; i < 4; i++) {
    int end = i == 3 ? (int)contents->len : g_rand_int_range(random, 0, (int)contents->len);
    g_assert_true(section_require(section, 0, end));
    g_assert_cmpmem(section_bytes(section).data, end, contents->data, end);
  }
  section_destroy(section);
}

static void *approach_end(void *section) {
  section_approach(section, section_bytes(section).size - 1);
  return NULL;
}

/* Half of the reads fall into one megabyte, which is then kept whole. */
static void a_large_section_gives_any_range_in_any_order(GRand *random) {
  g_autoptr(GByteArray) contents = make_contents(random, SECTION_LEAST_SPARSE);
  g_autoptr(GByteArray) stored = store(contents, false);
  Bytes bytes = {stored->data, stored->len, LITTLE_64};
  ElfSection *section = section_create(bytes, STORED_ELF_COMPRESSED, false);
  GThread *ahead = g_thread_new(NULL, approach_end, section);
  for (int i = 0; i < 60; i++) {
    int start = g_rand_int_range(random, 0, i % 2 ? (int)contents->len : 1 << 20);
    int size = g_rand_int_range(random, 1, 4 << i % 19);
    size = MIN(size, (int)contents->len - start);
    g_assert_true(section_require(section, start, start + size));
    g_assert_cmpmem(section_bytes(section).data + start, size, contents->data + start, size);
  }
  g_thread_join(ahead);
  g_assert_true(bytes_equal(section_whole(section), bytes_of(contents->data, contents->len)));
  section_destroy(section);

  stored->data[stored->len - 1] ^= 1;
  section = section_create(bytes, STORED_ELF_COMPRESSED, false);
  g_assert_cmpuint(section_whole(section).size, ==, 0);
  section_destroy(section);
}

static void a_cut_stream_is_damaged(GRand *random) {
  g_autoptr(GByteArray) contents = make_contents(random, 0);
  g_autoptr(GByteArray) stored = store(contents, g_rand_boolean(random));
  size_t kept = g_rand_int_range(random, 0, (int)stored->len / 2);
  ElfSection *section =
      section_create((Bytes){stored->data, kept, LITTLE_64}, STORED_ELF_COMPRESSED, false);
  g_assert_cmpuint(section_whole(section).size, ==, 0);
  g_assert_true(section_is_damaged(section));
  section_destroy(section);
}

static void change_one_byte(GRand *random, const char *path) {
  g_autofree char *bytes = NULL;
  gsize size = 0;
  g_assert_true(g_file_get_contents(path, &bytes, &size, NULL));
  bytes[g_rand_int_range(random, 0, (int)size)] ^= (char)g_rand_int_range(random, 1, 256);
  g_assert_true(g_file_set_contents_full(path, bytes, (gssize)size, 0, 0600, NULL));
}

static void a_damaged_cache_gives_the_same_bytes(GRand *random) {
  g_autoptr(GByteArray) contents = make_contents(random, 0);
  g_autoptr(GByteArray) stored = store(contents, g_rand_boolean(random));
  g_autofree char *directory = g_dir_make_tmp(NULL, NULL);
  g_autofree char *entry = g_build_filename(directory, "name" CACHE_SUFFIX, NULL);
  g_autoptr(Cache) cache = cache_open(directory, UINT32_MAX, NULL);
  ElfSection *section =
      section_create((Bytes){stored->data, stored->len, LITTLE_64}, STORED_ELF_COMPRESSED, false);
  section_require(section, 0, 1);
  section_store(section, cache, "name");
  section_destroy(section);
  change_one_byte(random, entry);

  section =
      section_create((Bytes){stored->data, stored->len, LITTLE_64}, STORED_ELF_COMPRESSED, false);
  section_load(section, cache, "name");
  int starts[4];
  int ends[G_N_ELEMENTS(starts)];
  for (size_t i = 0; i < G_N_ELEMENTS(starts); i++) {
    starts[i] = g_rand_int_range(random, 0, (int)contents->len);
    ends[i] = g_rand_int_range(random, starts[i], (int)contents->len + 1);
    g_assert_true(section_require(section, starts[i], ends[i]));
    for (size_t j = 0; j <= i; j++)
      g_assert_cmpmem(section_bytes(section).data + starts[j], ends[j] - starts[j],
                      contents->data + starts[j], ends[j] - starts[j]);
  }
  section_destroy(section);
  g_remove(entry);
  g_assert_cmpint(g_rmdir(directory), ==, 0);
}

void add_section_properties(void) {
  add_property("/section/a-damaged-cache-gives-the-same-bytes",
               a_damaged_cache_gives_the_same_bytes, 40);
  add_property("/section/any-prefix-inflates-exactly", any_prefix_inflates_exactly, 20);
  add_property("/section/a-large-one-gives-any-range", a_large_section_gives_any_range_in_any_order,
               3);
  add_property("/section/a-cut-stream-is-damaged", a_cut_stream_is_damaged, 20);
}
