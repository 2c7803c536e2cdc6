#pragma once

#include "coreinspect/image/process.h"

typedef struct {
  Range range;
  Module *module;
} ModuleRange;

Module *process_add_module(Process *process, Module *module);
void process_add_range(Process *process, Module *module, Range range);

void process_add_mapped_modules(Process *process, unsigned jobs);

/* Finds the modules and their files. Fails only if the executable that the user named is unfit. */
bool process_discover_modules(Process *process, unsigned jobs, GError **error);

void process_complete_threads(Process *process);
