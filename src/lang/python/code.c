/* Code objects and the places in them, each read once however many frames stand there. */
#include "coreinspect/base/text.h"
#include "private.h"

void python_code_destroy(PythonCode *code) {
  g_hash_table_unref(code->by_offset);
  g_ptr_array_unref(code->sites);
  g_byte_array_unref(code->lines);
  g_free(code->name);
  g_free(code->file);
  g_free(code);
}

static bool spend(Python *python, Reader *reader, uint64_t bytes) {
  if (!reader->absence && bytes > python->bytes_left) reader->absence = ABSENT_OVER_BUDGET;
  if (!reader->absence) python->bytes_left -= bytes;
  return !reader->absence;
}

static void read_line_table(Python *python, Reader *reader, uint64_t object, GByteArray *table) {
  uint64_t size = object_length(reader, object, FLAG_BYTES);
  uint64_t contents = bytes_contents(reader, object);
  if (!reader_expect(reader, !reader_uint(reader, contents + size, 1)) ||
      !spend(python, reader, size))
    return;
  g_byte_array_set_size(table, size);
  reader->absence = process_read(python->process, contents, table->data, size);
}

static PythonCode *read_code(Python *python, Reader *reader, uint64_t address) {
  const PythonLayout *layout = reader->layout;
  if (!reader_expect(reader, object_is(reader, address, "code"))) return NULL;
  PythonCode *code = g_new(PythonCode, 1);
  *code = (PythonCode){.address = address,
                       .size = INT32_MAX,
                       .lines = g_byte_array_new(),
                       .sites = g_ptr_array_new_with_free_func(g_free),
                       .by_offset = g_hash_table_new(NULL, NULL)};
  code->name = string_as_name(reader, reader_word(reader, address + layout->code.name));
  code->file = string_as_name(reader, reader_word(reader, address + layout->code.file));
  code->first_line = reader_int(reader, address + layout->code.first_line);
  if (layout->code.instructions) {
    code->first_traceable = 2 * (int64_t)reader_int(reader, address + layout->code.first_traceable);
    code->size = 2 * (int64_t)(uint32_t)object_word(reader, address, 0);
    reader_expect(reader, code->first_traceable >= 0 && code->first_traceable <= code->size + 4);
  }
  read_line_table(python, reader, reader_word(reader, address + layout->code.lines), code->lines);
  if (spend(python, reader, sizeof *code + strlen(code->name) + strlen(code->file))) return code;
  python_code_destroy(code);
  return NULL;
}

/* A module's name says where in its file's path the package begins. The main one is __main__, even
 * if it is in a package. */
static const char *find_package_path(const Python *python, uint64_t frame, const char *file) {
  static const char *const keys[] = {"__name__", "__package__"};
  Reader reader = reader_of(python);
  uint64_t globals = reader_word(&reader, frame + python->layout.frame.globals);
  const char *base = path_basename(file);
  bool is_package = strcmp(base, "__init__.py") == 0;
  for (size_t i = 0; i < G_N_ELEMENTS(keys); i++) {
    uint64_t string = dict_find(&reader, globals, keys[i]);
    if (!string || !(object_flags(&reader, string) & FLAG_STRING)) return NULL;
    g_autofree char *name = g_strdelimit(string_as_name(&reader, string), ".", '/');
    g_autofree char *path = i || is_package ? g_strconcat("/", name, "/", base, NULL)
                                            : g_strconcat("/", name, ".py", NULL);
    const char *own = g_str_has_suffix(file, path) ? file + strlen(file) - strlen(path + 1) : NULL;
    if (own && own < base) return own;
  }
  return NULL;
}

PythonCode *python_code_of(Python *python, Reader *reader, uint64_t frame) {
  uint64_t address = reader_word(reader, frame + reader->layout->frame.code) &
                     ~(uint64_t)reader->layout->frame.pointer_tags;
  if (reader->absence) return NULL;
  PythonCode *code = g_hash_table_lookup(python->codes, GSIZE_TO_POINTER(address));
  if (!code && (code = read_code(python, reader, address))) {
    code->package_path = find_package_path(python, frame, code->file);
    g_hash_table_insert(python->codes, GSIZE_TO_POINTER(address), code);
  }
  return code;
}

/* One call is several instructions, and which a frame stands at depends on how warm it is. */
static PythonSite *site_with_span(PythonCode *code, PythonSpan span) {
  FOR_EACH_POINTER (PythonSite, site, code->sites)
    if (memcmp(&site->span, &span, sizeof span) == 0) return site;
  PythonSite *site = g_new(PythonSite, 1);
  *site = (PythonSite){{code->name, code->file, span.line, .column = span.column + 1U,
                        .package_path = code->package_path},
                       code->first_line,
                       span,
                       code};
  g_ptr_array_add(code->sites, site);
  return site;
}

const PythonSite *python_site_at(Python *python, Reader *reader, PythonCode *code, int64_t offset) {
  /* Before its first instruction, a frame stands one short of it. */
  if (!code || !reader_expect(reader, offset >= -2 && offset < code->size)) return NULL;
  PythonSite *site = g_hash_table_lookup(code->by_offset, GSIZE_TO_POINTER(offset));
  if (site || !spend(python, reader, sizeof *site + code->lines->len)) return site;
  Bytes lines = bytes_of(code->lines->data, code->lines->len);
  site = site_with_span(
      code, python_span_at(reader->layout->code.line_encoding, lines, code->first_line, offset));
  g_hash_table_insert(code->by_offset, GSIZE_TO_POINTER(offset), site);
  return site;
}
