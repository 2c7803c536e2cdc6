/* The arguments and the environment of the process, as lists of strings. */
#pragma once

#include "coreinspect/image/process.h"

typedef struct {
  GPtrArray *arguments, *environment;
  bool is_read; /* else there is only the start of the command line, as one argument */
} StartWords;

StartWords start_words_read(const Process *process);
void start_words_clear(StartWords *words);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(StartWords, start_words_clear)

/* The strings where the kernel put them, which unsetenv and changes to argv[] leave behind. */
GPtrArray *start_words_in_place(const Process *process);

/* What `environ` holds, once setenv has moved it. */
GPtrArray *start_words_set_later(const Process *process);
