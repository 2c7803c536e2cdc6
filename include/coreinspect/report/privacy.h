/* The kinds of data that a report holds only on request. */
#pragma once

#include <jansson.h>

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

/* Takes from a stored report, or a result of `batch`, whatever a fresh one would not show. */
void stored_report_withhold(json_t *report, unsigned shown);

/* The same for the paths and reasons that `batch` has added to what its reports said. */
void tally_report_withhold(json_t *result, unsigned shown);
