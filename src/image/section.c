#include <elf.h>
#include <isa-l/crc.h>
#include <isa-l/igzip_lib.h>
#include <pthread.h>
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

struct ElfSection {
  Bytes bytes;
  atomic_size_t ready;
  atomic_bool damaged;
  pthread_mutex_t lock;
  uint8_t *buffer; /* NULL unless compressed */
  Bytes stream;
  Cursor input;
  bool is_zstd;
  struct inflate_state *deflate;
  ZSTD_DStream *zstd;

  CacheEntry *cached;   /* lies over the buffer */
  uint64_t checked_end; /* of the furthest bytes that were required of it */
  bool was_stored;
  uint32_t checksum; /* 0 until it is asked for */
};

/* With a `place`, replaces what is there. */
static bool reserve(ElfSection *section, uint8_t *place, uint64_t size) {
  uint8_t *buffer =
      mmap(place, size + SECTION_SLACK, PROT_READ | PROT_WRITE,
           MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | (place ? MAP_FIXED : 0), -1, 0);
  if (buffer == MAP_FAILED) return false;
  /* Page faults cost a third as much as inflating does, unless the pages are huge. */
  if (size >= 2 * (size_t)HUGE_PAGE) madvise(buffer, size, MADV_HUGEPAGE);
  section->buffer = buffer;
  section->bytes = (Bytes){buffer, size, section->bytes.platform};
  return true;
}

static uint64_t big_endian_uint(Bytes bytes, uint64_t offset, size_t size) {
  bytes.platform.is_big_endian = true;
  return bytes_uint(bytes, offset, size);
}

static bool prepare_stream(ElfSection *section, Bytes stored, SectionStorage storage) {
  uint64_t codec = ELFCOMPRESS_ZLIB;
  uint64_t size = 0;
  if (storage == STORED_GNU_COMPRESSED) {
    size = big_endian_uint(stored, 4, 8);
    section->input = cursor_at(stored, GNU_HEADER_SIZE);
  } else {
    /* The header is three words: the codec in four bytes, the size and the alignment. */
    size_t word = stored.platform.word_size;
    codec = bytes_uint(stored, 0, 4);
    size = bytes_uint(stored, word, word);
    section->input = cursor_at(stored, 3 * word);
  }
  section->is_zstd = codec == COMPRESS_ZSTD;
  if (!section->is_zstd) cursor_take(&section->input, ZLIB_HEADER_SIZE);
  section->stream = bytes_of(section->input.at, section->input.left);
  return (section->is_zstd || codec == ELFCOMPRESS_ZLIB) && size &&
         size / MAX_RATIO <= section->stream.size && reserve(section, NULL, size);
}

ElfSection *section_create(Bytes stored, SectionStorage storage) {
  ElfSection *section = g_new0(ElfSection, 1);
  pthread_mutex_init(&section->lock, NULL);
  section->bytes.platform = stored.platform;
  if (storage == STORED_PLAIN) {
    section->bytes = stored;
    section->ready = stored.size;
  } else {
    section->damaged = !prepare_stream(section, stored, storage);
  }
  return section;
}

void section_destroy(ElfSection *section) {
  if (section->buffer) munmap(section->buffer, section->bytes.size + SECTION_SLACK);
  g_clear_pointer(&section->cached, cache_entry_close);
  g_free(section->deflate);
  ZSTD_freeDStream(section->zstd);
  g_free(section);
}

/* Both fill `out` completely, or fail. */
static bool continue_deflate(ElfSection *section, uint8_t *out, size_t size) {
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

static bool continue_zstd(ElfSection *section, ZSTD_outBuffer out) {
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

static bool fits_checksum(ElfSection *section) {
  return section->is_zstd ||
         isal_adler32(1, section->bytes.data, section->bytes.size) == section_checksum(section);
}

bool section_require(ElfSection *section, uint64_t start, uint64_t end) {
  if (!section) return true;
  end = MIN(end, section->bytes.size);
  if (section->cached) {
    section->checked_end = MAX(section->checked_end, end);
    if (cache_entry_check(section->cached, start, end)) return true;
    /* Readers still point into what was sound, so all of that is inflated in its place. */
    g_clear_pointer(&section->cached, cache_entry_close);
    section->damaged = !reserve(section, section->buffer, section->bytes.size);
    end = section->checked_end;
  }
  while (section->ready < end && !section->damaged) {
    pthread_mutex_lock(&section->lock);
    size_t ready = section->ready;
    if (ready < end && !section->damaged) {
      size_t size = MIN(section->bytes.size - ready, STEP);
      uint8_t *out = section->buffer + ready;
      bool filled = section->is_zstd ? continue_zstd(section, (ZSTD_outBuffer){out, size, 0})
                                     : continue_deflate(section, out, size);
      if (filled && (ready + size < section->bytes.size || fits_checksum(section)))
        section->ready = ready + size;
      else
        section->damaged = true;
    }
    pthread_mutex_unlock(&section->lock);
  }
  return !section->damaged;
}

Bytes section_bytes(const ElfSection *section) { return section ? section->bytes : (Bytes){0}; }

Bytes section_whole(ElfSection *section) {
  return section_bytes(section_require(section, 0, UINT64_MAX) ? section : NULL);
}

const char *section_string(ElfSection *section, uint64_t offset) {
  for (uint64_t from = offset, end = 0; from < section_bytes(section).size; from = end) {
    end = MIN(from - from % CACHE_PAGE + CACHE_PAGE, section->bytes.size);
    if (!section_require(section, from, end)) break;
    if (memchr(section->bytes.data + from, 0, end - from))
      return (const char *)section->bytes.data + offset;
  }
  return NULL;
}

bool section_needs_inflating(const ElfSection *section) {
  return section_is_compressed(section) && !section->cached;
}

bool section_is_compressed(const ElfSection *section) { return section && section->buffer; }
bool section_is_damaged(const ElfSection *section) { return section && section->damaged; }

/* A zlib stream ends with one. A zstd stream seldom does, so it is summed itself. */
uint32_t section_checksum(ElfSection *section) {
  Bytes stream = section->stream;
  if (!section->checksum)
    section->checksum = section->is_zstd ? crc32_gzip_refl(0, stream.data, stream.size)
                                         : big_endian_uint(stream, stream.size - 4, 4);
  return section->checksum;
}

void section_load(ElfSection *section, const Cache *cache, const char *name) {
  if (!section_needs_inflating(section) || section->ready) return;
  section->cached = cache_entry_open(cache, name, section->bytes);
  /* As it opens a file, libdw looks for a .zdebug header and for the end of the last string. */
  if (section->cached) section_require(section, 0, GNU_HEADER_SIZE);
  if (section->cached) section_require(section, section->bytes.size - 1, UINT64_MAX);
}

static Bytes inflate_whole(void *section) { return section_whole(section); }

void section_store(ElfSection *section, Cache *cache, const char *name) {
  if (!section_needs_inflating(section) || !section->ready || section->was_stored) return;
  section->was_stored = true;
  cache_store(cache, name, section->bytes.size, inflate_whole, section);
}
