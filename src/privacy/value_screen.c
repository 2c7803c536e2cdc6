#include "coreinspect/privacy/value_screen.h"

#include <float.h>
#include <math.h>

#include "coreinspect/base/text.h"
#include "coreinspect/privacy/key_pieces.h"
#include "word_shape.h"

#define HEX_LETTERS "abcdefABCDEF"

enum { BYTE_BITS = 8, INT_BITS = 32, ADDRESS_BITS = 48, KEY_DIGITS = 32, DIGITS_IN_64_BITS = 20 };

/* A number or a quoted string in the text of a value. */
typedef struct {
  KeyPiece piece;
  const char *start, *end;
  guint value;
  bool is_string;
  bool is_pooled; /* it may be one piece of a key */
} Token;

typedef struct {
  ScreenedValue given;
  guint first_token, end_token;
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
  long double margin = digits > FLT_DECIMAL_DIG ? 1e-15L : 1e-7L;
  bool is_limit = mantissa > 0 && (mantissa < 0.5L + 1e-15L || mantissa > 1 - margin);
  token->piece.digits = digits < FEWEST_DIGITS || is_limit ? 0 : digits;
  return token->piece.digits;
}

static void read_number(const ValueScreen *screen, Token *token, bool is_hex) {
  const ScreenRules *rules = &screen->rules;
  KeyPiece *piece = &token->piece;
  const char *at = token->start + (*token->start == '-');
  bool has_prefix = g_str_has_prefix(at, "0x");
  unsigned base = has_prefix || is_hex ? 16 : 10;
  WideWord number = 0;
  for (at += has_prefix ? 2 : 0; (unsigned)g_ascii_xdigit_value(*at) < base; at++)
    number = number * base + g_ascii_xdigit_value(*at);
  token->end = at;
  piece->magnitude = (uint64_t)number;
  piece->is_negative = *token->start == '-' && number;
  if (base == 10 &&
      ((*at == '.' && g_ascii_isdigit(at[1])) || (*at == 'e' && strspn(at + 1, "+-")))) {
    token->is_pooled = read_fraction(token);
    piece->is_hidden = rules->hides_text && piece->digits;
    return;
  }
  bool is_character = g_str_has_prefix(at, " '");
  if (is_character) token->end = skip_string(at + 1);
  uint64_t bits = piece->is_negative ? -piece->magnitude : piece->magnitude;
  bool is_short_address = has_prefix && bits > UINT16_MAX && !(bits >> ADDRESS_BITS);
  if (is_short_address && (bits >> INT_BITS || !rules->process) && !rules->hides_text) return;
  /* Sanitizers and virtual machines map much of the first 4 GiB. */
  if ((has_prefix || (bits >> INT_BITS && rules->process)) &&
      number_is_address(rules->process, bits))
    return;
  token->is_pooled = !is_short_address || rules->process;
  piece->is_hidden = number_is_random(piece->magnitude) || number_is_random(number >> 64);
  if (rules->hides_text)
    piece->is_hidden |=
        piece->list || is_character || number_reads_as_text(NULL, &bits, sizeof bits);
}

/* Where a number stands in its value. */
typedef struct {
  const char *name; /* of the variable or the member; in a message, the last word */
  const char *list, *row_end;
  unsigned depth, wild_numbers;
  bool is_member, is_hex;
} Place;

/* A row of numbers as long as a key, such as "ac, e2, b5" or "ac:e2:b5", is a list too. */
static void find_row(Place *place, const char *at) {
  size_t length = g_ascii_isxdigit(*at) ? strspn(at, HEX_LETTERS G_CSET_DIGITS ",: ") : 0;
  if (is_in_name(at[length]) || strspn(at + length, ".+-"))
    while (length && g_ascii_isxdigit(at[length - 1])) length--;
  bool is_row = length > KEY_DIGITS && strcspn(at, ",: ") <= KEY_DIGITS / 2;
  place->row_end = is_row ? at + length : at;
  place->is_hex = is_row && strcspn(at, HEX_LETTERS) < length;
  place->is_member &= !is_row;
  if (!place->depth) place->list = is_row ? at : NULL;
}

static void add_number(ValueScreen *screen, const ScreenedValue *value, Token *token,
                       Place *place) {
  KeyPiece *piece = &token->piece;
  piece->list = place->is_member ? NULL : place->list;
  read_number(screen, token, place->is_hex);
  if (value->is_message && !place->list) {
    /* It may complain of one wild number, which is half a key at most. */
    if (piece->is_hidden && token->end - token->start <= DIGITS_IN_64_BITS)
      piece->is_hidden = place->wild_numbers++;
    token->is_pooled = false;
  }
  /* Four large sizes look like a key, unless their names or types say what they are. */
  const char *name = place->name;
  size_t length = 0;
  while (is_in_name(name[length])) length++;
  if (token->is_pooled && piece->magnitude >= BYTE_BITS &&
      (!piece->list || (length && name[length - 1] == 's')))
    token->is_pooled = !word_names_quantity(name, length) &&
                       (place->list || !word_names_quantity(value->type, strlen(value->type)));
  if (token->is_pooled || piece->is_hidden || piece->list)
    g_array_append_val(screen->tokens, *token);
}

void value_screen_add(ValueScreen *screen, ScreenedValue value) {
  Entry entry = {value, screen->tokens->len, .has_gap = !value.text};
  Place place = {value.name, .row_end = value.text};
  for (const char *at = value.text; at && *at;) {
    Token token = {.start = at, .end = at + 1, .value = screen->entries->len};
    if (!*value.name && at >= place.row_end) find_row(&place, at);
    if (!value.is_message && (*at == '"' || *at == '\'' || g_str_has_prefix(at, "b'"))) {
      token.end = skip_string(at + (*at == 'b'));
      token.is_string = true;
      g_array_append_val(screen->tokens, token);
    } else if (screen->rules.hides_keys &&
               (place.is_hex ? g_ascii_isxdigit(*at) : g_ascii_isdigit(at[*at == '-']))) {
      add_number(screen, &value, &token, &place);
    } else if (is_in_name(*at)) {
      while (is_in_name(*token.end) || *token.end == '\'') token.end++;
      if (value.is_message || g_str_has_prefix(token.end, " = ")) place.name = at;
      place.is_member |= place.name == at;
    } else if (*at == '<' || g_str_has_prefix(at, "...")) {
      /* <12 bytes hidden> and "... 12 more" count what is not there. */
      token.end = at + 1 + strspn(at + 1, ". " G_CSET_DIGITS);
      entry.has_gap = true;
    } else if (strchr("{[(", *at)) {
      place.list = at;
      place.depth++;
    }
    place.is_member &= !strchr("{[(,", *at);
    place.depth -= place.depth && strchr(")]}", *at);
    at = token.end;
  }
  entry.end_token = screen->tokens->len;
  g_array_append_val(screen->entries, entry);
}

/* Judges the entries from `first` to `end` together; with a `type`, only those that have it. */
static void judge(ValueScreen *screen, guint first, guint end, const char *type,
                  unsigned narrowest) {
  g_ptr_array_set_size(screen->pool, 0);
  bool has_gap = false;
  for (guint i = first; i < end; i++) {
    if (type && strcmp(entry_at(screen, i)->given.type, type) != 0) continue;
    has_gap |= entry_at(screen, i)->has_gap;
    for (guint t = entry_at(screen, i)->first_token; t < entry_at(screen, i)->end_token; t++)
      if (token_at(screen, t)->is_pooled) g_ptr_array_add(screen->pool, token_at(screen, t));
  }
  has_gap &= narrowest == BYTE_BITS; /* among unrelated values something is always missing */
  hide_key_pieces((void *)screen->pool->pdata, screen->pool->len, narrowest, has_gap);
  if (!type) hide_mixed_pieces((void *)screen->pool->pdata, screen->pool->len, has_gap);
}

static void judge_each_type(ValueScreen *screen, guint first, guint end, unsigned narrowest) {
  g_autoptr(GHashTable) done = NULL;
  for (guint t = entry_at(screen, first)->first_token; t < entry_at(screen, end - 1)->end_token;
       t++) {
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
    const char *list = token_at(screen, first)->piece.list;
    CodeRun run = {0};
    bool is_text = false;
    guint hidden = 0;
    for (end = first; end < screen->tokens->len && token_at(screen, end)->piece.list == list;
         end++) {
      is_text |= codes_read_as_text(&run, token_at(screen, end)->piece.magnitude);
      hidden += token_at(screen, end)->piece.is_hidden;
    }
    for (guint t = first; list && (is_text || 2 * hidden > end - first) && t < end; t++)
      token_at(screen, t)->piece.is_hidden = true;
  }
}

/* A piece of a key stays hidden where it turns up alone, before it (second round) or after. */
static void hide_copies(ValueScreen *screen) {
  g_autoptr(GHashTable) hidden = g_hash_table_new(g_int64_hash, g_int64_equal);
  for (guint t = 0; t < 2 * screen->tokens->len; t++) {
    KeyPiece *piece = &token_at(screen, t % screen->tokens->len)->piece;
    if (piece->is_hidden && piece->magnitude > UINT16_MAX)
      g_hash_table_add(hidden, &piece->magnitude);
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
      if (entry_at(screen, end)->end_token > entry_at(screen, end)->first_token + 1)
        judge(screen, end, end + 1, NULL, BYTE_BITS);
    judge_each_type(screen, first, end, BYTE_BITS);
    judge(screen, first, end, NULL, INT_BITS);
  }
  judge_each_type(screen, 0, count, INT_BITS);
  judge_lists(screen);
  hide_copies(screen);
}

static char *screen_string(const ScreenRules *rules, const Token *token) {
  g_autofree char *quoted = g_strndup(token->start, token->end - token->start);
  if (!rules->hides_text) return masker_apply(rules->masker, quoted, TEXT_PROSE);
  return strlen(quoted) > strlen("''") ? g_strdup(HIDDEN_MARK) : NULL;
}

static bool is_hidden_with_next(const Token *token) {
  return token->piece.is_hidden && token[1].piece.is_hidden && *token->end == ',' &&
         token[1].start == token->end + strlen(", ");
}

void value_screen_finish(ValueScreen *screen,
                         void (*replace)(const ScreenedValue *value, const char *text)) {
  if (screen->tokens->len) find_keys(screen);
  for (guint i = 0; i < screen->entries->len; i++) {
    const Entry *entry = entry_at(screen, i);
    const char *copied = entry->given.text;
    g_autoptr(GString) text = NULL;
    for (guint t = entry->first_token, run = 1; t < entry->end_token; t += run) {
      const Token *token = token_at(screen, t);
      for (run = 1; t + run < entry->end_token && is_hidden_with_next(token + run - 1);) run++;
      g_autofree char *other = token->is_string ? screen_string(&screen->rules, token)
                               : run > 1        ? g_strdup_printf("<%u numbers hidden>", run)
                                                : NULL;
      if (!other && !token->piece.is_hidden) continue;
      text = g_string_append_len(text ? text : g_string_new(NULL), copied, token->start - copied);
      g_string_append(text, other ? other : HIDDEN_MARK);
      copied = token[run - 1].end;
    }
    if (text) replace(&entry->given, g_string_append(text, copied)->str);
  }
  g_array_set_size(screen->entries, 0);
  g_array_set_size(screen->tokens, 0);
}
