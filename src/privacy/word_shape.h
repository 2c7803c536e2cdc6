/* What a piece of text looks like, for telling a secret from the words around it. */
#pragma once

#include <stdbool.h>

#include "coreinspect/privacy/masker.h"

/* Whether `list`, which spaces separate, holds the word. Letter case aside. */
bool word_is_in(const char *word, size_t length, const char *list);

/* Words in ordinary letter case, or a short number. */
bool word_is_plain(const char *word, size_t length);

bool word_is_path(const char *word, size_t length);

/* As a generated password or token: both cases and digits, or a long run with digits in it. */
bool word_is_scrambled(const char *word, size_t length);

/* "null", "expired" or ENOENT: it says what became of a value. */
bool word_is_remark(const char *word, size_t length);

/* True for such names as src_pos, sizes and off_t. */
bool word_names_quantity(const char *word, size_t length);

/* True for such names as DB_PASSWORD and --api-key. */
bool name_announces_secret(const char *name, size_t length);

/* Sets the mark of each byte of `text` that the syntax around it shows to be a credential. */
void mark_credentials(const char *text, TextKind kind, bool *marks);
