#include "leftovers.h"
#include "coreinspect/lang/native/frame_traits.h"

enum { DEAD_STACK = 32 << 10, LIVE_STACK = 256 << 10, BLOCK_SIZE = 2048, MOST_BLOCKS = 600 };

/* An object leads to its text within its first few words. */
enum { BLOCK_HEAD = 256 };

/* From `below` bytes under the stack pointer up to `end`. */
static Bytes view_stack(const Diagnosis *diag, uint64_t below, uint64_t end) {
  uint64_t sp = diag->frame->sp & -diag->process->word_size;
  const Segment *segment = core_segment_at(diag->process->core, sp);
  uint64_t start = segment ? MAX(segment->range.start + below, sp) - below : sp;
  return core_view(diag->process->core, start, MIN(end - start, LIVE_STACK));
}

bool callees_have_word(const Diagnosis *diag, const Frame *frame, uint64_t word) {
  for (const Frame *callee = diag->frame; callee < frame; callee++)
    if (frame_has_in_register(diag->cause->stack, callee, word)) return true;
  for (Cursor words = cursor_over(view_stack(diag, DEAD_STACK, frame->sp)); words.left;)
    if (cursor_word(&words) == word) return true;
  return false;
}

bool callees_have_text(const Diagnosis *diag, const Frame *frame, const char *format) {
  enum { SHORTEST = 4 };
  g_auto(GStrv) stretches =
      g_regex_split_simple("%[^a-zA-Z]*[hlzjt]*.|\\n", format ? format : "", G_REGEX_RAW, 0);
  const char *longest = "";
  for (char **stretch = stretches; *stretch; stretch++)
    if (strlen(*stretch) > strlen(longest)) longest = *stretch;
  Bytes stack = view_stack(diag, DEAD_STACK, frame->sp);
  return strlen(longest) >= SHORTEST && stack.size &&
         memmem(stack.data, stack.size, longest, strlen(longest));
}

static bool search_bytes(Bytes bytes, const GRegex *pattern, MatchVisitor visit, void *data) {
  g_autoptr(GMatchInfo) match = NULL;
  if (!bytes.size) return false;
  g_regex_match_full(pattern, (const char *)bytes.data, (gssize)bytes.size, 0, 0, &match, NULL);
  while (g_match_info_matches(match) && !visit(match, data)) g_match_info_next(match, NULL);
  return g_match_info_matches(match);
}

static void add_block(const Diagnosis *diag, uint64_t address, GPtrArray *blocks,
                      GHashTable *seen) {
  const Core *core = diag->process->core;
  const Segment *segment = core_writable_segment_at(core, address);
  if (segment && segment != core_segment_at(core, diag->frame->sp) &&
      g_hash_table_add(seen, (void *)address))
    g_ptr_array_add(blocks, (void *)address);
}

static void add_blocks(const Diagnosis *diag, Bytes bytes, GPtrArray *blocks, GHashTable *seen) {
  uint64_t word = diag->process->word_size;
  for (size_t at = bytes.size & -word; at && blocks->len < MOST_BLOCKS; at -= word)
    add_block(diag, bytes_uint(bytes, at - word, word), blocks, seen);
}

GPtrArray *leftover_blocks(const Diagnosis *diag, const Frame *frame) {
  GPtrArray *blocks = g_ptr_array_new();
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  add_blocks(diag, view_stack(diag, 0, MAX(frame->cfa, frame->sp)), blocks, seen);
  for (const Frame *callee = diag->frame; callee <= frame; callee++) {
    Registers registers;
    frame_registers(diag->cause->stack, callee, &registers);
    for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
      if (registers_has(&registers, i)) add_block(diag, registers.value[i], blocks, seen);
  }
  for (guint i = 0, direct = blocks->len; i < direct; i++)
    add_blocks(diag, core_view(diag->process->core, (uint64_t)blocks->pdata[i], BLOCK_HEAD), blocks,
               seen);
  return blocks;
}

bool search_leftovers(const Diagnosis *diag, const Frame *frame, const char *pattern,
                      MatchVisitor visit, void *data) {
  g_autoptr(GRegex) regex = g_regex_new(pattern, G_REGEX_RAW, 0, NULL);
  if (!regex) return false;
  g_autoptr(GPtrArray) blocks = leftover_blocks(diag, frame);
  for (guint i = 0; i < blocks->len; i++)
    if (search_bytes(core_view(diag->process->core, (uint64_t)blocks->pdata[i], BLOCK_SIZE), regex,
                     visit, data))
      return true;
  return search_bytes(view_stack(diag, DEAD_STACK, MAX(frame->cfa, frame->sp)), regex, visit, data);
}
