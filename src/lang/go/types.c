/* Every Go binary describes its types for the collector and for reflection, the runtime's own
 * among them. So no offset here depends on the version. */
#include "runtime.h"

/* Offsets in a type's descriptor. */
enum { FLAGS = 20, KIND = 23, NAME = 40, ELEMENT = 48, FIELDS = 56 };
enum { HAS_EXTRA_STAR = 2, KIND_MASK = 31, MOST_FIELDS = 256, LONGEST_STRING = 4096 };
enum {
  KIND_BOOL = 1,
  KIND_INT64 = 6,
  KIND_UINTPTR = 12,
  KIND_FLOAT64 = 14,
  KIND_POINTER = 22,
  KIND_STRING = 24,
  KIND_STRUCT,
};

static char *read_text(const GoTable *table, uint64_t address, uint64_t length) {
  length = MIN(length, LONGEST_STRING);
  g_autofree char *text = g_malloc0(length + 1);
  return process_read(table->process, address, (uint8_t *)text, length) ? NULL
                                                                        : g_steal_pointer(&text);
}

char *go_string(const GoTable *table, uint64_t address) {
  uint64_t words[2];
  return process_read_words(table->process, address, words, 2)
             ? NULL
             : read_text(table, words[0], words[1]);
}

/* Flags, a length and the text. */
static char *name_at(const GoTable *table, uint64_t address) {
  Cursor cursor = cursor_over(go_file_bytes(table, address + 1, 2));
  uint64_t length = cursor_uleb(&cursor);
  return bytes_to_string(go_file_bytes(table, address + 3 - cursor.left, length));
}

/* What needs no relocation comes from the file, so that a shrunk core need not keep it. */
static uint64_t constant_at(const GoTable *table, uint64_t address, size_t size) {
  return bytes_number(go_file_bytes(table, address, size));
}

static unsigned kind_of(const GoTable *table, uint64_t type) {
  return constant_at(table, type + KIND, 1) & KIND_MASK;
}

static char *name_of(const GoTable *table, uint64_t type) {
  g_autofree char *name = name_at(table, table->types + constant_at(table, type + NAME, 4));
  return g_strdup(name + (*name && constant_at(table, type + FLAGS, 1) & HAS_EXTRA_STAR));
}

/* The linker sorts them by name. */
static uint64_t find_type(const GoTable *table, const char *wanted) {
  for (uint64_t low = 0, high = table->type_links.size / 4; low < high;) {
    uint64_t middle = (low + high) / 2;
    uint64_t type = table->types + bytes_uint(table->type_links, 4 * middle, 4);
    g_autofree char *name = name_of(table, type);
    int order = strcmp(name, wanted);
    if (!order) return type;
    if (order < 0)
      low = middle + 1;
    else
      high = middle;
  }
  return 0;
}

/* Moves `*type` on to that of the field. Behind a pointer, the offset starts anew. */
static bool enter_field(const GoTable *table, uint64_t *type, const char *wanted,
                        uint64_t *offset) {
  if (kind_of(table, *type) == KIND_POINTER) {
    *type = go_word(table, *type + ELEMENT);
    *offset = 0;
  }
  uint64_t count = constant_at(table, *type + FIELDS + GO_WORD, GO_WORD);
  uint64_t fields = go_word(table, *type + FIELDS);
  for (uint64_t i = 0; kind_of(table, *type) == KIND_STRUCT && i < MIN(count, MOST_FIELDS); i++) {
    uint64_t field[3];
    if (process_read_words(table->process, fields + i * sizeof field, field, 3)) break;
    g_autofree char *name = name_at(table, field[0]);
    if (strcmp(name, wanted) != 0) continue;
    *type = field[1];
    *offset += field[2];
    return true;
  }
  return false;
}

bool go_read_layout(GoTable *table) {
  enum { LARGEST_G = 4096 };
  GoLayout *layout = &table->layout;
  const struct {
    const char *path;
    uint64_t *offset;
    uint64_t size; /* 0 for any */
  } fields[] = {
      {"stack.lo", &layout->g_low, 8},         {"stack.hi", &layout->g_high, 8},
      {"_panic", &layout->g_panic, 8},         {"m", &layout->g_m, 8},
      {"sched.sp", &layout->g_sp, 8},          {"sched.pc", &layout->g_pc, 8},
      {"sched.g", &layout->g_self, 8},         {"sched.lr", &layout->g_link, 8},
      {"syscallsp", &layout->g_call_sp, 8},    {"syscallpc", &layout->g_call_pc, 8},
      {"atomicstatus", &layout->g_status, 4},  {"goid", &layout->g_id, 8},
      {"waitreason", &layout->g_reason, 1},    {"sig", &layout->g_signal, 4},
      {"sigcode0", &layout->g_code, 8},        {"sigcode1", &layout->g_address, 8},
      {"gopc", &layout->g_creator, 8},         {"startpc", &layout->g_start, 8},
      {"waiting", &layout->g_waiting, 8},      {"waiting.c", &layout->waiter_channel, 0},
      {"m.g0", &layout->m_system, 8},          {"m.gsignal", &layout->m_signal, 8},
      {"m.curg", &layout->m_current, 8},       {"m.procid", &layout->m_tid, 8},
      {"m.alllink", &layout->m_next, 8},       {"m.vdsoSP", &layout->m_vdso_sp, 8},
      {"m.vdsoPC", &layout->m_vdso_pc, 8},     {"_panic.arg", &layout->panic_value, 16},
      {"_panic.link", &layout->panic_next, 8}, {"_panic.recovered", &layout->panic_recovered, 1},
  };
  uint64_t g = find_type(table, "*runtime.g");
  for (size_t i = 0; g && i < G_N_ELEMENTS(fields); i++) {
    g_auto(GStrv) names = g_strsplit(fields[i].path, ".", -1);
    uint64_t type = g;
    for (char **name = names; *name; name++)
      if (!enter_field(table, &type, *name, fields[i].offset)) return false;
    if (fields[i].size && constant_at(table, type, GO_WORD) != fields[i].size) return false;
  }
  layout->g_size = g ? constant_at(table, go_word(table, g + ELEMENT), GO_WORD) : 0;
  return layout->g_size && layout->g_size <= LARGEST_G;
}

static char *scalar_text(const GoTable *table, uint64_t type, uint64_t data) {
  unsigned kind = kind_of(table, type);
  uint64_t size = constant_at(table, type, GO_WORD);
  uint64_t bits = 0;
  if (kind == KIND_STRING) return go_string(table, data);
  if (!kind || kind > KIND_FLOAT64 || size > GO_WORD ||
      process_read_uint(table->process, data, size, &bits))
    return NULL;
  if (kind == KIND_BOOL) return g_strdup(bits ? "true" : "false");
  if (kind <= KIND_INT64) return g_strdup_printf("%" G_GINT64_FORMAT, sign_extend(bits, 8 * size));
  if (kind <= KIND_UINTPTR) return g_strdup_printf("%" G_GUINT64_FORMAT, bits);
  return g_strdup_printf("%g", real_from_bits(bits, size));
}

/* By now the runtime has replaced an error or a Stringer with its text. */
char *go_panic_text(const GoTable *table, uint64_t address, bool *is_constant) {
  uint64_t value[2];
  if (process_read_words(table->process, address, value, 2)) return NULL;
  if (!value[0]) return g_strdup("nil");
  g_autofree char *name = name_of(table, value[0]);
  g_autofree char *text = scalar_text(table, value[0], value[1]);
  bool is_string = kind_of(table, value[0]) == KIND_STRING;
  *is_constant = is_string && go_file_bytes(table, go_word(table, value[1]), 1).size &&
                 !core_writable_segment_at(table->process->core, go_word(table, value[1]));
  if (!strchr(name, '.') && (text || is_string)) return g_steal_pointer(&text);
  if (!text) return *name ? g_strdup_printf("a value of type %s", name) : NULL;
  return g_strdup_printf(is_string ? "%s(\"%s\")" : "%s(%s)", name, text);
}
