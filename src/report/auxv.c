/* What the kernel told the program as it started. */
#include "table.h"

typedef enum { AS_NUMBER, AS_BITS, AS_STRING } Form;

#define ENTRY(name, form, meaning) \
  { #name, meaning, name, form }
static const struct Entry {
  const char *name, *meaning;
  uint64_t type;
  Form form;
} entries[] = {
    ENTRY(AT_PHDR, AS_BITS, "the program's segment headers"),
    ENTRY(AT_PHENT, AS_NUMBER, "the size of each"),
    ENTRY(AT_PHNUM, AS_NUMBER, "their number"),
    ENTRY(AT_PAGESZ, AS_NUMBER, "the size of a page"),
    ENTRY(AT_BASE, AS_BITS, "the dynamic linker"),
    ENTRY(AT_FLAGS, AS_BITS, "flags"),
    ENTRY(AT_ENTRY, AS_BITS, "the program's entry point"),
    ENTRY(AT_UID, AS_NUMBER, "real user"),
    ENTRY(AT_EUID, AS_NUMBER, "effective user"),
    ENTRY(AT_GID, AS_NUMBER, "real group"),
    ENTRY(AT_EGID, AS_NUMBER, "effective group"),
    ENTRY(AT_PLATFORM, AS_STRING, "the platform"),
    ENTRY(AT_HWCAP, AS_BITS, "the CPU's features"),
    ENTRY(AT_HWCAP2, AS_BITS, "more of the CPU's features"),
    ENTRY(AT_CLKTCK, AS_NUMBER, "ticks in a second"),
    ENTRY(AT_SECURE, AS_NUMBER, "1 if it was started with more rights, as by setuid"),
    ENTRY(AT_RANDOM, AS_BITS, "16 random bytes"),
    ENTRY(AT_EXECFN, AS_STRING, "the path that was run"),
    ENTRY(AT_SYSINFO_EHDR, AS_BITS, "the vDSO"),
};

static void add_entry(Reporter *reporter, json_t *table, uint64_t type, uint64_t value) {
  enum { LONGEST_STRING = 4096 };
  const struct Entry *entry = &(struct Entry){"", "", type, AS_BITS};
  for (size_t i = 0; i < G_N_ELEMENTS(entries); i++)
    if (entries[i].type == type) entry = &entries[i];
  g_autoptr(GString) meaning = g_string_new(entry->meaning);
  g_autoptr(GString) string = g_string_new(NULL);
  if (entry->form == AS_STRING &&
      !process_read_string(reporter->process, value, LONGEST_STRING, string))
    g_string_append_printf(meaning, ", \"%s\"", string->str);
  Digits digits = entry->form == AS_NUMBER ? decimal_digits((int64_t)value) : hex_digits(value);
  TABLE_ADD(reporter, table, decimal_digits((int64_t)type).text, entry->name, digits.text,
            meaning->str);
}

json_t *reporter_auxv_table(Reporter *reporter) {
  Cursor words = cursor_over(reporter->process->core->auxv);
  json_t *table = table_create(words.left);
  if (words.left)
    TABLE_ADD(reporter, table, "Type", "Name", "Value", "Meaning");
  else
    TABLE_ADD(reporter, table, "The core has no auxiliary vector.");
  for (uint64_t type = 0; (type = cursor_word(&words)) != AT_NULL;)
    add_entry(reporter, table, type, cursor_word(&words));
  return table;
}
