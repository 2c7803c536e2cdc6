#include "coreinspect/privacy/masker.h"

#include "coreinspect/privacy/key_pieces.h"
#include "coreinspect/privacy/kinds.h"
#include "word_shape.h"

#define WORD_BREAKS " \t\r\n,;:=&@?()[]{}<>\"'`"

enum { SHORTEST_VALUE = 4, SHORTEST_PREFIX = 5, SHORTEST_IN_PATH = 8, BITS_IN_ROUND = 10 };

/* Where a value is masked. One that could be a name by chance is left in names. */
typedef enum { IN_PROSE, IN_PATHS, EVERYWHERE } Reach;

typedef struct {
  Reach reach;
  char text[];
} HiddenValue;

struct Masker {
  unsigned shown;
  bool suspects_more;
  GSList *values[256]; /* by their first byte */
  Reach widest;
};

Masker *masker_create(unsigned shown) {
  return g_memdup2(&(Masker){.shown = shown}, sizeof(Masker));
}

void masker_destroy(Masker *masker) {
  for (size_t i = 0; i < G_N_ELEMENTS(masker->values); i++)
    g_slist_free_full(masker->values[i], g_free);
  g_free(masker);
}

void masker_suspect_more(Masker *masker) { masker->suspects_more = true; }

static void add_value(Masker *masker, const char *text, size_t length, bool is_announced) {
  if (length < SHORTEST_VALUE || word_is_remark(text, length)) return;
  bool is_plain = word_is_plain(text, length);
  if (is_announced ? *text == '/' && word_is_path(text, length)
                   : is_plain || word_is_path(text, length))
    return;
  HiddenValue *value = g_malloc0(sizeof *value + length + 1);
  memcpy(value->text, text, length);
  value->reach = is_plain || length < SHORTEST_IN_PATH             ? IN_PROSE
                 : is_announced || word_is_scrambled(text, length) ? EVERYWHERE
                                                                   : IN_PATHS;
  masker->widest = MAX(masker->widest, value->reach);
  GSList **list = &masker->values[(unsigned char)*text];
  *list = g_slist_prepend(*list, value);
}

static void mark_scrambled_words(const char *text, bool *marks) {
  for (size_t at = 0, size = 0; text[at]; at += size + (text[at + size] != '\0')) {
    size = strcspn(text + at, WORD_BREAKS);
    if (word_is_scrambled(text + at, size) && !word_is_path(text + at, size))
      memset(marks + at, true, size);
  }
}

/* A program takes a URL or a list of options apart before it complains of a part. */
static void add_parts(Masker *masker, const char *text) {
  size_t length = strlen(text);
  if (strcspn(text, WORD_BREAKS) == length || word_is_path(text, length)) return;
  g_autofree bool *marks = g_new0(bool, length + 1);
  mark_credentials(text, TEXT_PROSE, marks);
  mark_scrambled_words(text, marks);
  for (size_t at = 0, end = 0; at < length; at = end + 1) {
    for (end = at; marks[end];) end++;
    add_value(masker, text + at, end - at, true);
  }
}

void masker_add(Masker *masker, const char *word, const char *before) {
  size_t name = strspn(word, G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-.");
  /* Base64 ends in = too. */
  bool is_pair = word[name] == '=' && word[name + 1] != '=' &&
                 (word[name + 1] || !word_is_scrambled(word, name));
  bool follows_option = before && *before == '-' && !strchr(before, '=') && *word != '-';
  is_pair &= !follows_option || !name_announces_secret(before, strlen(before));
  const char *option = is_pair ? word : follows_option ? before : "";
  size_t option_length = strcspn(option, "=");
  const char *value = is_pair ? word + name + 1 : word;
  bool is_announced = name_announces_secret(option, option_length);
  guint64 number = 0;
  if (!is_announced && g_ascii_string_to_unsigned(value, 10, 0, G_MAXUINT64, &number, NULL) &&
      (word_names_quantity(option, option_length) || bits_to_describe(number) <= BITS_IN_ROUND))
    return;
  add_value(masker, value, strlen(value), is_announced);
  add_parts(masker, value);
  /* -pVALUE */
  if (!is_pair && *word == '-' && g_ascii_isalpha(word[1]))
    add_value(masker, word + 2, strlen(word + 2), false);
}

/* How much of `text` spells the value, or as much of it as a cut has left; else 0. */
static size_t match(const char *text, const HiddenValue *value, bool starts_word) {
  size_t size = 0;
  while (text[size] && text[size] == value->text[size]) size++;
  const char *end = text + size;
  bool is_word = starts_word && !g_ascii_isalnum(*end);
  if (!value->text[size]) return is_word || value->reach > IN_PROSE ? size : 0;
  bool is_cut = g_str_has_prefix(end, "...") || strchr("\r\n\"'", *end) ||
                (value->reach == EVERYWHERE && g_ascii_isalnum(end[-1]));
  if (!is_word || !is_cut || size < SHORTEST_PREFIX) return 0;
  return word_is_plain(text, size) || word_is_path(text, size) ? 0 : size;
}

static void mark_secrets(const Masker *masker, const char *text, TextKind kind, bool *marks) {
  if (!(masker->shown & PRIVATE_STRINGS)) mark_credentials(text, kind, marks);
  Reach needed = kind != TEXT_NAME ? IN_PROSE : strchr(text, '/') ? IN_PATHS : EVERYWHERE;
  for (const char *at = text; *at && needed <= masker->widest; at++)
    for (const GSList *item = masker->values[(unsigned char)*at]; item; item = item->next)
      if (((const HiddenValue *)item->data)->reach >= needed)
        memset(marks + (at - text), true,
               match(at, item->data, at == text || !g_ascii_isalnum(at[-1])));
}

/* The byte that a URL (after %) or C and JSON (after \) spell at `text`. Returns its length. */
static size_t read_escape(const char *text, char sign, char *byte) {
  *byte = *text;
  if (*text != sign || !text[1]) return 1;
  size_t lead = sign == '%' ? 1 : text[1] == 'x' ? 2 : g_str_has_prefix(text, "\\u00") ? 4 : 0;
  if (lead && g_ascii_isxdigit(text[lead]) && g_ascii_isxdigit(text[lead + 1])) {
    *byte =
        (char)MAX(g_ascii_xdigit_value(text[lead]) << 4 | g_ascii_xdigit_value(text[lead + 1]), 1);
    return lead + 2;
  }
  if (sign == '%') return 1;
  *byte = (char)(text[1] == 'n' ? '\n' : text[1] == 't' ? '\t' : text[1] == 'r' ? '\r' : text[1]);
  return 2;
}

static void mark_escaped(const Masker *masker, const char *text, TextKind kind, char sign,
                         bool *marks) {
  g_autofree char *decoded = g_malloc0(strlen(text) + 1);
  g_autofree bool *found = g_new0(bool, strlen(text) + 1);
  for (size_t at = 0, i = 0; text[at]; i++) at += read_escape(text + at, sign, decoded + i);
  mark_secrets(masker, decoded, kind, found);
  for (size_t at = 0, i = 0, size = 0; text[at]; at += size, i++) {
    size = read_escape(text + at, sign, decoded + i);
    if (found[i]) memset(marks + at, true, size);
  }
}

static size_t user_name_length(const char *name) {
  enum { SHORTEST_SURNAME = 3 };
  static const char ends[] = "/ \t\r\n\"'`:,;()[]{}<>|";
  size_t length = strcspn(name, ends);
  size_t surname = length && name[length] == ' ' ? strcspn(name + length + 1, ends) : 0;
  if (surname >= SHORTEST_SURNAME && name[length + 1 + surname] == '/') length += 1 + surname;
  const char *escape = memchr(name, '\\', length);
  if (escape && strchr("nrt\"'", escape[1])) length = escape - name;
  while (length && strchr(".!?", name[length - 1])) length--;
  return length;
}

void hide_user_names(GString *text) {
  static const char *const homes[] = {"/home/", "/Users/"};
  if (!memchr(text->str, '/', text->len)) return;
  /* A relative path may start with one. */
  g_string_prepend_c(text, '/');
  for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
    gssize name = 0;
    for (const char *home; (home = strstr(text->str + name, homes[i]));) {
      name = home + strlen(homes[i]) - text->str;
      gssize length = (gssize)user_name_length(text->str + name);
      if (length) g_string_insert(g_string_erase(text, name, length), name, "USER");
    }
  }
  g_string_erase(text, 0, 1);
}

char *masker_apply(const Masker *masker, const char *text, TextKind kind) {
  if (masker->shown & PRIVATE_HOME) return NULL;
  size_t length = strlen(text);
  g_autofree bool *marks = g_new0(bool, length + 1);
  mark_secrets(masker, text, kind, marks);
  for (const char *sign = "%\\"; *sign; sign++)
    if (strchr(text, *sign)) mark_escaped(masker, text, kind, *sign, marks);
  if (masker->suspects_more && kind == TEXT_PROSE) mark_scrambled_words(text, marks);
  if (!memchr(marks, true, length) && !strstr(text, "home/") && !strstr(text, "Users/"))
    return NULL;
  g_autoptr(GString) masked = g_string_sized_new(length);
  for (size_t at = 0; at < length; at++)
    if (!marks[at] || !marks[at + 1])
      g_string_append_len(masked, marks[at] ? HIDDEN_MARK : text + at, marks[at] ? -1 : 1);
  hide_user_names(masked);
  return strcmp(masked->str, text) != 0 ? g_utf8_make_valid(masked->str, -1) : NULL;
}
