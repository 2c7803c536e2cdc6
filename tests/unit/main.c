#include "properties.h"

enum { SEED = 20270102 };

typedef struct {
  Property property;
  unsigned rounds;
} Run;

static void run_property(const void *data) {
  const Run *run = data;
  g_autoptr(GRand) random = g_rand_new_with_seed(SEED);
  for (unsigned round = 0; round < run->rounds; round++) run->property(random);
}

void add_property(const char *name, Property property, unsigned rounds) {
  g_test_add_data_func_full(name, g_memdup2(&(Run){property, rounds}, sizeof(Run)), run_property,
                            g_free);
}

int main(int argc, char **argv) {
  g_test_init(&argc, &argv, NULL);
  add_base_properties();
  add_platform_properties();
  add_section_properties();
  add_shrunk_properties();
  add_debuginfo_properties();
  add_recursion_properties();
  add_python_properties();
  add_opencl_source_properties();
  add_opencl_table_properties();
  add_instruction_properties();
  add_score_properties();
  add_privacy_properties();
  return g_test_run();
}
