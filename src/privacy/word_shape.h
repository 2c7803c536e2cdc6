/* What a piece of text looks like, for telling a secret from the words around it. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

/* Words in ordinary letter case, or a short number. */
bool word_is_plain(const char *word, size_t length);

bool word_is_path(const char *word, size_t length);

/* As a generated password or token: both cases and digits, or a long run with digits in it. */
bool word_is_scrambled(const char *word, size_t length);
