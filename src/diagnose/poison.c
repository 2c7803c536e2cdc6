/* Allocators and programs fill memory that must not be used with a pattern that is no address. */
#include "rules.h"

enum { LARGEST_OFFSET = 512 };

static const struct {
  uint32_t pattern;
  const char *meaning;
} poisons[] = {
    {0x5a5a5a5a, "jemalloc fills freed memory with it"},
    {0xa5a5a5a5, "jemalloc fills new memory with it"},
    {0xe5e5e5e5, "Mozilla's allocator fills freed memory with it"},
    {0x7f7f7f7f, "PostgreSQL fills freed memory with it"},
    {0x6b6b6b6b, "some allocators fill freed memory with it"},
    {0xdddddddd, "debugging allocators fill freed memory with it"},
    {0xdfdfdfdf, "mimalloc fills freed memory with it"},
    {0xcdcdcdcd, "debugging allocators fill new or freed memory with it"},
    {0xfdfdfdfd, "debugging allocators put it around a block"},
    {0xbebebebe, "AddressSanitizer fills new memory with it"},
    {0xaaaaaaaa, "clang fills uninitialized variables with it"},
    {0xfefefefe, "gcc fills uninitialized variables with it"},
    {0xdeadbeef, NULL},
    {0xdeadc0de, NULL},
    {0xdeaddead, NULL},
    {0xbaadf00d, NULL},
    {0xfeeefeee, NULL},
};

bool rule_poison(Diagnosis *diag) {
  const Cause *cause = diag->cause;
  int base = diag->operand ? diag->operand->base : NO_REGISTER;
  bool is_call = g_strcmp0(cause->access, "execute") == 0;
  for (size_t i = 0; i < G_N_ELEMENTS(poisons); i++) {
    uint64_t half = poisons[i].pattern;
    const uint64_t forms[] = {half << 32 | half, half, (uint64_t)sign_extend(half, 32), half << 32};
    for (const uint64_t *form = forms; form < forms + G_N_ELEMENTS(forms); form++) {
      /* The compiler may have added a member's offset already. */
      if ((cause->address - *form >= (is_call ? 1 : LARGEST_OFFSET) &&
           (base == NO_REGISTER || diag->registers.value[base] != *form)) ||
          process_is_mapped(diag->process, *form))
        continue;
      add_inference(diag, "the pointer was read from memory that is freed or was never set; %s",
                    poisons[i].meaning ? poisons[i].meaning : "programs mark such memory so");
      return conclude(diag, CAUSE_BAD_ADDRESS, "%s through the poison pattern 0x%x%s",
                      is_call ? transfer_word(diag) : access_word(diag), poisons[i].pattern,
                      form == forms ? "..." : "");
    }
  }
  return false;
}
