#include "fit.h"

#include "coreinspect/debuginfo/landmarks.h"
#include "coreinspect/source/text.h"

enum { MOST_MOVED = 10000, MOST_LATER = 200 };

static bool has_md5(Bytes md5, const char *mark, const char *text, size_t size) {
  g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
  g_checksum_update(sum, (const guchar *)mark, -1);
  g_checksum_update(sum, (const guchar *)text, (gssize)size);
  g_autofree char *wanted = bytes_to_hex(md5);
  return strcmp(g_checksum_get_string(sum), wanted) == 0;
}

/* Two copies may differ in line ends, a final newline and a byte order mark. */
static bool is_same_text(Bytes md5, Bytes file, const GString *plain) {
  if (has_md5(md5, "", (const char *)file.data, file.size)) return true;
  g_autofree char *bare = g_strndup(plain->str, plain->len - g_str_has_suffix(plain->str, "\n"));
  g_auto(GStrv) lines = g_strsplit(bare, "\n", 0);
  for (const char *const *end = (const char *[]){"\n", "\r\n", NULL}; *end; end++) {
    g_autofree char *joined = g_strjoinv(*end, lines);
    g_autofree char *text = g_strconcat(joined, *end, NULL);
    for (const char *const *mark = (const char *[]){"", "\xef\xbb\xbf", NULL}; *mark; mark++)
      if (has_md5(md5, *mark, text, strlen(text)) || has_md5(md5, *mark, joined, strlen(joined)))
        return true;
  }
  return false;
}

typedef struct {
  const SourceText *source;
  GArray *landmarks;
} Evidence;

static bool matches(const char *pattern, const char *text) {
  return g_regex_match_simple(pattern, text, G_REGEX_RAW, 0);
}

static bool has_word(const char *text, const char *word) {
  for (const char *at = text; (at = strstr(at, word)); at++)
    if (word_length(at) == strlen(word) && (at == text || !word_length(at - 1))) return true;
  return false;
}

/* All that one use of a macro declares has the place of that use. */
static bool shares_place(const Evidence *evidence, const Landmark *landmark) {
  for (guint i = 0; i < evidence->landmarks->len && landmark->column; i++) {
    const Landmark *other = &g_array_index(evidence->landmarks, Landmark, i);
    if (other->name && other->line == landmark->line && other->column == landmark->column &&
        strcmp(other->name, landmark->name) != 0)
      return true;
  }
  return false;
}

/* True if a word of `text` is a part of `name`, as where a macro pastes its arguments together. */
static bool has_part_of(const char *text, const char *name) {
  for (const char *at = text; *at; at += MAX(word_length(at), 1))
    if (word_length(at) > 2 && memmem(name, strlen(name), at, word_length(at))) return true;
  return false;
}

/* Whether the word at `at` may be a macro that makes up `name`. Its definition is often in another
 * file, so this also goes by its looks. */
static bool may_expand_to(const Evidence *evidence, const Landmark *landmark, const char *name,
                          const char *at) {
  g_autofree char *word = g_strndup(at, word_length(at));
  if (!*word) return false;
  if (matches("^[A-Z_][A-Z0-9_]+$", word)) return true;
  const char *text = evidence->source->text->str;
  bool is_called = at[strlen(word) + strspn(at + strlen(word), " \t")] == '(';
  bool is_made_up = !has_word(text, name) || shares_place(evidence, landmark);
  if (!landmark->is_function) return is_called || is_made_up || matches("[A-Z]{2}", word);
  /* A function may be renamed by a prefix or suffix, as zlib's are, or wholly, as bison's are. */
  g_autofree char *definition = g_strdup_printf("#\\s*define\\s+%s\\b", word);
  return has_part_of(word, name) || matches(definition, text) ||
         (is_made_up && is_called && (has_part_of(at, name) || matches("[A-Z]{2}", word)));
}

static bool declares(const Evidence *evidence, const Landmark *landmark, Bytes line) {
  g_autofree char *name = g_strndup(landmark->name, word_length(landmark->name));
  /* Compilers do not mark all the names that they make up. */
  if (*name == '_' && (name[1] == '_' || g_ascii_isupper(name[1])) &&
      !has_word(evidence->source->text->str, name))
    return true;
  g_autofree char *text = g_strndup((const char *)line.data, line.size);
  if (landmark->column && evidence->source->starts_token) {
    const char *at = text + landmark->column - 1;
    /* The column of a method is that of its class, which may be lines above its name. */
    const char *head = (const char *)line.data + landmark->column - 1;
    g_autofree char *whole = g_strndup(head, strcspn(head, "({;"));
    bool is_named = landmark->is_function
                        ? has_word(at, name) || (strpbrk(at, ":<") && has_word(whole, name))
                        : g_str_has_prefix(at, name) && word_length(at) == strlen(name);
    return is_named || may_expand_to(evidence, landmark, name, at);
  }
  if (has_word(text, name) || matches("\\w!|\\$|#", text)) return true;
  for (const char *at = text; *at; at += MAX(word_length(at), 1))
    if (may_expand_to(evidence, landmark, name, at)) return true;
  return false;
}

static bool has_code_at(const SourceText *source, Bytes line, unsigned column) {
  /* Other compilers also point just past a token. */
  if (!source->starts_token) return line.size && column <= line.size + 1;
  const bool *starts = source->starts_token + ((const char *)line.data - source->text->str);
  return column ? column <= line.size && starts[column - 1] : !!memchr(starts, true, line.size);
}

/* With the landmark taken to be `shift` lines further down. */
static bool fits(const Evidence *evidence, const Landmark *landmark, int64_t shift) {
  Bytes line = source_text_line(evidence->source, landmark->line + shift);
  return line.data && has_code_at(evidence->source, line, landmark->column) &&
         (!landmark->name || declares(evidence, landmark, line));
}

static const Landmark *first_misfit(const Evidence *evidence, unsigned from_line, int64_t shift) {
  FOR_EACH_ELEMENT (const Landmark, landmark, evidence->landmarks)
    if (landmark->line >= from_line && !fits(evidence, landmark, shift)) return landmark;
  return NULL;
}

static int compare_lines(const void *first, const void *second) {
  const Landmark *a = first;
  const Landmark *b = second;
  return (a->line > b->line) - (a->line < b->line);
}

/* How far the nearest line that spells this declaration is from its place. */
static bool find_shift(const Evidence *evidence, const Landmark *landmark, int64_t *shift) {
  g_autofree char *name = g_strndup(landmark->name, word_length(landmark->name));
  if (!has_word(evidence->source->text->str, name)) return false;
  for (*shift = 0; *shift <= MOST_MOVED; *shift = (*shift <= 0) - *shift) {
    Bytes line = source_text_line(evidence->source, landmark->line + *shift);
    if (line.size && memmem(line.data, line.size, name, strlen(name)) &&
        fits(evidence, landmark, *shift))
      return true;
    /* A macro stands there, which could declare anything. */
    if (!*shift && fits(evidence, landmark, 0)) return false;
  }
  return false;
}

static bool calls(const Evidence *evidence, int64_t number, unsigned column, const char *callee) {
  Bytes rest =
      bytes_slice(source_text_line(evidence->source, number), MAX(column, 1) - 1, SIZE_MAX);
  size_t length = rest.size ? word_length((const char *)rest.data) : 0;
  return length > 2 && memmem(callee, strlen(callee), rest.data, length);
}

/* A function that ends by calling abort has no landmark after that call, so the name must tell. */
static bool call_has_moved(const Evidence *evidence, const SourceFrame *frame, const char *callee) {
  for (int64_t shift = 0; shift <= MOST_LATER; shift++)
    if (calls(evidence, frame->line + shift, frame->column, callee) &&
        !first_misfit(evidence, frame->line, shift))
      return shift;
  return false;
}

/* A few columns may fit other lines by chance. If the next declaration has moved, the frame's line
 * may have moved as far, and its own landmarks must rule that out. */
static bool may_have_moved(const Evidence *evidence, const SourceFrame *frame, const char *callee) {
  g_autoptr(GArray) later = frame_later_declarations(frame);
  g_array_sort(later, compare_lines);
  for (guint i = 0; i < MIN(later->len, MOST_LATER); i++) {
    int64_t shift = 0;
    if (!find_shift(evidence, &g_array_index(later, Landmark, i), &shift)) continue;
    while (shift && first_misfit(evidence, frame->line, shift)) shift += shift < 0 ? 1 : -1;
    return shift;
  }
  return callee && call_has_moved(evidence, frame, callee);
}

char *source_misfit(Bytes file, const SourceFrame *frame, const char *callee) {
  Bytes md5 = frame_file_md5(frame);
  g_auto(SourceText) source = source_text_read(file, !md5.size && frame_is_c_family(frame));
  if (md5.size)
    return is_same_text(md5, file, source.text)
               ? NULL
               : g_strdup("does not have the checksum that the compiler recorded");
  g_autoptr(GArray) landmarks = frame_landmarks(frame);
  g_array_sort(landmarks, compare_lines);
  const Evidence evidence = {&source, landmarks};
  const Landmark *misfit = first_misfit(&evidence, 0, 0);
  if (misfit)
    return g_strdup_printf("does not have %s where the debug info puts it, on line %u",
                           misfit->name ? misfit->name : "code", misfit->line);
  if (!may_have_moved(&evidence, frame, callee)) return NULL;
  return g_strdup_printf("has gained or lost lines, and line %u may have moved", frame->line);
}
