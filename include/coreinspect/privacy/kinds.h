/* The kinds of data that a report holds only on request. */
#pragma once

typedef enum {
  PRIVATE_ARGS = 1 << 0,
  PRIVATE_ENV = 1 << 1,
  PRIVATE_STRINGS = 1 << 2, /* also bytes, credentials, and numbers that may be text or a key */
  PRIVATE_REGISTERS = 1 << 3,
  PRIVATE_HOME = 1 << 4,
  PRIVATE_MESSAGES = 1 << 5,
  PRIVATE_ALL = (1 << 6) - 1,
  SHOWN_BY_DEFAULT = PRIVATE_MESSAGES,
} PrivateData;

typedef struct {
  PrivateData data;
  const char *name; /* in options and in JSON */
  const char *description;
} PrivateKind;

/* Ends with an empty one. */
extern const PrivateKind private_kinds[];
