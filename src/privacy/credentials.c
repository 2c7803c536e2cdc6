/* Written without regular expressions, which would take longer to compile than a report takes. */
#include "word_shape.h"

#define QUOTES "\"'`"
#define NAME_CHARACTERS G_CSET_A_2_Z G_CSET_a_2_z G_CSET_DIGITS "_-"

enum { SHORTEST_TOKEN = 6, SHORTEST_KEY = 22 };

/* How surely a name says that its value is secret. A lexer has tokens too, and a map has keys.
 * A hint, as in SECRET_KEY_BASE, counts only if the value looks generated. */
typedef enum { NEVER, HINTED, PERHAPS, LIKELY, SURELY } Secrecy;

typedef struct {
  const char *start, *end;
} Span;

typedef struct {
  const char *text;
  TextKind kind;
  bool *marks;
} Search;

static size_t length_of(Span span) { return span.end - span.start; }

static bool is_one_of(char c, const char *set) { return c && strchr(set, c); }

static bool is_in(Span span, const char *list) {
  return word_is_in(span.start, length_of(span), list);
}

static bool is_plain(Span span) { return word_is_plain(span.start, length_of(span)); }

static void mark(const Search *search, Span span) {
  memset(search->marks + (span.start - search->text), true, length_of(span));
}

/* In any of the `endings`, which spaces separate. Letter case, punctuation and digits aside. */
static bool name_ends_in(Span name, const char *endings) {
  char letters[sizeof "authorization"];
  size_t first = sizeof letters;
  for (const char *at = name.end; at > name.start && first;) {
    if (!g_ascii_isalpha(*--at)) continue;
    letters[--first] = *at;
    if (word_is_in(letters + first, sizeof letters - first, endings)) return true;
  }
  return false;
}

static Secrecy secrecy_of(Span name) {
  if (name_ends_in(name,
                   "password passwd passphrase passcode pwd secret credential credentials "
                   "authorization apikey accesskey secretkey privatekey accountkey accesstoken "
                   "authtoken refreshtoken apitoken"))
    return SURELY;
  if (is_in(name, "compass bypass")) return HINTED;
  if (name_ends_in(name, "token bearer cookie auth pass pw jwt sessionid")) return LIKELY;
  return name_ends_in(name, "session key sig signature") ? PERHAPS : NEVER;
}

bool name_announces_secret(const char *name, size_t length) {
  return secrecy_of((Span){name, name + length}) >= LIKELY;
}

/* Text in a report is escaped, so a line break is a backslash and a letter. */
static bool ends_word(const char *at) {
  return !*at || g_ascii_isspace(*at) || (*at == '\\' && is_one_of(at[1], "nrt"));
}

static size_t quote_length(const char *at) {
  size_t backslashes = strspn(at, "\\");
  return is_one_of(at[backslashes], QUOTES) ? backslashes + 1 : 0;
}

/* A password may hold any punctuation, so that ends it only where the text around it resumes. */
static Span bare_value(const char *start) {
  const char *at = start;
  for (; !ends_word(at); at++) {
    size_t name = is_one_of(*at, "&;,") ? strspn(at + 1, NAME_CHARACTERS ".") : 0;
    size_t quote = quote_length(at);
    if ((name && is_one_of(at[1 + name], "=:")) || g_str_has_prefix(at, "</") ||
        (quote && is_one_of(at[quote], ",:)]}")))
      break;
  }
  while (at > start && is_one_of(at[-1], ".,;:)]}\\" QUOTES)) at--;
  return (Span){start, at};
}

static Span quoted_value(const char *opening, size_t quote) {
  const char *at = opening + quote;
  while (*at && strncmp(at, opening, quote) != 0) at += *at == '\\' && at[1] ? 2 : 1;
  return (Span){opening + quote, at};
}

/* The report's own <hidden> is one too. */
static bool is_remark(Span value) {
  if (word_is_remark(value.start, length_of(value))) return true;
  if (*value.start != '<') return false;
  const char *end = value.start + 1 + strspn(value.start + 1, G_CSET_a_2_z G_CSET_DIGITS " ");
  return *end == '>' || g_str_has_prefix(end, "...");
}

static bool is_number(Span value) {
  if (g_str_has_prefix(value.start, "0x")) return length_of(value) <= strlen("0x7fffffffffff");
  return length_of(value) < SHORTEST_TOKEN &&
         strspn(value.start, "-0123456789") >= length_of(value);
}

/* The word after "Bearer" or "Basic". In a header, any word there is a credential. */
static bool mark_after_scheme(const Search *search, Span scheme, bool is_header) {
  const char *schemes = is_header ? "basic bearer token ntlm digest negotiate" : "basic bearer";
  if (*scheme.end != ' ' || !is_in(scheme, schemes)) return false;
  const char *start = scheme.end + strspn(scheme.end, " ");
  Span value = bare_value(start + quote_length(start));
  size_t length = length_of(value);
  g_autofree char *decoded = g_strndup(value.start, length);
  gsize size = 0;
  if (length >= SHORTEST_TOKEN) g_base64_decode_inplace(decoded, &size);
  bool is_token = is_in(scheme, "basic")
                      ? memchr(decoded, ':', size) || word_is_scrambled(start, length)
                      : length >= SHORTEST_TOKEN;
  if (!is_remark(value) && (is_header || (is_token && !is_plain(value)))) mark(search, value);
  return true;
}

/* What stands between a name and its value. */
typedef enum {
  LINK_NONE,
  LINK_COMMA, /* 'password', 'x': the next in a list of names may follow instead */
  LINK_SPACE, /* password x */
  LINK_LOOSE, /* password: x, password = x, --password x: a sentence may follow instead */
  LINK_TIGHT, /* password=x, "password": x, <password>x */
} Link;

static Link read_link(const Search *search, Span name, const char **value) {
  char before = name.start > search->text ? name.start[-1] : '\0';
  size_t quote = quote_length(name.end);
  const char *at = name.end + quote + (name.end[quote] == ']');
  const char *sign = at + strspn(at, " \t");
  size_t size = g_str_has_prefix(sign, "=>") || g_str_has_prefix(sign, ":=") ? 2 : 1;
  *value = *sign ? sign + size + strspn(sign + size, " \t") : sign;
  if (*sign == '=' && sign == at && *value == sign + 1 && sign[1] != '=') return LINK_TIGHT;
  /* In "password= user=bob", it is empty. */
  if (search->kind != TEXT_PROSE ||
      (*sign == '=' && sign == name.end &&
       g_str_has_prefix(*value + strspn(*value, G_CSET_a_2_z "_"), "=")))
    return LINK_NONE;
  if (is_one_of(*sign, "=:")) {
    /* == and :: are operators, and /etc/passwd: is a file. */
    if (sign[1] == *sign || (*sign == ':' && before == '/')) return LINK_NONE;
    return quote && (quote_length(*value) || *sign == '=') ? LINK_TIGHT : LINK_LOOSE;
  }
  if (*sign == '>' && before == '<') return LINK_TIGHT;
  if (*sign == ',' && quote) {
    bool is_pair = name.start > search->text + quote && *(name.start - quote - 1) == '(';
    return *name.start == '-' || (is_pair && quote_length(*value)) ? LINK_LOOSE : LINK_COMMA;
  }
  *value = g_str_has_prefix(sign, "is ") ? sign + strlen("is ") : sign;
  if (sign == at || quote || *sign == '-') return LINK_NONE;
  return *name.start == '-' ? LINK_LOOSE : LINK_SPACE;
}

static bool is_camel_case(Span word) {
  for (const char *at = word.start; at < word.end; at += 1 + strspn(at + 1, G_CSET_a_2_z))
    if (!g_ascii_isalpha(*at) || strspn(at + 1, G_CSET_a_2_z) < 2) return false;
  return true;
}

static bool is_secret(Secrecy secrecy, Link link, Span value, bool is_quoted) {
  size_t length = length_of(value);
  if (!length || is_remark(value)) return false;
  if (link == LINK_TIGHT && secrecy >= LIKELY) return secrecy == SURELY || !is_number(value);
  if (secrecy == SURELY && is_quoted) return true;
  if (word_is_path(value.start, length) && memchr(value.start, '/', length)) return false;
  if (word_is_scrambled(value.start, length))
    return secrecy > PERHAPS || link != LINK_SPACE || length >= SHORTEST_KEY;
  if (secrecy == PERHAPS)
    return link == LINK_TIGHT && length > SHORTEST_TOKEN && strcspn(value.start, "._") >= length &&
           strcspn(value.start, G_CSET_DIGITS) < length && g_ascii_isalpha(*value.start);
  if (secrecy == HINTED || (secrecy == LIKELY && link == LINK_SPACE)) return false;
  bool is_odd = !is_plain(value) && !is_number(value) &&
                (length >= SHORTEST_TOKEN || (secrecy == SURELY && link == LINK_LOOSE));
  if (link == LINK_SPACE) return is_odd && strcspn(value.start, G_CSET_DIGITS) < length;
  const char *next = value.end + (*value.end == ' ');
  bool starts_sentence = next > value.end &&
                         (g_ascii_isalnum(*next) || is_one_of(*next, "/" QUOTES)) &&
                         !is_one_of(next[strspn(next, NAME_CHARACTERS)], "=:");
  if (secrecy == LIKELY && starts_sentence && is_camel_case(value)) return false;
  return is_odd || (secrecy == SURELY && !starts_sentence && !g_str_has_prefix(value.start, "0x"));
}

/* IDENTIFIED BY 'x', and IDENTIFIED WITH plugin BY 'x'. */
static bool is_sql_password(const Search *search, Span name) {
  enum { REACH = 48 };
  if (!is_in(name, "by as")) return false;
  const char *start = name.start - MIN(name.start - search->text, REACH);
  g_autofree char *before = g_ascii_strdown(start, name.start - start);
  const char *keyword = g_strrstr(before, "identified ");
  bool is_like_sql = g_ascii_isupper(*name.start) || quote_length(name.end + 1);
  return keyword && is_like_sql && (keyword == before || !g_ascii_isalpha(keyword[-1])) &&
         (!keyword[strlen("identified ")] || g_str_has_prefix(keyword, "identified with "));
}

static Secrecy secrecy_in_context(const Search *search, Span name, Link link) {
  Secrecy secrecy = secrecy_of(name);
  if (link == LINK_SPACE && is_sql_password(search, name)) return SURELY;
  if (link == LINK_COMMA) return secrecy >= LIKELY ? HINTED : NEVER;
  if (link == LINK_TIGHT && name.start > search->text && is_one_of(name.start[-1], "?&") &&
      (secrecy > HINTED || is_in(name, "code")))
    return secrecy ? SURELY : LIKELY;
  for (const char *end = name.start + 1; !secrecy && link > LINK_SPACE && end < name.end; end++)
    if (!g_ascii_islower(end[*end == 's']) && secrecy_of((Span){name.start, end}) >= LIKELY)
      return HINTED;
  /* --token, and "API key". */
  if (secrecy == LIKELY && *name.start == '-') return SURELY;
  return secrecy && secrecy_of((Span){search->text, name.end}) == SURELY ? SURELY : secrecy;
}

/* What a language writes before the quote, as in b'x', ["x"] and Some("x"). */
static const char *skip_wrappers(const char *start) {
  const char *at = start;
  for (size_t name = 0; is_one_of(at[name = strspn(at, G_CSET_A_2_Z G_CSET_a_2_z)], "([");)
    at += name + 1;
  at += *at == 'b';
  return quote_length(at) && g_ascii_isgraph(at[quote_length(at)]) ? at : start;
}

static void mark_value_of(const Search *search, Span name) {
  const char *outer = NULL;
  Link link = read_link(search, name, &outer);
  bool is_login = is_in(name, "-u --user --proxy-user"); /* user:password */
  Secrecy secrecy = !link ? NEVER : is_login ? LIKELY : secrecy_in_context(search, name, link);
  if (!secrecy) return;
  const char *start = skip_wrappers(outer);
  size_t quote = quote_length(start);
  Span value = quote ? quoted_value(start, quote) : bare_value(start);
  if (is_login) {
    const char *colon = memchr(value.start, ':', length_of(value));
    value.start = colon ? colon + 1 : value.end;
    link = LINK_TIGHT;
  }
  /* The quote may close the text around the pair. */
  if (quote && !*value.end && !g_ascii_isalnum(*value.start)) return;
  /* A stored secret has a name. */
  if (link == LINK_SPACE && name_ends_in(name, "secret credentials") && is_plain(value)) return;
  const char *slash = memchr(value.start, '/', length_of(value));
  if (slash && name.start > search->text && name.start[-1] == '/') value.end = slash;
  while (!quote && name_ends_in(name, "cookie") && g_str_has_prefix(value.end, "; ") &&
         value.end[2 + strspn(value.end + 2, NAME_CHARACTERS)] == '=')
    value.end = bare_value(value.end + 2).end;
  Span scheme = {value.start, value.start + strspn(value.start, NAME_CHARACTERS)};
  if (mark_after_scheme(search, scheme, link > LINK_SPACE && secrecy >= LIKELY)) return;
  while (true) {
    if (is_secret(secrecy, link, value, quote)) mark(search, value);
    if (*outer != '[' || !quote || !*value.end) return;
    start = value.end + quote + strspn(value.end + quote, ", ");
    if (quote_length(start) != quote) return;
    value = quoted_value(start, quote);
  }
}

/* user:password@host. A password may hold @ and /, and a message may be cut before the @. */
static void mark_user_info(const Search *search, const char *start, bool has_scheme) {
  const char *end = start;
  while (!ends_word(end) && *end != '"') end++;
  const char *colon = start + strcspn(start, ":/?#[");
  bool has_colon = colon < end && *colon == ':';
  const char *past_port = has_colon ? colon + 1 + strspn(colon + 1, G_CSET_DIGITS) : NULL;
  bool has_password =
      has_colon && past_port < end && !(past_port > colon + 1 && is_one_of(*past_port, "/?,;:.)'"));
  const char *sign = memchr(start, '@', (has_password ? end : MIN(colon, end)) - start);
  for (const char *at = sign; at && at < end && !strchr(has_password ? "?," : "/?,", *at); at++)
    if (*at == '@' && at[-1] != '/') sign = at;
  if (!sign && has_scheme && has_password && (!*end && g_str_has_suffix(start, "...")))
    sign = end - strlen("...");
  if (!sign || (has_password && sign < colon && !has_scheme)) return;
  Span password = {has_password ? MIN(colon + 1, sign) : sign, sign};
  if (has_scheme ? !has_password && is_plain((Span){start, sign})
                 : is_one_of(*password.start, ":/") || is_plain(password))
    return;
  bool keeps_user = length_of(password) && (!has_scheme || is_plain((Span){start, colon}));
  Span secret = keeps_user ? password : (Span){start, sign};
  if (!is_remark(secret)) mark(search, secret);
}

void mark_credentials(const char *text, TextKind kind, bool *marks) {
  if (kind == TEXT_NAME && !strpbrk(text, "=@")) return;
  Search search = {text, kind, marks};
  for (const char *at = text; *at;) {
    Span name = {at, at + strspn(at, NAME_CHARACTERS)};
    at = MAX(name.end, at + 1);
    if (!length_of(name)) continue;
    if (g_str_has_prefix(name.end, "://"))
      mark_user_info(&search, name.end + strlen("://"), true);
    else if (*name.end == ':' && kind == TEXT_PROSE &&
             (name.start == text || is_one_of(name.start[-1], " =(" QUOTES)))
      mark_user_info(&search, name.start, false);
    if (kind == TEXT_NAME || !mark_after_scheme(&search, name, false)) mark_value_of(&search, name);
  }
}
