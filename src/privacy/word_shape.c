#include "word_shape.h"

enum { LONGEST_NUMBER = 5, LONGEST_WORD = 19, MOST_CONSONANTS = 6 };
enum { SHORTEST_SCRAMBLED = 8, LONG_RUN = 16 };

typedef struct {
  size_t lower, upper, digits;
  bool has_inner_digit;    /* as in s3cret */
  bool is_unpronounceable; /* as in xkcdqz */
} Census;

/* Counts the letters and digits at the start. */
static size_t count_run(const char *word, size_t length, Census *census) {
  size_t at = 0;
  for (size_t consonants = 0; at < length && g_ascii_isalnum(word[at]); at++) {
    consonants = strchr("aeiouy" G_CSET_DIGITS, g_ascii_tolower(word[at])) ? 0 : consonants + 1;
    census->is_unpronounceable |= consonants > MOST_CONSONANTS;
    census->has_inner_digit |= at && g_ascii_isdigit(word[at - 1]) && g_ascii_isalpha(word[at]);
    census->lower += g_ascii_islower(word[at]);
    census->upper += g_ascii_isupper(word[at]);
    census->digits += g_ascii_isdigit(word[at]);
  }
  return at;
}

bool word_is_plain(const char *word, size_t length) {
  for (size_t at = 0, start = 0; at < length; at++) {
    Census run = {0};
    size_t size = count_run(word + at, length - at, &run);
    bool is_capitalized = run.upper == 1 && g_ascii_isupper(word[at]);
    if (run.digits ? run.digits < size || at + size - start > LONGEST_NUMBER
                   : (run.lower && run.upper && !is_capitalized) || run.is_unpronounceable)
      return false;
    at += size;
    if (at - start > LONGEST_WORD || (at < length && !strchr(" -_.,:'", word[at]))) return false;
    if (at < length && word[at] == ' ') start = at + 1;
  }
  return true;
}

bool word_is_path(const char *word, size_t length) {
  enum { LONGEST_EXTENSION = 6 };
  const char *dot = memrchr(word, '.', length);
  size_t rest = dot ? (size_t)(word + length - dot) - 1 : 0;
  Census extension = {0};
  Census all = {0};
  bool has_extension = rest && rest <= LONGEST_EXTENSION &&
                       count_run(dot + 1, rest, &extension) == rest && g_ascii_islower(dot[1]) &&
                       !extension.upper;
  bool is_rooted = length && strchr("/.~", *word) && memchr(word, '/', MIN(length, 3));
  for (size_t at = 0; at < length; at++) {
    /* Base64 has slashes too. */
    Census run = {0};
    size_t size = count_run(word + at, length - at, &run);
    if (size >= LONG_RUN && run.upper > size / 4 && run.lower && !has_extension) return false;
    if (run.has_inner_digit && !is_rooted && (!has_extension || word + at > dot)) return false;
    all.upper += run.upper;
    at += size;
    if (at < length && strchr(is_rooted ? "=?" : "=?:@!#$%&* ", word[at])) return false;
  }
  return is_rooted || has_extension || (memchr(word, '/', length) && all.upper <= length / 4);
}

bool word_is_scrambled(const char *word, size_t length) {
  Census all = {0};
  for (size_t at = 0; at < length; at++) {
    size_t digits = all.digits;
    size_t size = count_run(word + at, length - at, &all);
    if (size >= LONG_RUN && all.digits > digits && !g_str_has_prefix(word + at, "0x")) return true;
    at += size;
  }
  return length >= SHORTEST_SCRAMBLED && all.lower && all.upper && all.digits;
}

bool word_is_in(const char *word, size_t length, const char *list) {
  char lower[LONGEST_WORD + 1] = {0};
  if (!length || length > LONGEST_WORD) return false;
  for (size_t i = 0; i < length; i++) lower[i] = g_ascii_tolower(word[i]);
  for (const char *at = list; (at = strstr(at, lower)); at++)
    if ((at == list || at[-1] == ' ') && strcspn(at, " ") == length) return true;
  return false;
}

bool word_is_remark(const char *word, size_t length) {
  return word_is_in(word, length,
                    "%s { null nullptr (null none nil true false enabled disabled empty missing "
                    "invalid expired required incorrect denied mismatch wrong unset unknown failed "
                    "rejected and or eof enoent eacces eperm einval eio etimedout econnrefused");
}

/* Only the last word counts: time_low is part of a UUID. */
bool word_names_quantity(const char *word, size_t length) {
  const char *type = g_strrstr_len(word, (gssize)length, "_");
  if (type && word_is_in(type, word + length - type, "_ _t _type")) length = type - word;
  for (size_t size = 2; size <= MIN(length, strlen("timestamps")); size++)
    if (word_is_in(
            word + length - size, size,
            "size sizes len length lengths count counts total limit remaining done off offset "
            "offsets pos position index indexes indices time tv_sec nsec usec flags fds ports ids "
            "timestamps"))
      return !g_strstr_len(word, (gssize)length, "ccount"); /* an account is no count */
  return false;
}
