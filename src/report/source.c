#include "source.h"

#include "coreinspect/base/text.h"
#include "source_fit.h"
#include "source_text.h"

enum { TAB_WIDTH = 8, LONGEST_LINE = 400, MOST_LINES = 40 };

typedef struct {
  GMappedFile *mapped;
  SourceText text; /* read on first use */
} SourceFile;

static void source_file_destroy(void *data) {
  g_autofree SourceFile *file = data;
  if (file) g_mapped_file_unref(file->mapped);
  if (file && file->text.text) source_text_clear(&file->text);
}

/* Builds move, so the longest ending of the path that exists under a source directory wins. */
static SourceFile *find_source(Builder *builder, const char *path) {
  void *known = NULL;
  if (!builder->sources)
    builder->sources = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, source_file_destroy);
  if (g_hash_table_lookup_extended(builder->sources, path, NULL, &known)) return known;
  g_autofree char *plain = g_canonicalize_filename(path, "/");
  GMappedFile *found = NULL;
  for (const char *ending = plain; ending && !found; ending = strchr(ending + 1, '/'))
    for (char **root = builder->options->source_dirs; root && *root && !found; root++)
      found = source_file_open(*root, ending);
  SourceFile *file = found ? g_memdup2(&(SourceFile){.mapped = found}, sizeof *file) : NULL;
  g_hash_table_insert(builder->sources, g_strdup(path), file);
  return file;
}

Bytes builder_read_source(void *builder, const SourceFrame *frame) {
  const SourceFile *file = find_source(builder, frame->file);
  return file && source_fits(builder, frame) ? bytes_of_mapping(file->mapped) : (Bytes){NULL, 0};
}

const SourceText *builder_source_text(Builder *builder, const char *path) {
  SourceFile *file = find_source(builder, path);
  if (file && !file->text.text)
    file->text = source_text_read(bytes_of_mapping(file->mapped), false);
  return file ? &file->text : NULL;
}

static char *line_of(const SourceText *text, int64_t number) {
  Bytes line = source_text_line(text, number);
  return line.data ? g_strndup((const char *)line.data, MIN(line.size, LONGEST_LINE)) : NULL;
}

/* The first `length` bytes as they will be displayed, so that a mark can be placed by width. */
static char *displayed(const char *line, size_t length) {
  GString *out = g_string_new(NULL);
  for (const char *end = line + length; line < end; line++) {
    size_t run = MIN(strcspn(line, "\t"), (size_t)(end - line));
    text_append_escaped(out, line, run, 0);
    line += run;
    if (line < end)
      g_string_append_printf(out, "%*s", (int)(TAB_WIDTH - text_width(out->str) % TAB_WIDTH), "");
  }
  return g_string_free(out, FALSE);
}

static json_t *character_offset(const char *line, int64_t column) {
  while (column > 0 && (line[column] & 0xc0) == 0x80) column--;
  g_autofree char *before = displayed(line, column);
  return json_integer(g_utf8_strlen(before, -1));
}

static json_t *build_line(const SourceSpan *span, int64_t number, char *line) {
  line[strcspn(line, "\r\n")] = '\0';
  int64_t length = (int64_t)strlen(line);
  g_autofree char *text = displayed(line, length);
  json_t *entry = json_pack("{sI ss}", "number", (json_int_t)number, "text", text);
  bool is_one_line = span->end_line <= span->line;
  if (number != span->line || span->column < 0 || span->column >= length ||
      (is_one_line && (span->end_column <= span->column || span->end_column > length)))
    return entry;
  put(entry, "mark_start", character_offset(line, span->column));
  if (is_one_line) put(entry, "mark_end", character_offset(line, span->end_column));
  return entry;
}

json_t *build_source(Builder *builder, const SourceSpan *span, int64_t before, int64_t after) {
  json_t *lines = json_array();
  const SourceText *file = builder_source_text(builder, span->file);
  /* If the file has changed since, the line that the program saw is the true one. */
  g_autofree char *on_disk = file && span->cached_line ? line_of(file, span->line) : NULL;
  g_autofree char *cached = g_strdup(span->cached_line);
  if (cached && (!on_disk || strcmp(g_strchomp(on_disk), g_strchomp(cached)) != 0)) file = NULL;
  if (file && !cached && !span->is_checked && !source_text_has_span(file, span)) file = NULL;
  for (int64_t offset = -CLAMP(before, 0, MOST_LINES);
       offset <= after && span->line > 0 && span->line <= INT32_MAX; offset++) {
    int64_t number = span->line + offset;
    g_autofree char *line = file && number > 0 ? line_of(file, number)
                            : offset == 0      ? g_strdup(span->cached_line)
                                               : NULL;
    if (line) json_array_append_new(lines, build_line(span, number, line));
  }
  json_t *source = json_pack("{so sI}", "file", builder_text(builder, span->file), "line",
                             (json_int_t)span->line);
  if (span->column >= 0) {
    put(source, "column", json_integer(span->column));
    put(source, "end_line", json_integer(span->end_line));
    put(source, "end_column", json_integer(span->end_column));
  }
  put(source, "lines", lines);
  return source;
}

bool source_fits(Builder *builder, const SourceFrame *frame) {
  const SourceFile *file = find_source(builder, frame->file);
  const Cause *cause = builder->cause;
  bool has_callee = cause->blamed && position_at(cause->stack, cause->blamed).source == frame;
  const char *callee =
      has_callee ? position_at(cause->stack, cause->blamed - 1).source->function : NULL;
  g_autofree char *misfit =
      file ? source_misfit(bytes_of_mapping(file->mapped), frame, callee) : NULL;
  if (misfit)
    builder_warn(builder, "source-mismatch", "the %s under --source-dir is not shown: it %s",
                 path_basename(frame->file), misfit);
  return !misfit;
}
