/* The ELF records at the start of a core. */
#include "coreinspect/image/write.h"

#include "elf_records.h"
#include "encoder.h"

void note_append(GString *notes, Platform platform, const char *owner, uint32_t type, Bytes data) {
  Encoder encoder = {notes, platform};
  encode_uint(encoder, strlen(owner) + 1, 4);
  encode_uint(encoder, data.size, 4);
  encode_uint(encoder, type, 4);
  encode_string(encoder, owner);
  encode_padding(encoder, 4);
  encode_bytes(encoder, data);
  encode_padding(encoder, 4);
}

static void encode_segment(Encoder encoder, const GElf_Phdr *segment) {
  bool is_wide = encoder.platform.word_size == sizeof(uint64_t);
  encode_uint(encoder, segment->p_type, 4);
  if (is_wide) encode_uint(encoder, segment->p_flags, 4);
  encode_word(encoder, segment->p_offset);
  encode_word(encoder, segment->p_vaddr);
  encode_word(encoder, 0);
  encode_word(encoder, segment->p_filesz);
  encode_word(encoder, segment->p_memsz);
  if (!is_wide) encode_uint(encoder, segment->p_flags, 4);
  encode_word(encoder, segment->p_align);
}

/* More segments than the header can count are counted in a section header. */
static void encode_header(Encoder encoder, uint16_t machine, uint32_t flags, uint64_t segments) {
  Platform platform = encoder.platform;
  bool has_section = segments >= PN_XNUM;
  const uint8_t identity[EI_NIDENT] = {
      ELFMAG0,
      ELFMAG1,
      ELFMAG2,
      ELFMAG3,
      platform.word_size == sizeof(uint64_t) ? ELFCLASS64 : ELFCLASS32,
      platform.is_big_endian ? ELFDATA2MSB : ELFDATA2LSB,
      EV_CURRENT};
  encode_bytes(encoder, bytes_of(identity, sizeof identity));
  encode_uint(encoder, ET_CORE, 2);
  encode_uint(encoder, machine, 2);
  encode_uint(encoder, EV_CURRENT, 4);
  encode_word(encoder, 0);
  encode_word(encoder, elf_header_size(platform));
  encode_word(encoder,
              has_section ? elf_header_size(platform) + segments * elf_segment_size(platform) : 0);
  encode_uint(encoder, flags, 4);
  const size_t halves[] = {elf_header_size(platform),
                           elf_segment_size(platform),
                           MIN(segments, PN_XNUM),
                           has_section ? elf_section_size(platform) : 0,
                           has_section,
                           0};
  for (size_t i = 0; i < G_N_ELEMENTS(halves); i++) encode_uint(encoder, halves[i], 2);
}

static void encode_counting_section(Encoder encoder, uint64_t segments) {
  encode_uint(encoder, 0, 8);
  for (int i = 0; i < 4; i++) encode_word(encoder, 0);
  encode_uint(encoder, 0, 4);
  encode_uint(encoder, segments, 4);
  for (int i = 0; i < 2; i++) encode_word(encoder, 0);
}

uint64_t core_head_append(GString *out, const Arch *arch, uint32_t elf_flags, const GString *notes,
                          GArray *loads, uint64_t alignment) {
  Encoder encoder = {out, arch->platform};
  uint64_t segments = loads->len + 1;
  GElf_Phdr note = {.p_type = PT_NOTE, .p_filesz = notes->len, .p_align = 4};
  note.p_offset = elf_header_size(arch->platform) + segments * elf_segment_size(arch->platform) +
                  (segments >= PN_XNUM ? elf_section_size(arch->platform) : 0);
  encode_header(encoder, arch->machine, elf_flags, segments);
  encode_segment(encoder, &note);
  uint64_t end = (note.p_offset + notes->len + alignment - 1) & -alignment;
  FOR_EACH_ELEMENT (GElf_Phdr, load, loads) {
    load->p_offset = end;
    load->p_align = alignment;
    end += load->p_filesz;
    encode_segment(encoder, load);
  }
  if (segments >= PN_XNUM) encode_counting_section(encoder, segments);
  encode_bytes(encoder, bytes_of_string(notes));
  encode_padding(encoder, alignment);
  return end;
}
