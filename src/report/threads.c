#include "coreinspect/diagnose/blame.h"
#include "frames.h"

/* What threads must have in common to be shown as one. */
typedef struct {
  const Stack *stack;
  const PythonThread *python;
} Likeness;

static guint hash_stack(const void *key) {
  const Likeness *likeness = key;
  const Stack *stack = likeness->stack;
  guint hash = stack->end + python_stack_hash(likeness->python);
  for (guint i = 0; i < stack->frames->len; i++)
    hash = hash * 31 + (guint)stack_frame(stack, i)->pc;
  return hash;
}

static gboolean is_same_stack(const void *a, const void *b) {
  const Stack *left = ((const Likeness *)a)->stack;
  const Stack *right = ((const Likeness *)b)->stack;
  if (left->frames->len != right->frames->len || left->end != right->end) return FALSE;
  for (guint i = 0; i < left->frames->len; i++)
    if (stack_frame(left, i)->pc != stack_frame(right, i)->pc) return FALSE;
  return python_stacks_equal(((const Likeness *)a)->python, ((const Likeness *)b)->python);
}

static int compare_tids(const void *a, const void *b) {
  int32_t left = (*(Stack *const *)a)->thread->tid;
  int32_t right = (*(Stack *const *)b)->thread->tid;
  return (left > right) - (left < right);
}

json_t *build_registers(Builder *builder, const Registers *registers) {
  const Arch *arch = builder->process->arch;
  json_t *entry = json_object();
  for (unsigned i = 0; i < arch->register_count; i++)
    if (registers_has(registers, i))
      put(entry, arch->register_names[i], json_hex(registers->value[i]));
  return entry;
}

static void note_modules(Builder *builder, const Stack *stack) {
  for (guint i = 0; i < stack->frames->len; i++) {
    const Module *module = stack_frame(stack, i)->site->module;
    if (module) builder->is_on_stack[module->index] = true;
  }
}

json_t *build_thread(Builder *builder, const Stack *stack, guint group, bool leads_group) {
  const ReportOptions *options = builder->options;
  json_t *thread = json_object();
  put(thread, "tid", json_integer(stack->thread->tid));
  put(thread, "group", json_integer(group));
  put(thread, "end", json_string_nocheck(stack_end_name(stack->end)));
  if (stack->end == END_BAD_RETURN_ADDRESS)
    put(thread, "bad_return_address", builder_address(builder, stack->bad_return_address));
  if (stack->end == END_FRAME_LIMIT)
    builder_warn(builder, "limit-reached",
                 "thread %d has more than %d frames; the rest are left out", stack->thread->tid,
                 STACK_MAX_FRAMES);
  const Wait *wait =
      builder->cause
          ? &builder->cause->waits[stack->thread -
                                   (const Thread *)(void *)builder->process->core->threads->data]
          : NULL;
  if (wait && wait->kind != WAIT_NONE) put(thread, "wait", build_wait(builder, wait));
  if (leads_group || options->no_fold || !options->only_what_is_displayed)
    put(thread, "own_frame", json_integer(stack_blame(builder->frameworks, stack, 0)));
  put(thread, "frame_count", json_integer(stack_depth(stack)));
  if (builder_may_show(builder, PRIVATE_REGISTERS))
    put(thread, "registers", build_registers(builder, &stack->thread->cpu.registers));
  if (leads_group) note_modules(builder, stack);
  if (leads_group || options->no_fold || !options->only_what_is_displayed)
    put_frames(builder, thread, stack);
  return thread;
}

json_t *build_threads(Builder *builder) {
  const GPtrArray *stacks = builder->stacks;
  g_autofree Stack **ordered = g_memdup2(stacks->pdata, stacks->len * sizeof(void *));
  qsort(ordered + 1, stacks->len - 1, sizeof(void *), compare_tids);
  g_autoptr(GHashTable) groups = g_hash_table_new(hash_stack, is_same_stack);
  g_autofree Likeness *keys = g_new(Likeness, stacks->len);
  guint group_count = 0;
  json_t *threads = json_array();
  for (guint i = 0; i < stacks->len; i++) {
    Stack *stack = ordered[i];
    if (builder->options->only_thread && stack->thread->tid != builder->options->only_thread)
      continue;
    keys[i] = (Likeness){stack, python_thread(builder->python, stack)};
    void *group = NULL;
    bool leads_group = i == 0 || !g_hash_table_lookup_extended(groups, &keys[i], NULL, &group);
    if (leads_group) group = GUINT_TO_POINTER(group_count++);
    /* The crashed thread stands alone. */
    if (leads_group && i > 0) g_hash_table_insert(groups, &keys[i], group);
    json_array_append_new(threads,
                          build_thread(builder, stack, GPOINTER_TO_UINT(group), leads_group));
  }
  return threads;
}
