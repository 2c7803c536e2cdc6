#include <elf.h>
#include <isa-l/crc.h>
#include <pthread.h>
#include <stdatomic.h>
#include <sys/mman.h>

#include "inflater.h"
#include "section_private.h"
#include "sparse_inflate.h"

enum {
  COMPRESS_ZSTD = 2, /* ELFCOMPRESS_ZSTD, which older C libraries lack */
  ZLIB_HEADER_SIZE = 2,
  GNU_HEADER_SIZE = 12,
  STEP = 128 << 10,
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
  bool is_zstd, is_in_mapped_file;
  /* It is inflated in one of two ways: all from its start up to `ready`, or sparsely. */
  bool is_sparse;
  Inflater *inflater;
  SparseInflate *_Atomic sparse;
  atomic_bool is_checked;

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
  /* A huge page is slow to get after a pause, and a sparse section would fill little of it. */
  madvise(buffer, size, MADV_NOHUGEPAGE);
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
  Cursor input;
  if (storage == STORED_GNU_COMPRESSED) {
    size = big_endian_uint(stored, 4, 8);
    input = cursor_at(stored, GNU_HEADER_SIZE);
  } else {
    /* The header is three words: the codec in four bytes, the size and the alignment. */
    size_t word = stored.platform.word_size;
    codec = bytes_uint(stored, 0, 4);
    size = bytes_uint(stored, word, word);
    input = cursor_at(stored, 3 * word);
  }
  section->is_zstd = codec == COMPRESS_ZSTD;
  if (!section->is_zstd) cursor_take(&input, ZLIB_HEADER_SIZE);
  section->stream = bytes_of(input.at, input.left);
  /* The state of a zstd stream cannot be saved. */
  section->is_sparse = !section->is_zstd && size >= SECTION_LEAST_SPARSE;
  return (section->is_zstd || codec == ELFCOMPRESS_ZLIB) && size &&
         size / MAX_RATIO <= section->stream.size && reserve(section, NULL, size);
}

ElfSection *section_create(Bytes stored, SectionStorage storage, bool is_in_mapped_file) {
  ElfSection *section = g_new0(ElfSection, 1);
  section->is_in_mapped_file = is_in_mapped_file;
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
  g_clear_pointer(&section->inflater, inflater_destroy);
  if (section->sparse) sparse_inflate_destroy(section->sparse);
  g_free(section);
}

static bool fits_checksum(ElfSection *section) {
  return section->is_zstd ||
         isal_adler32(1, section->bytes.data, section->bytes.size) == section_checksum(section);
}

static SparseInflate *sparse_of(ElfSection *section) {
  if (section->sparse) return section->sparse;
  pthread_mutex_lock(&section->lock);
  if (!section->sparse)
    section->sparse = sparse_inflate_create(section->stream, section->is_in_mapped_file,
                                            section->buffer, section->bytes.size);
  pthread_mutex_unlock(&section->lock);
  return section->sparse;
}

static void inflate_sparsely(ElfSection *section, uint64_t start, uint64_t end) {
  SparseInflate *sparse = sparse_of(section);
  if (!sparse_inflate_fill(sparse, start, end) ||
      (sparse_inflate_is_whole(sparse) && !atomic_exchange(&section->is_checked, true) &&
       !fits_checksum(section)))
    section->damaged = true;
}

static void inflate_up_to(ElfSection *section, uint64_t end) {
  while (section->ready < end && !section->damaged) {
    pthread_mutex_lock(&section->lock);
    size_t ready = section->ready;
    if (ready < end && !section->damaged) {
      size_t size = MIN(section->bytes.size - ready, STEP);
      if (!section->inflater)
        section->inflater = inflater_create(section->stream, section->is_zstd);
      prepare_pages(section->buffer + ready, size);
      if (inflater_fill(section->inflater, section->buffer + ready, size) &&
          (ready + size < section->bytes.size || fits_checksum(section)))
        section->ready = ready + size;
      else
        section->damaged = true;
    }
    pthread_mutex_unlock(&section->lock);
  }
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
  if (!section->is_sparse)
    inflate_up_to(section, end);
  else if (start < end && !section->damaged)
    inflate_sparsely(section, start, end);
  return !section->damaged;
}

void section_approach(ElfSection *section, uint64_t end) {
  if (!section->is_sparse)
    section_require(section, 0, end);
  else if (!section->damaged && !sparse_inflate_scan(sparse_of(section), end))
    section->damaged = true;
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

bool section_is_sparse(const ElfSection *section) { return section && section->is_sparse; }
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
  if (!section_needs_inflating(section) || section->ready || section->sparse) return;
  /* All of it will be stored. */
  section->is_sparse = false;
  section->damaged = !reserve(section, section->buffer, section->bytes.size);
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
