#pragma once

#include "coreinspect/arch/arch.h"

extern const Arch arch_x86_64;
extern const Arch arch_aarch64;
