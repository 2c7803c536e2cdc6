/* x86's vector and mask registers, which XSAVE stores in pieces. */
#include "coreinspect/arch/named_registers.h"

enum { SSE = 1, AVX, MASKS = 5, UPPER_HALVES, UPPER_REGISTERS };
enum { XMM_OFFSET = 160, KERNELS_PART = 464, HEADER = 512, AVX_OFFSET = 576 };

typedef struct {
  Bytes bytes;
  uint64_t features;
} Area;

static Absence read_piece(Area area, unsigned component, uint64_t offset, size_t size,
                          uint8_t *out) {
  Bytes piece = bytes_slice(area.bytes, offset, size);
  if (!(area.features >> component & 1) || !piece.data || piece.size < size)
    return ABSENT_NOT_DUMPED;
  /* A component that is all zeros need not be stored. */
  if (bytes_uint(area.bytes, HEADER, 8) >> component & 1)
    memcpy(out, piece.data, size);
  else
    memset(out, 0, size);
  return PRESENT;
}

/* Intel leaves room for MPX before AVX-512, and AMD does not. Only the size tells which it is. */
static uint64_t find_masks(Area area) {
  enum { AMD = 832, INTEL = 1088, AVX_512_SIZE = 1600, KEYS_SIZE = 8 };
  if (area.bytes.size >= INTEL + AVX_512_SIZE) return INTEL;
  return area.bytes.size - (AMD + AVX_512_SIZE) <= KEYS_SIZE ? AMD : area.bytes.size;
}

Absence xsave_read_register(const NamedRegister *named, Bytes saved, bool is_of_signal,
                            uint8_t bytes[WIDEST_REGISTER]) {
  enum { SIGNAL_MAGIC = 0x46505853, MASKS_SIZE = 64, HALVES_SIZE = 512 };
  Area area = {saved, bytes_uint(saved, KERNELS_PART, 8)};
  if (is_of_signal) {
    if ((uint32_t)area.features != SIGNAL_MAGIC) return ABSENT_NOT_SAVED;
    uint64_t size = bytes_uint(saved, KERNELS_PART + 16, 4);
    if (saved.size < MIN(size, 4096)) return ABSENT_NOT_DUMPED;
    area = (Area){bytes_slice(saved, 0, size), bytes_uint(saved, KERNELS_PART + 8, 8)};
  }
  uint64_t number = named->place;
  uint64_t masks = find_masks(area);
  if (named->kind == REGISTER_INTEGER) return read_piece(area, MASKS, masks + 8 * number, 8, bytes);
  if (number >= 16)
    return read_piece(area, UPPER_REGISTERS, masks + MASKS_SIZE + HALVES_SIZE + 64 * (number - 16),
                      named->size, bytes);
  Absence absence = read_piece(area, SSE, XMM_OFFSET + 16 * number, 16, bytes);
  if (!absence && named->size > 16)
    absence = read_piece(area, AVX, AVX_OFFSET + 16 * number, 16, bytes + 16);
  if (!absence && named->size > 32)
    absence = read_piece(area, UPPER_HALVES, masks + MASKS_SIZE + 32 * number, 32, bytes + 32);
  return absence;
}
