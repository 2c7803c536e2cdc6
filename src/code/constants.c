/* The strings that a binary was built with. */
#include "coreinspect/code/reader.h"

enum { LONGEST_CONSTANT = 1024, SHORTEST_PREFIX = 4 };

bool code_read_constant(const Process *process, uint64_t address, GString *text) {
  const Module *module = process_module_at(process, address);
  const GElf_Phdr *load = module && !module->is_generated ? module_load_at(module, address) : NULL;
  size_t start = text->len;
  bool is_text = load && !(load->p_flags & PF_W) && module->file &&
                 !(load->p_flags & PF_X &&
                   range_contains(elf_file_code_range(module->file), address - module->bias)) &&
                 !process_read_string(process, address, LONGEST_CONSTANT, text) &&
                 text->len > start + 1 && g_utf8_validate(text->str + start, -1, NULL);
  for (size_t i = start; is_text && i < text->len; i++)
    is_text = !g_ascii_iscntrl(text->str[i]) || g_ascii_isspace(text->str[i]);
  if (!is_text) g_string_truncate(text, start);
  return is_text;
}

size_t code_constant_prefix(const Module *module, const char *text) {
  if (!module || !module->file || module->is_generated || strlen(text) < SHORTEST_PREFIX) return 0;
  Bytes constants = section_whole(elf_file_section(module->file, ".rodata"));
  const char *end = (const char *)constants.data + constants.size;
  size_t longest = 0;
  for (const char *at = (const char *)constants.data;
       at && (at = memmem(at, end - at, text, SHORTEST_PREFIX)); at++) {
    size_t length = strnlen(at, end - at);
    if (length > longest && strncmp(at, text, length) == 0) longest = length;
  }
  return longest;
}
