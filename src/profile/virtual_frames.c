/* Tells which virtual function a frame without a name is in, from the vtables that lead to it. */
#include "coreinspect/arch/instruction.h"
#include "coreinspect/debuginfo/cfi.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "private.h"

static uint64_t slot_of(const Process *process, const DynamicClass *class, uint64_t slot) {
  return process_word_or_zero(process, class->vtable + slot * process->word_size);
}

static bool derives_from_any(Inspector *inspector, uint64_t type_info, char *const *bases) {
  for (; *bases; bases++)
    if (type_info_derives_from(inspector, type_info, *bases)) return true;
  return false;
}

/* A class's first vtable is a zero, the address of its type_info, and addresses of code. */
static Absence add_derived_classes(Inspector *inspector, const Module *module, char *const *bases,
                                   GArray *classes) {
  const Process *process = inspector_process(inspector);
  const GElf_Phdr *header = module_header(module, PT_GNU_RELRO);
  if (!header) return ABSENT_NO_DEBUG_INFO;
  uint64_t words[3] = {1, 1, 1};
  for (uint64_t offset = 0; offset + process->word_size <= header->p_memsz;
       offset += process->word_size) {
    DynamicClass class = {.vtable = module->bias + header->p_vaddr + offset, .type_info = words[2]};
    words[0] = words[1];
    words[1] = words[2];
    Absence absence = process_read_word(process, class.vtable, &words[2]);
    if (absence) return absence;
    if (!words[0] && words[1] && process_is_executable(process, words[2]) &&
        derives_from_any(inspector, class.type_info, bases) &&
        !type_info_name(inspector, class.type_info, &class.name))
      g_array_append_val(classes, class);
  }
  return PRESENT;
}

static Absence find_derived_classes(const Block *block, const Evaluation *evaluation,
                                    GArray *classes) {
  GHashTable *known = ((Framework *)evaluation->layout_data)->frameworks->derived_classes;
  const Module *module = evaluation->position.frame->site->module;
  g_autofree char *key = g_strdup_printf("%p %p", (const void *)block, (const void *)module);
  const GArray *found = g_hash_table_lookup(known, key);
  if (found) {
    g_array_append_vals(classes, found->data, found->len);
    return PRESENT;
  }
  Absence absence = add_derived_classes(evaluation->inspector, module,
                                        block_entry(block, "derives")->words, classes);
  if (!absence) g_hash_table_insert(known, g_steal_pointer(&key), g_array_ref(classes));
  return absence;
}

static Absence find_classes_of_objects(const Entry *objects, const Evaluation *evaluation,
                                       GArray *classes) {
  Inspector *inspector = evaluation->inspector;
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence absence = value_list_items(inspector, expr_evaluate(objects->expr, evaluation),
                                     SECTION_MAX_ROWS, items);
  for (guint i = 0; i < items->len; i++) {
    DynamicClass class;
    Value object = value_dereference(inspector, g_array_index(items, Value, i));
    if (!dynamic_class_at(inspector, object.address, &class)) g_array_append_val(classes, class);
  }
  return absence;
}

/* A derived class may add slots, so the last that all have is the base's. */
static uint64_t last_common_slot(const Process *process, const GArray *classes) {
  for (uint64_t slot = 0; classes->len; slot++)
    for (guint i = 0; i < classes->len; i++)
      if (!process_is_executable(
              process, slot_of(process, &g_array_index(classes, DynamicClass, i), slot + 1)))
        return slot;
  return 0;
}

static Range function_at(const Process *process, uint64_t address) {
  const Module *module = process_module_at(process, address);
  return module ? module_unwind_range(module, address) : (Range){0, 0};
}

static bool jumps_into(const Process *process, Decoder *decoder, uint64_t function, uint64_t part) {
  Range own = function_at(process, function);
  Range cold = function_at(process, part);
  Instruction instruction;
  for (uint64_t at = function; own.start == function && at < own.end &&
                               decoder_decode(decoder, process_memory(process), at, &instruction);
       at += instruction.length)
    if (range_contains(cold, instruction.branch_target)) return true;
  return false;
}

/* The function in the slot that a cold part belongs to, or 0. */
static uint64_t find_owner(const Process *process, Decoder *decoder, const GArray *classes,
                           uint64_t slot, uint64_t part) {
  g_autoptr(GHashTable) tried = g_hash_table_new(NULL, NULL);
  uint64_t owner = 0;
  for (guint i = 0; i < classes->len && !owner; i++) {
    uint64_t function = slot_of(process, &g_array_index(classes, DynamicClass, i), slot);
    if (g_hash_table_add(tried, (void *)function) && jumps_into(process, decoder, function, part))
      owner = function;
  }
  return owner;
}

/* Classes that share a function inherit it from one of them, or else the linker folded it. */
static const char *class_that_has(Inspector *inspector, const GArray *classes, uint64_t slot,
                                  uint64_t function) {
  const Process *process = inspector_process(inspector);
  const DynamicClass *base = NULL;
  for (int pass = 0; pass < 2; pass++) {
    FOR_EACH_ELEMENT (const DynamicClass, class, classes) {
      if (slot_of(process, class, slot) != function) continue;
      if (!base || type_info_derives_from(inspector, base->type_info, class->name))
        base = class;
      else if (pass && strcmp(class->name, base->name) != 0 &&
               !type_info_derives_from(inspector, class->type_info, base->name))
        return "one of several classes";
    }
  }
  return base ? base->name : NULL;
}

Absence frame_class_by_vtable(const Block *block, const Evaluation *evaluation, const char **name) {
  Inspector *inspector = evaluation->inspector;
  const Process *process = inspector_process(inspector);
  const Entry *objects = block_entry(block, "objects");
  const char *slot_text = block_text(block, "slot");
  uint64_t function = function_at(process, evaluation->position.frame->site->address).start;
  *name = NULL;
  if (!function || !(objects || (slot_text && block_entry(block, "derives"))))
    return ABSENT_NO_DEBUG_INFO;
  g_autoptr(GArray) classes = g_array_new(FALSE, FALSE, sizeof(DynamicClass));
  Absence absence = objects ? find_classes_of_objects(objects, evaluation, classes)
                            : find_derived_classes(block, evaluation, classes);
  uint64_t slot = !slot_text                       ? 0
                  : strcmp(slot_text, "last") == 0 ? last_common_slot(process, classes)
                                                   : g_ascii_strtoull(slot_text, NULL, 10);
  if (classes->len && debug_info_is_cold_part(inspector_debug_info(inspector), function)) {
    g_autoptr(Decoder) decoder = process_create_decoder(process);
    if (!decoder) return ABSENT_NO_DEBUG_INFO;
    function = find_owner(process, decoder, classes, slot, function);
  }
  if (function) *name = class_that_has(inspector, classes, slot, function);
  return absence;
}
