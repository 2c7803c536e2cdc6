/* What `heap` says. It has sizes, addresses and the names of types and variables, and never what a
 * block holds. */
#include "coreinspect/analysis/heap.h"

#include "coreinspect/heap/areas.h"
#include "coreinspect/heap/reach.h"
#include "reporter.h"

enum { MOST_HOLDERS = 1000, MOST_DAMAGE = 100, MOST_STEPS = 1000 };

static const char *const damage_names[] = {"header", "link", "double-free"};

static json_t *build_amount(Amount amount) {
  return json_pack("{sI sI}", "count", (json_int_t)amount.count, "bytes", (json_int_t)amount.bytes);
}

static json_t *build_types(Reporter *reporter, const GArray *types) {
  static const char *const ways[] = {"size", "vtable", "shape", "runtime"};
  json_t *entries = json_array();
  FOR_EACH_ELEMENT (const HeapType, type, types) {
    json_t *entry = json_pack("{so}", "name", reporter_text(reporter, type->name));
    json_object_update_new(entry, build_amount(type->amount));
    put(entry, "known_by", json_string(ways[type->known_by]));
    put(entry, "size", json_count_or_null(type->size));
    put(entry, "example", json_hex(type->example));
    json_array_append_new(entries, entry);
  }
  return entries;
}

static json_t *build_memory(Heap *heap, const HeapTotals *totals) {
  json_int_t sizes[AREA_RECORDS + 1] = {0};
  const GArray *areas = heap_areas(heap);
  FOR_EACH_ELEMENT (const Area, area, areas)
    sizes[area->kind] += (json_int_t)MIN(area->range.end - area->range.start, (uint64_t)1 << 47);
  return json_pack("{sI sI sI sI sI sI sI}", "overhead",
                   (json_int_t)totals->overhead + sizes[AREA_RECORDS], "unread",
                   (json_int_t)totals->unread, "stacks", sizes[AREA_STACK], "unused_stacks",
                   sizes[AREA_UNUSED_STACK], "globals", sizes[AREA_GLOBALS], "files",
                   sizes[AREA_FILE], "other", sizes[AREA_ANONYMOUS]);
}

static json_t *build_block(Reporter *reporter, Block block) {
  static const char *const states[] = {"used", "free", "internal", "unread"};
  if (!block.allocator) return json_null();
  g_autofree char *type = heap_block_type(analysis_heap(reporter->analysis), block);
  return json_pack("{so sI ss so}", "start", json_hex(block.range.start), "size",
                   (json_int_t)block_size(block), "state", states[block.state], "type",
                   reporter_text(reporter, type));
}

json_t *build_referrer(Reporter *reporter, const Referrer *referrer) {
  json_t *entry = build_block(reporter, referrer->block);
  if (referrer->pointer)
    put(entry, "offset",
        json_integer((json_int_t)(referrer->pointer - referrer->block.range.start)));
  return entry;
}

static json_t *build_damage(Reporter *reporter, Heap *heap) {
  const GArray *all = heap_damage(heap);
  json_t *entries = json_array();
  for (guint i = 0; i < MIN(all->len, MOST_DAMAGE); i++) {
    const Damage *damage = &g_array_index(all, Damage, i);
    Neighbourhood found;
    if (!heap_find(heap, damage->block, &found)) found = (Neighbourhood){0};
    json_array_append_new(
        entries, json_pack("{ss so so so}", "kind", damage_names[damage->kind], "address",
                           json_hex(damage->block), "block", build_block(reporter, found.block),
                           "before", build_block(reporter, found.before)));
  }
  return entries;
}

static json_t *build_root(Reporter *reporter, const HeapRoot *root) {
  static const char *const kinds[] = {"global", "thread-local", "frame", "other"};
  json_t *entry =
      json_pack("{so ss}", "name", reporter_text(reporter, root->name), "kind", kinds[root->kind]);
  if (root->tid) put(entry, "tid", json_integer(root->tid));
  return entry;
}

static json_t *build_sentences(Reporter *reporter, const GPtrArray *sentences) {
  return reporter_texts(reporter, sentences->pdata, sentences->len);
}

static void put_leaks(Reporter *reporter, json_t *tree, Heap *heap) {
  g_auto(Leaks) leaks = heap_find_leaks(heap);
  json_t *holders = json_array();
  for (guint i = 0; i < MIN(leaks.holders->len, MOST_HOLDERS); i++) {
    const HeapRoot *root = &g_array_index(leaks.holders, HeapRoot, i);
    json_t *entry = build_root(reporter, root);
    json_object_update_new(entry, build_amount(root->amount));
    json_array_append_new(holders, entry);
  }
  put(tree, "holders", holders);
  Amount sum = {0};
  FOR_EACH_ELEMENT (const HeapType, type, leaks.types)
    sum = (Amount){sum.count + type->amount.count, sum.bytes + type->amount.bytes};
  json_t *found = build_amount(sum);
  put(found, "types", build_types(reporter, leaks.types));
  if (!leaks.doubts->len || (!sum.count && !heap_doubts(heap)->len)) {
    put(tree, "leaked", found);
    return;
  }
  put(found, "doubts", build_sentences(reporter, leaks.doubts));
  put(tree, "leaked", json_pack("{si si s[]}", "count", 0, "bytes", 0, "types"));
  put(tree, "unreached", found);
  put(tree, "exact", json_false());
}

static json_t *build_chain(Reporter *reporter, Heap *heap, Block block) {
  g_auto(Chain) chain = heap_find_chain(heap, block);
  guint length = chain.steps->len;
  if (!length) return json_pack("{sn sb}", "root", "leaked", chain.is_certain);
  json_t *steps = json_array();
  for (guint i = 0; i < length; i++)
    if (i < MOST_STEPS / 2 || length - i <= MOST_STEPS / 2)
      json_array_append_new(steps,
                            build_referrer(reporter, &g_array_index(chain.steps, Referrer, i)));
  return json_pack("{so si so}", "root", build_root(reporter, &chain.root), "length", length,
                   "steps", steps);
}

static json_t *build_address(Reporter *reporter, Heap *heap, uint64_t address) {
  Neighbourhood found;
  if (!heap_find(heap, address, &found)) found = (Neighbourhood){0};
  json_t *entry = json_pack(
      "{so so so so}", "address", json_hex(address), "block", build_block(reporter, found.block),
      "before", build_block(reporter, found.before), "after", build_block(reporter, found.after));
  if (!found.block.allocator) return entry;
  put(entry, "offset", json_integer((json_int_t)(address - found.block.range.start)));
  if (found.is_damaged) put(entry, "damaged", json_string(damage_names[found.damage]));
  if (found.block.state == BLOCK_USED)
    put(entry, "chain", build_chain(reporter, heap, found.block));
  return entry;
}

static void put_blocks(Reporter *reporter, json_t *tree, Heap *heap, const HeapTotals *totals,
                       HeapQuestion question) {
  g_autoptr(GArray) types = heap_census(heap);
  put(tree, "exact", json_boolean(!heap_doubts(heap)->len));
  put(tree, "doubts", build_sentences(reporter, heap_doubts(heap)));
  put(tree, "used", build_amount(totals->used));
  put(tree, "free", build_amount(totals->free));
  put(tree, "types", build_types(reporter, types));
  if (question.wants_leaks) put_leaks(reporter, tree, heap);
  put(tree, "damage", build_damage(reporter, heap));
  put(tree, "damage_count", json_integer(heap_damage(heap)->len));
  if (question.has_address) put(tree, "at", build_address(reporter, heap, question.address));
}

json_t *reporter_heap(Reporter *reporter, HeapQuestion question, bool *is_exact) {
  Heap *heap = analysis_heap(reporter->analysis);
  HeapTotals totals = heap_totals(heap);
  json_t *tree =
      json_pack("{si so ss? sb}", "format", REPORT_FORMAT, "process", build_process(reporter),
                "allocator", heap_allocator_name(heap), "exact", false);
  if (heap_refusal(heap))
    put(tree, "unavailable", reporter_text(reporter, heap_refusal(heap)));
  else
    put_blocks(reporter, tree, heap, &totals, question);
  g_autoptr(GPtrArray) others = heap_other_allocators(heap);
  if (others->len) put(tree, "other_allocators", json_array());
  FOR_EACH_POINTER (const char, name, others)
    json_array_append_new(json_object_get(tree, "other_allocators"), json_string(name));
  put(tree, "memory", build_memory(heap, &totals));
  put(tree, "warnings", build_warnings(reporter));
  *is_exact = json_is_true(json_object_get(tree, "exact"));
  return reporter_finish(reporter, tree);
}
