#pragma once

#include "coreinspect/image/process.h"

typedef struct {
  Range range;
  Module *module;
} ModuleRange;

Module *process_add_module(Process *process, Module *module);

/* Finds the modules and their files. Fails only if the executable that the user named is unfit. */
bool process_discover_modules(Process *process, const SearchPaths *search, GError **error);

void process_complete_threads(Process *process);
