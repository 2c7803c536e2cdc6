#pragma once

#include "coreinspect/image/process.h"

/* Gives up each file without a build-id that the stacks contradict. It may replace the process's
 * modules, so it comes before any use of them. */
void process_check_files(Process *process);
