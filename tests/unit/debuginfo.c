#include "debuginfo/lines.h"
#include "debuginfo/machine.h"
#include "image/module_private.h"
#include "properties.h"

/* This program's own line tables, read by us and by libdw. */
static void lines_equal_those_of_libdw(GRand *random) {
  SearchPaths search = {0};
  g_autoptr(Module) module = module_create("/proc/self/exe", &search);
  module->file = elf_file_open(NULL, module->path, NULL);
  g_assert_true(module_read_headers(module, module->file->bytes));
  module_place(module, 0);
  ModuleDebug debug = {.module = module};
  g_assert_true(module_debug_open(&debug));
  unsigned compared = 0;
  uint64_t offset = 0;
  for (Unit *unit; (unit = unit_next(&debug, &debug.main, &offset));) {
    for (RangeWalk walk = {0}; die_next_range(&unit->skeleton, &walk);) {
      for (uint64_t at = walk.range.start; at < walk.range.end; at += 1 + g_rand_int(random) % 32) {
        Dwarf_Line *row = dwarf_getsrc_die(&unit->skeleton.raw, at);
        int line = 0;
        if (dwarf_lineno(row, &line) != 0) continue;
        SourceFrame frame = {0};
        unit_locate(unit, at, &frame);
        g_assert_cmpuint(frame.line, ==, line);
        g_assert_true(g_str_has_suffix(dwarf_linesrc(row, NULL, NULL), frame.file));
        compared++;
      }
    }
  }
  g_assert_cmpuint(compared, >, 1000);
  module_debug_clear(&debug);
}

static uint64_t append_term(GRand *random, GArray *ops, int depth) {
  static const uint8_t atoms[] = {DW_OP_plus, DW_OP_minus, DW_OP_mul,  DW_OP_and, DW_OP_xor,
                                  DW_OP_shl,  DW_OP_shr,   DW_OP_shra, DW_OP_lt,  DW_OP_ge};
  Dwarf_Op op = {.atom = DW_OP_constu, .number = random_word(random)};
  uint64_t result = op.number;
  if (depth) {
    uint64_t a = append_term(random, ops, depth - 1);
    uint64_t b = append_term(random, ops, g_rand_int_range(random, 0, depth));
    uint64_t results[] = {a + b,
                          a - b,
                          a * b,
                          a & b,
                          a ^ b,
                          b < 64 ? a << b : 0,
                          b < 64 ? a >> b : 0,
                          (int64_t)a >> MIN(b, 63),
                          (int64_t)a < (int64_t)b,
                          (int64_t)a >= (int64_t)b};
    int choice = g_rand_int_range(random, 0, sizeof atoms);
    op = (Dwarf_Op){.atom = atoms[choice]};
    result = results[choice];
  }
  g_array_append_val(ops, op);
  return result;
}

static void the_machine_computes_as_c_does(GRand *random) {
  g_autoptr(GArray) ops = g_array_new(FALSE, FALSE, sizeof(Dwarf_Op));
  uint64_t expected = append_term(random, ops, g_rand_int_range(random, 0, 5));
  Expression expression = {.ops = (const Dwarf_Op *)(void *)ops->data, .count = ops->len};
  uint64_t result = 0;
  FrameContext context = {.process = &(Process){.word_size = sizeof result}};
  g_assert_cmpint(expression_compute(&expression, &context, &result), ==, PRESENT);
  g_assert_cmpuint(result, ==, expected);
}

void add_debuginfo_properties(void) {
  add_property("/lines/equal-those-of-libdw", lines_equal_those_of_libdw, 1);
  add_property("/machine/computes-as-c-does", the_machine_computes_as_c_does, ROUNDS);
}
