/* Takes credentials, hidden arguments and environment values, and user names out of text. */
#pragma once

#include <glib.h>

#define HIDDEN_MARK "<hidden>"

typedef enum {
  TEXT_NAME,  /* of a file or a symbol */
  TEXT_CODE,  /* where `token = next()` is no credential */
  TEXT_PROSE, /* anything that a program may have put together */
} TextKind;

typedef struct Masker Masker;

/* `shown` is a set of PrivateData. */
Masker *masker_create(unsigned shown);
void masker_destroy(Masker *masker);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Masker, masker_destroy)

/* Adds a hidden argument, or a NAME=value of the environment. `before` is the argument before it,
 * which may be its option; or NULL. */
void masker_add(Masker *masker, const char *word, const char *before);

/* Says that some could not be read, so that whatever looks generated is taken for one. */
void masker_suspect_more(Masker *masker);

/* The masked text, or NULL if nothing had to go. Masking it again changes nothing. */
char *masker_apply(const Masker *masker, const char *text, TextKind kind);

void hide_user_names(GString *text);
