/* Finds credentials in text by the syntax around them. */
#pragma once

#include <stdbool.h>
#include <stddef.h>

typedef enum {
  TEXT_NAME,  /* of a file or a symbol */
  TEXT_CODE,  /* where `token = next()` is no credential */
  TEXT_PROSE, /* anything that a program may have put together */
} TextKind;

/* Sets the mark of each byte of `text` that belongs to a credential. */
void mark_credentials(const char *text, TextKind kind, bool *marks);

/* True for such names as DB_PASSWORD and --api-key. */
bool name_announces_secret(const char *name, size_t length);
