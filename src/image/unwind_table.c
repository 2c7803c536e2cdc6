#include "coreinspect/image/module.h"

/* .eh_frame_hdr has a sorted table of each function's start and its entry in .eh_frame, both
 * relative to the header. */
Range module_unwind_range(const Module *module, uint64_t address) {
  static const char usual_encodings[] = "\x01\x1b\x03\x3b";
  enum { COUNT = 8, TABLE = 12, ROW_SIZE = 8, START = 8, SIZE = 12 };
  const GElf_Phdr *header = module->file ? module_header(module, PT_GNU_EH_FRAME) : NULL;
  if (!header) return (Range){0, 0};
  Bytes table = bytes_slice(module->file->bytes, header->p_offset, header->p_filesz);
  uint64_t base = module->bias + header->p_vaddr;
  uint64_t low = 0;
  uint64_t high = bytes_start_with(table, usual_encodings) ? bytes_uint(table, COUNT, 4) : 0;
  uint64_t start = 0;
  uint64_t entry = 0;
  while (low < high) {
    uint64_t middle = (low + high) / 2;
    Cursor row = cursor_at(table, TABLE + middle * ROW_SIZE);
    uint64_t first = base + sign_extend(cursor_uint(&row, 4), 32);
    *(first <= address ? &low : &high) = middle + (first <= address);
    if (first > address) continue;
    start = first;
    entry = sign_extend(cursor_uint(&row, 4), 32);
  }
  /* The entry's own start shows that its fields have the usual four bytes. */
  Bytes fields = bytes_slice(module->file->bytes, header->p_offset + entry, SIZE + 4);
  Range range = {start, start + bytes_uint(fields, SIZE, 4)};
  return base + entry + START + sign_extend(bytes_uint(fields, START, 4), 32) == start &&
                 range_contains(range, address)
             ? range
             : (Range){0, 0};
}

GArray *module_unwind_ranges(const Module *module) {
  enum { START = 8 };
  GArray *ranges = g_array_new(FALSE, FALSE, sizeof(Range));
  Bytes entries =
      module->file ? section_whole(elf_file_section(module->file, ".eh_frame")) : (Bytes){0};
  uint64_t base = 0;
  FOR_EACH_HEADER (load, module, PT_LOAD) {
    uint64_t offset =
        entries.size ? entries.data - module->file->bytes.data - load->p_offset : UINT64_MAX;
    if (offset < load->p_filesz) base = module->bias + load->p_vaddr + offset;
  }
  for (uint64_t at = 0, size = 0; base && (size = bytes_uint(entries, at, 4)); at += size + 4) {
    Cursor fields = cursor_at(entries, at + 4);
    bool is_of_function = cursor_uint(&fields, 4);
    uint64_t start = base + at + START + sign_extend(cursor_uint(&fields, 4), 32);
    Range range = {start, start + cursor_uint(&fields, 4)};
    if (is_of_function && range_contains(module->range, start)) g_array_append_val(ranges, range);
  }
  ranges_sort(ranges);
  return ranges;
}
