/* Text that came from a core or a binary, made safe to print. */
#pragma once

#include <glib.h>
#include <stdbool.h>
#include <stdint.h>

/* Appends `text` as valid UTF-8 in which control characters, invisible formatting characters and
 * stray bytes are spelled as C escapes. With a `quote`, that and the backslash are escaped too. */
void text_append_escaped(GString *out, const char *text, size_t length, char quote);

/* The same for a whole string, without quoting; the caller frees it. */
char *text_escape(const char *text);

/* Reads C's escapes and \e. As in what is printed, \x takes two digits at most. The caller frees
 * it. */
char *text_unescape(const char *text);

/* How many terminal columns valid UTF-8 takes. */
size_t text_width(const char *text);

/* "1.5 MiB", with an ordinary space so that it can be searched for. */
char *text_size(uint64_t bytes);

/* The part of `path` after its last slash. */
const char *path_basename(const char *path);

/* Of "libstd-a5a48102fbd58791.so", with the hash that Rust adds, the stem is "libstd". */
size_t module_stem_length(const char *name);

/* True if the bytes of a number look like part of a string: four or more characters between NULs
 * or the ends, or six in a row anywhere. */
bool bytes_read_as_text(const void *bytes, size_t size);

typedef struct {
  unsigned length, letters;
} CodeRun;

/* Takes the next number of a list. True once the latest ones spell text, one character each. */
bool codes_read_as_text(CodeRun *run, uint64_t code);

/* "262,144"; the caller frees it. */
char *text_count(uint64_t count);

/* How many characters must be added, removed, changed or swapped; letter case aside. Names that
 * differ much in length are given as far apart without being compared. */
size_t text_edit_distance(const char *a, const char *b);

/* `words` ends with NULL. Both are false for a NULL text. */
bool text_starts_with_any(const char *text, const char *const *words);
bool text_contains_any(const char *text, const char *const *words);

static inline const char *plural(long long count) { return count == 1 ? "" : "s"; }

/* For sorting an array of strings. */
int text_compare_elements(const void *a, const void *b);

/* The length of the byte order mark that some editors put before UTF-8; 0 if there is none. */
size_t text_mark_length(const void *text, size_t size);
