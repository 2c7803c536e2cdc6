#include <elf.h>
#include <isa-l/igzip_lib.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <zstd.h>

#include "section_private.h"

enum {
  COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older C libraries lack */
  ZLIB_HEADER_SIZE = 2,
  GNU_HEADER_SIZE = 12,
  STEP = 128 << 10,
  HUGE_PAGE = 2 << 20,
  /* Far above any ratio that debug sections reach; it keeps a false size from being reserved. */
  MAX_RATIO = 1 << 15,
};

struct Section {
  Bytes bytes;
  atomic_size_t ready;
  atomic_bool damaged;
  GMutex lock;
  uint8_t *buffer; /* NULL unless compressed */
  Cursor input;
  bool is_zstd;
  struct inflate_state *deflate;
  ZSTD_DStream *zstd;
};

static bool reserve(Section *section, uint64_t size) {
  if (size == 0 || size / MAX_RATIO > section->input.left) return false;
  uint8_t *buffer = mmap(NULL, size + SECTION_SLACK, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (buffer == MAP_FAILED) return false;
  /* Page faults cost a third as much as inflating does, unless the pages are huge. */
  if (size >= 2 * (size_t)HUGE_PAGE) madvise(buffer, size, MADV_HUGEPAGE);
  section->buffer = buffer;
  section->bytes = (Bytes){buffer, size};
  return true;
}

static bool prepare_stream(Section *section, Bytes stored, SectionStorage storage) {
  uint64_t codec = ELFCOMPRESS_ZLIB;
  uint64_t size = 0;
  if (storage == STORED_GNU_COMPRESSED) {
    size = bytes_uint(stored, 4, 8);
    size = GUINT64_FROM_BE(size);
    section->input = cursor_at(stored, GNU_HEADER_SIZE);
  } else {
    codec = bytes_uint(stored, offsetof(Elf64_Chdr, ch_type), 4);
    size = bytes_uint(stored, offsetof(Elf64_Chdr, ch_size), 8);
    section->input = cursor_at(stored, sizeof(Elf64_Chdr));
  }
  section->is_zstd = codec == COMPRESS_ZSTD;
  if (!section->is_zstd) cursor_take(&section->input, ZLIB_HEADER_SIZE);
  return (section->is_zstd || codec == ELFCOMPRESS_ZLIB) && reserve(section, size);
}

Section *section_create(Bytes stored, SectionStorage storage) {
  Section *section = g_new0(Section, 1);
  g_mutex_init(&section->lock);
  if (storage == STORED_PLAIN) {
    section->bytes = stored;
    section->ready = stored.size;
  } else {
    section->damaged = !prepare_stream(section, stored, storage);
  }
  return section;
}

void section_destroy(Section *section) {
  if (section->buffer) munmap(section->buffer, section->bytes.size + SECTION_SLACK);
  g_free(section->deflate);
  ZSTD_freeDStream(section->zstd);
  g_mutex_clear(&section->lock);
  g_free(section);
}

/* Both fill `out` completely, or fail. */
static bool continue_deflate(Section *section, uint8_t *out, size_t size) {
  if (!section->deflate) {
    section->deflate = g_new(struct inflate_state, 1);
    isal_inflate_init(section->deflate);
  }
  struct inflate_state *state = section->deflate;
  uint32_t offered = MIN(section->input.left, UINT32_MAX);
  state->next_in = (uint8_t *)section->input.at;
  state->avail_in = offered;
  state->next_out = out;
  state->avail_out = size;
  int result = isal_inflate(state);
  cursor_take(&section->input, offered - state->avail_in);
  return result == ISAL_DECOMP_OK && state->avail_out == 0;
}

static bool continue_zstd(Section *section, ZSTD_outBuffer out) {
  if (!section->zstd) section->zstd = ZSTD_createDStream();
  while (out.pos < out.size) {
    ZSTD_inBuffer in = {section->input.at, section->input.left, 0};
    size_t before = out.pos;
    if (ZSTD_isError(ZSTD_decompressStream(section->zstd, &out, &in))) return false;
    if (in.pos == 0 && out.pos == before) return false;
    cursor_take(&section->input, in.pos);
  }
  return true;
}

bool section_require(Section *section, uint64_t end) {
  if (!section) return true;
  end = MIN(end, section->bytes.size);
  while (section->ready < end && !section->damaged) {
    g_mutex_lock(&section->lock);
    size_t ready = section->ready;
    if (ready < end && !section->damaged) {
      size_t size = MIN(section->bytes.size - ready, STEP);
      uint8_t *out = section->buffer + ready;
      bool filled = section->is_zstd ? continue_zstd(section, (ZSTD_outBuffer){out, size, 0})
                                     : continue_deflate(section, out, size);
      if (filled)
        section->ready = ready + size;
      else
        section->damaged = true;
    }
    g_mutex_unlock(&section->lock);
  }
  return !section->damaged;
}

Bytes section_bytes(const Section *section) { return section ? section->bytes : (Bytes){NULL, 0}; }

Bytes section_whole(Section *section) {
  return section_bytes(section_require(section, UINT64_MAX) ? section : NULL);
}

const char *section_string(Section *section, uint64_t offset) {
  for (uint64_t from = offset; from < section_bytes(section).size;) {
    if (!section_require(section, from + 1)) break;
    size_t ready = section->ready;
    if (memchr(section->bytes.data + from, 0, ready - from))
      return (const char *)section->bytes.data + offset;
    from = ready;
  }
  return NULL;
}

bool section_is_compressed(const Section *section) { return section && section->buffer; }
bool section_is_damaged(const Section *section) { return section && section->damaged; }
