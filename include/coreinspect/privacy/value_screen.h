/* Takes secrets out of values that are already text, so that one rule serves every language, the
 * rows of profiles and stored reports. */
#pragma once

#include "coreinspect/image/process.h"
#include "coreinspect/privacy/masker.h"

typedef struct {
  const Masker *masker;
  const Process *process; /* NULL for a stored report */
  bool is_stored, hides_keys;
  bool hides_text; /* the values were written with --show strings */
} ScreenRules;

/* Values that are judged together, such as those of one stack. */
typedef struct ValueScreen ValueScreen;

ValueScreen *value_screen_create(const ScreenRules *rules);
void value_screen_destroy(ValueScreen *screen);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(ValueScreen, value_screen_destroy)

typedef struct {
  const char *name, *type;
  const char *text; /* NULL if the value is absent */
  unsigned frame;   /* the values of a frame are added one after the other */
  void *owner;
  size_t index;
  bool is_message; /* numbers are judged together only in brackets or in a row */
} ScreenedValue;

void value_screen_add(ValueScreen *screen, ScreenedValue value);

/* Calls `replace` for each value that must change, and leaves the screen empty. */
void value_screen_finish(ValueScreen *screen,
                         void (*replace)(const ScreenedValue *value, const char *text));
