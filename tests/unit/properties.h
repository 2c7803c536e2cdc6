/* Seeded property tests. Each file adds its own; a failure repeats on every run. */
#pragma once

#include "coreinspect/base/cursor.h"

enum { ROUNDS = 2000 };

#define LITTLE_64 ((Platform){8, false})

typedef void (*Property)(GRand *random);

/* Registers a test that checks `property` for `rounds` random cases. */
void add_property(const char *name, Property property, unsigned rounds);

static inline guint64 random_word(GRand *random) {
  guint64 word = (guint64)g_rand_int(random) << 32 | g_rand_int(random);
  return word >> g_rand_int_range(random, 0, 64);
}

void add_base_properties(void);
void add_platform_properties(void);
void add_section_properties(void);
void add_shrunk_properties(void);
void add_debuginfo_properties(void);
void add_recursion_properties(void);
void add_python_properties(void);
void add_opencl_source_properties(void);
void add_opencl_table_properties(void);
void add_score_properties(void);
void add_privacy_properties(void);
void add_instruction_properties(void);
