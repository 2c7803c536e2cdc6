#include "coreinspect/privacy/value_screen.h"

#include <float.h>
#include <math.h>

#include "coreinspect/base/text.h"
#include "coreinspect/privacy/key_pieces.h"
#include "coreinspect/value/format.h"

enum { BYTE_BITS = 8, INT_BITS = 32, ADDRESS_BITS = 48 };

/* A number or a quoted string in the text of a value. */
typedef struct {
  KeyPiece piece;
  const char *start, *end;
  guint value;
  const char *list; /* the bracket before it, if it is an element and not a named member */
  bool is_string;
  bool is_pooled; /* it may be one piece of a key */
} Token;

typedef struct {
  ScreenedValue given;
  guint first_token;
  bool has_gap; /* some of it is absent, hidden or cut off */
} Entry;

struct ValueScreen {
  ScreenRules rules;
  GArray *entries, *tokens;
  GPtrArray *pool;
};

ValueScreen *value_screen_create(const ScreenRules *rules) {
  ValueScreen screen = {*rules, g_array_new(FALSE, FALSE, sizeof(Entry)),
                        g_array_new(FALSE, FALSE, sizeof(Token)), g_ptr_array_new()};
  return g_memdup2(&screen, sizeof screen);
}

void value_screen_destroy(ValueScreen *screen) {
  g_array_unref(screen->entries);
  g_array_unref(screen->tokens);
  g_ptr_array_unref(screen->pool);
  g_free(screen);
}

static Entry *entry_at(const ValueScreen *screen, guint index) {
  return &g_array_index(screen->entries, Entry, index);
}

static Token *token_at(const ValueScreen *screen, guint index) {
  return &g_array_index(screen->tokens, Token, index);
}

static bool is_in_name(char c) { return g_ascii_isalnum(c) || c == '_'; }

static const char *skip_string(const char *quote) {
  const char *at = quote + 1;
  while (*at && *at != *quote) at += *at == '\\' && at[1] ? 2 : 1;
  return at + (*at != '\0');
}

/* Four large sizes look like a key, unless their names or types say what they are. */
static bool names_quantity(const char *name, size_t length) {
  static const char *const words[] = {"size",   "len",   "length", "count", "off",
                                      "offset", "index", "time",   "flags"};
  for (size_t end = 1; end <= length; end++)
    for (size_t i = 0; i < G_N_ELEMENTS(words) && !g_ascii_islower(name[end]); i++)
      if (end >= strlen(words[i]) &&
          !g_ascii_strncasecmp(name + end - strlen(words[i]), words[i], strlen(words[i])))
        return true;
  return false;
}

/* The limits of the types, such as DBL_MAX and FLT_EPSILON, have many digits but plain bits. */
static bool read_fraction(Token *token) {
  enum { FEWEST_DIGITS = 5 };
  char *end = NULL;
  long double number = fabsl(strtold(token->start, &end));
  token->end = end;
  if (number < 0x1p64L && number == (uint64_t)number &&
      !memchr(token->start, 'e', end - token->start)) {
    token->piece.magnitude = (uint64_t)number;
    return number < 1e15L;
  }
  const char *first = token->start + strspn(token->start, "-0.");
  size_t length = strspn(first, G_CSET_DIGITS ".");
  size_t digits = length - (memchr(first, '.', length) != NULL);
  int exponent = 0;
  long double mantissa =
      digits > FLT_DECIMAL_DIG ? frexpl(number, &exponent) : frexpf((float)number, &exponent);
  token->piece.exponent = exponent * 3 / 10;
  bool is_limit =
      mantissa < 0.5L + 1e-15L || mantissa > 1 - (digits > FLT_DECIMAL_DIG ? 1e-15L : 1e-7L);
  token->piece.digits = digits < FEWEST_DIGITS || (is_limit && mantissa > 0) ? 0 : digits;
  return token->piece.digits;
}

static void read_number(const ValueScreen *screen, Token *token) {
  const ScreenRules *rules = &screen->rules;
  KeyPiece *piece = &token->piece;
  const char *at = token->start + (*token->start == '-');
  unsigned base = g_str_has_prefix(at, "0x") ? 16 : 10;
  WideWord number = 0;
  for (at += base == 16 ? 2 : 0; (unsigned)g_ascii_xdigit_value(*at) < base; at++)
    number = number * base + g_ascii_xdigit_value(*at);
  token->end = at;
  *piece = (KeyPiece){(uint64_t)number, .is_negative = *token->start == '-' && number};
  if (base == 10 &&
      ((*at == '.' && g_ascii_isdigit(at[1])) || (*at == 'e' && strspn(at + 1, "+-")))) {
    token->is_pooled = read_fraction(token);
    piece->is_hidden = rules->hides_text && piece->digits;
    return;
  }
  bool is_character = g_str_has_prefix(at, " '");
  if (is_character) token->end = skip_string(at + 1);
  uint64_t bits = piece->is_negative ? -piece->magnitude : piece->magnitude;
  bool is_short_address = base == 16 && !(bits >> ADDRESS_BITS);
  if (is_short_address && (bits >> INT_BITS || !rules->process) && !rules->hides_text) return;
  /* Sanitizers and virtual machines map much of the first 4 GiB. */
  if ((base == 16 || bits >> INT_BITS) && number_is_address(rules->process, bits)) return;
  token->is_pooled = !is_short_address || rules->process;
  piece->is_hidden = number_is_random(piece->magnitude) || number_is_random(number >> 64);
  if (rules->hides_text)
    piece->is_hidden |=
        token->list || is_character || number_reads_as_text(NULL, &bits, sizeof bits);
}

static void add_number(ValueScreen *screen, Token *token, const char *member) {
  read_number(screen, token);
  const ScreenedValue *value = &entry_at(screen, token->value)->given;
  if (value->is_message && !token->list) return;
  if (token->is_pooled && token->piece.magnitude >= BYTE_BITS && !token->list)
    token->is_pooled = member ? !names_quantity(member, strcspn(member, " "))
                              : !names_quantity(value->name, strlen(value->name)) &&
                                    !names_quantity(value->type, strlen(value->type));
  if (token->is_pooled || token->piece.is_hidden) g_array_append_val(screen->tokens, *token);
}

void value_screen_add(ValueScreen *screen, ScreenedValue value) {
  Entry added = {value, screen->tokens->len, !value.text};
  g_array_append_val(screen->entries, added);
  Entry *entry = entry_at(screen, screen->entries->len - 1);
  const char *list = NULL;
  const char *member = NULL;
  for (const char *at = value.text; at && *at;) {
    Token token = {.start = at, .end = at + 1, .value = screen->entries->len - 1};
    if (!value.is_message && (*at == '"' || *at == '\'' || g_str_has_prefix(at, "b'"))) {
      token.end = skip_string(at + (*at == 'b'));
      token.is_string = true;
      g_array_append_val(screen->tokens, token);
    } else if (g_ascii_isdigit(at[*at == '-']) && screen->rules.hides_keys) {
      bool is_element = list && (at == list + 1 || at[-2] == ',' || (at[-2] == '=' && !member));
      token.list = is_element ? list : NULL;
      add_number(screen, &token, member);
    } else if (is_in_name(*at)) {
      while (is_in_name(*token.end) || *token.end == '\'') token.end++;
      if (g_str_has_prefix(token.end, " = ")) member = at;
    } else if (*at == '<' || g_str_has_prefix(at, "...")) {
      /* <12 bytes hidden> and "... 12 more" count what is not there. */
      token.end = at + 1 + strspn(at + 1, ". " G_CSET_DIGITS);
      entry->has_gap = true;
    } else if (strchr(value.is_message ? "{[" : "{[(", *at)) {
      list = at;
      member = NULL;
    } else if (*at == ',') {
      member = NULL;
    }
    at = token.end;
  }
}

static guint end_of_tokens(const ValueScreen *screen, guint entry) {
  return entry + 1 < screen->entries->len ? entry_at(screen, entry + 1)->first_token
                                          : screen->tokens->len;
}

/* Judges the entries from `first` to `end` together; with a `type`, only those that have it. */
static void judge(ValueScreen *screen, guint first, guint end, const char *type,
                  unsigned narrowest) {
  g_ptr_array_set_size(screen->pool, 0);
  bool has_gap = false;
  for (guint i = first; i < end; i++) {
    if (type && strcmp(entry_at(screen, i)->given.type, type) != 0) continue;
    has_gap |= entry_at(screen, i)->has_gap;
    for (guint t = entry_at(screen, i)->first_token; t < end_of_tokens(screen, i); t++)
      if (token_at(screen, t)->is_pooled) g_ptr_array_add(screen->pool, token_at(screen, t));
  }
  /* Among unrelated values something is always missing. */
  hide_key_pieces((KeyPiece *const *)screen->pool->pdata, screen->pool->len, narrowest,
                  has_gap && narrowest == BYTE_BITS);
}

static void judge_each_type(ValueScreen *screen, guint first, guint end, unsigned narrowest) {
  g_autoptr(GHashTable) done = NULL;
  for (guint t = entry_at(screen, first)->first_token; t < end_of_tokens(screen, end - 1); t++) {
    const Token *token = token_at(screen, t);
    if (!token->is_pooled || token->piece.is_hidden ||
        (!token->piece.digits && !(token->piece.magnitude >> (narrowest / 2 - 1))))
      continue;
    const char *type = entry_at(screen, token->value)->given.type;
    if (!done) done = g_hash_table_new(g_str_hash, g_str_equal);
    if (g_hash_table_add(done, (void *)type)) judge(screen, first, end, type, narrowest);
  }
}

/* A list goes as a whole if it spells text, or if most of it has gone. */
static void judge_lists(ValueScreen *screen) {
  for (guint first = 0, end = 0; first < screen->tokens->len; first = end) {
    const char *list = token_at(screen, first)->list;
    CodeRun run = {0};
    bool is_text = false;
    guint hidden = 0;
    for (end = first; end < screen->tokens->len && token_at(screen, end)->list == list; end++) {
      is_text |= codes_read_as_text(&run, token_at(screen, end)->piece.magnitude);
      hidden += token_at(screen, end)->piece.is_hidden;
    }
    for (guint t = first; list && (is_text || 2 * hidden > end - first) && t < end; t++)
      token_at(screen, t)->piece.is_hidden = true;
  }
}

/* A piece of a key stays hidden where it turns up alone. */
static void hide_copies(ValueScreen *screen) {
  g_autoptr(GHashTable) hidden = NULL;
  for (guint t = 0; t < screen->tokens->len; t++) {
    KeyPiece *piece = &token_at(screen, t)->piece;
    if (!piece->is_hidden || piece->magnitude <= UINT16_MAX) continue;
    if (!hidden) hidden = g_hash_table_new(g_int64_hash, g_int64_equal);
    g_hash_table_add(hidden, &piece->magnitude);
  }
  for (guint t = 0; hidden && t < screen->tokens->len; t++) {
    KeyPiece *piece = &token_at(screen, t)->piece;
    piece->is_hidden |= g_hash_table_contains(hidden, &piece->magnitude);
  }
}

/* From the closest relatives outwards, so that a key is found without its neighbours. The wider the
 * circle, the more numbers are in it by chance, so narrow pieces no longer count. */
static void find_keys(ValueScreen *screen) {
  guint count = screen->entries->len;
  for (guint first = 0, end = 0; first < count; first = end) {
    unsigned frame = entry_at(screen, first)->given.frame;
    for (end = first; end < count && entry_at(screen, end)->given.frame == frame; end++)
      if (end_of_tokens(screen, end) > entry_at(screen, end)->first_token + 1)
        judge(screen, end, end + 1, NULL, BYTE_BITS);
    judge_each_type(screen, first, end, BYTE_BITS);
    judge(screen, first, end, NULL, INT_BITS);
  }
  judge_each_type(screen, 0, count, INT_BITS);
  judge_lists(screen);
  hide_copies(screen);
}

static char *screen_string(const ValueScreen *screen, const Token *token) {
  g_autofree char *quoted = g_strndup(token->start, token->end - token->start);
  if (!screen->rules.hides_text) return masker_apply(screen->rules.masker, quoted, TEXT_PROSE);
  return strlen(quoted) > strlen("''") ? g_strdup(HIDDEN_MARK) : NULL;
}

/* The token, and the hidden numbers that follow it directly. */
static guint count_hidden_elements(const ValueScreen *screen, guint first) {
  guint end = first + 1;
  for (const Token *token = token_at(screen, first);
       end < screen->tokens->len && token->piece.is_hidden && token[1].piece.is_hidden &&
       token[1].value == token->value && g_str_has_prefix(token->end, ", ") &&
       token[1].start == token->end + strlen(", ");
       token++)
    end++;
  return end - first;
}

/* NULL if it stays as it is. */
static GString *rewrite(const ValueScreen *screen, guint index) {
  const char *copied = entry_at(screen, index)->given.text;
  GString *text = NULL;
  for (guint t = entry_at(screen, index)->first_token; t < end_of_tokens(screen, index); t++) {
    const Token *token = token_at(screen, t);
    g_autofree char *string = token->is_string ? screen_string(screen, token) : NULL;
    if (!string && !token->piece.is_hidden) continue;
    if (!text) text = g_string_new(NULL);
    g_string_append_len(text, copied, token->start - copied);
    guint run = count_hidden_elements(screen, t);
    if (run > 1)
      g_string_append_printf(text, "<%u numbers hidden>", run);
    else
      g_string_append(text, string ? string : HIDDEN_MARK);
    t += run - 1;
    copied = token_at(screen, t)->end;
  }
  return text ? g_string_append(text, copied) : NULL;
}

void value_screen_finish(ValueScreen *screen,
                         void (*replace)(const ScreenedValue *value, const char *text)) {
  if (screen->tokens->len) find_keys(screen);
  for (guint i = 0; screen->tokens->len && i < screen->entries->len; i++) {
    g_autoptr(GString) text = rewrite(screen, i);
    if (text) replace(&entry_at(screen, i)->given, text->str);
  }
  g_array_set_size(screen->entries, 0);
  g_array_set_size(screen->tokens, 0);
}
