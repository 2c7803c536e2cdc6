/* Reads every goroutine, and puts equal ones into groups. Only the first of each is described. */
#include "go.h"

enum { IDLE, RUNNABLE, RUNNING, SYSTEM_CALL, WAITING, DEAD = 6, LEAKED = 10, DEAD_SPARE };
enum { BEING_SCANNED = 0x1000, FRAMES_COMPARED = 4096, IDS_KEPT = 8 };

typedef struct {
  Go *go;
  GHashTable *threads; /* the Stack that runs a goroutine, by the address of that */
  GHashTable *groups;  /* by the words of `key` */
  GPtrArray *reasons;
  GArray *key;
  Bytes g;
} Census;

static uint64_t word_of(const Census *census, uint64_t offset) {
  return bytes_uint(census->g, offset, GO_WORD);
}

uint64_t go_goroutine_on(const Go *go, const Stack *stack) {
  uint64_t m = go_machine_of(go->table, stack->thread->tid, stack_frame(stack, 0)->sp);
  uint64_t g = m ? go_word(go->table, m + go->table->layout.m_current) : 0;
  Range own = go_stack_of(go->table, g);
  FOR_EACH_ELEMENT (const Frame, frame, stack->frames)
    if (range_contains(own, frame->sp)) return g;
  return 0;
}

/* False for one that is running, whose saved registers are stale. */
static bool saved_registers(const Census *census, unsigned status, Registers *registers,
                            FoundBy *found_by) {
  const GoTable *table = census->go->table;
  const GoLayout *layout = &table->layout;
  bool is_in_call = word_of(census, layout->g_call_sp);
  uint64_t pc = word_of(census, is_in_call ? layout->g_call_pc : layout->g_pc);
  registers->known = 0;
  registers_set(registers, table->process->arch->pc, pc);
  registers_set(registers, table->process->arch->sp,
                word_of(census, is_in_call ? layout->g_call_sp : layout->g_sp));
  if (table->link_register && !is_in_call)
    registers_set(registers, table->link_register, word_of(census, layout->g_link));
  *found_by = pc == word_of(census, layout->g_start) ? FOUND_BY_INTERRUPT : FOUND_BY_SWITCH;
  return status != RUNNING || is_in_call;
}

static bool is_housekeeping(const char *function) {
  return (go_is_runtimes(function) || g_str_has_prefix(function, "unique.")) &&
         strcmp(function, "runtime.main") != 0;
}

/* Returns whether a call is the program's, as that of a finalizer in the runtime's goroutine is. */
static bool add_saved_calls(Census *census, const Registers *registers, FoundBy found_by) {
  bool is_programs = false;
  const Arch *arch = census->go->table->process->arch;
  Registers in_turn[2];
  TableStep step = {.kind = found_by == FOUND_BY_INTERRUPT ? STEP_INTERRUPT : STEP_RETURN};
  for (unsigned i = 0; i < FRAMES_COMPARED && step.kind != STEP_OUTERMOST; i++) {
    uint64_t pc = registers->value[arch->pc];
    g_array_append_val(census->key, pc);
    const Site *site = debug_info_site(census->go->info, pc - (step.kind != STEP_INTERRUPT));
    Registers *caller = &in_turn[i % 2];
    caller->known = 0;
    const GoPlace *place = site->reader == &go_table_reader ? site->entry : NULL;
    is_programs = is_programs || !place || !is_housekeeping(place->function.name);
    if (!place || go_step(place, registers, &step, caller)) break;
    registers = caller;
  }
  return is_programs;
}

static void add_running_calls(Census *census, const Stack *stack) {
  g_array_append_val(census->key, ((uint64_t){0}));
  for (guint i = 0; i < MIN(stack->frames->len, FRAMES_COMPARED); i++)
    g_array_append_val(census->key, stack_frame(stack, i)->pc);
}

static char *state_name(const Census *census, unsigned status, unsigned reason) {
  static const char *const names[] = {"idle",    "runnable",        "running",   "syscall",
                                      "waiting", [8] = "copystack", "preempted", "leaked"};
  if (reason && reason < census->reasons->len) return g_strdup(census->reasons->pdata[reason]);
  return g_strdup(status < G_N_ELEMENTS(names) && names[status] ? names[status] : "unknown");
}

static GoGroup *create_group(Census *census, unsigned status, unsigned reason) {
  GoTable *table = census->go->table;
  GoGroup *group = g_new0(GoGroup, 1);
  group->ids = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  group->state = state_name(census, status, reason);
  GoFunction function;
  uint64_t call = word_of(census, table->layout.g_creator) - 1;
  if (word_of(census, table->layout.g_id) != 1 && go_function_at(table, call, &function)) {
    g_autoptr(GArray) frames = g_array_new(FALSE, FALSE, sizeof(SourceFrame));
    go_describe(table, &function, call, frames);
    group->creator = g_array_index(frames, SourceFrame, 0);
  }
  g_ptr_array_add(census->go->groups, group);
  return group;
}

/* A goroutine that was made for a callback from C has no start function. */
static bool is_started_by_runtime(const Census *census) {
  const GoTable *table = census->go->table;
  GoFunction function;
  return !go_function_at(table, word_of(census, table->layout.g_start), &function) ||
         is_housekeeping(function.name);
}

/* A select waits for several, and a semaphore's waiter has none. */
static uint64_t channel_of(const Census *census, const GoGroup *group) {
  const GoTable *table = census->go->table;
  uint64_t waiter = word_of(census, table->layout.g_waiting);
  return waiter && g_str_has_prefix(group->state, "chan ")
             ? go_word(table, waiter + table->layout.waiter_channel)
             : 0;
}

static void count_goroutine(Census *census, uint64_t address) {
  const GoLayout *layout = &census->go->table->layout;
  unsigned status = bytes_uint(census->g, layout->g_status, 4) & ~BEING_SCANNED;
  if (status == IDLE || status == DEAD || status == DEAD_SPARE) return;
  unsigned reason =
      status == WAITING || status == LEAKED ? bytes_uint(census->g, layout->g_reason, 1) : 0;
  const uint64_t head[] = {status, reason, word_of(census, layout->g_creator)};
  g_array_append_vals(g_array_set_size(census->key, 0), head, G_N_ELEMENTS(head));
  const Stack *thread = g_hash_table_lookup(census->threads, (void *)address);
  Registers registers;
  FoundBy found_by = FOUND_BY_SWITCH;
  bool is_saved = !thread && saved_registers(census, status, &registers, &found_by);
  if (thread) add_running_calls(census, thread);
  bool is_runtimes = is_saved && !add_saved_calls(census, &registers, found_by);

  g_autoptr(GBytes) key = g_bytes_new(census->key->data, census->key->len * sizeof(uint64_t));
  uint64_t id = word_of(census, layout->g_id);
  GoGroup *group = g_hash_table_lookup(census->groups, key);
  if (!group) {
    group = create_group(census, status, reason);
    group->is_runtimes = is_runtimes && is_started_by_runtime(census);
    group->stack = thread;
    group->is_on_thread = thread;
    group->channel = channel_of(census, group);
    group->found_by = found_by;
    if (is_saved) group->task.cpu = (CpuState){registers, .system_call = -1};
    g_hash_table_insert(census->groups, g_steal_pointer(&key), group);
  }
  if (group->channel && group->channel != channel_of(census, group)) group->channel = 0;
  if (group->count++ < IDS_KEPT) g_array_append_val(group->ids, id);
  census->go->count++;
}

static int compare_groups(const void *first, const void *second) {
  const GoGroup *a = *(GoGroup *const *)first;
  const GoGroup *b = *(GoGroup *const *)second;
  if (a->is_runtimes != b->is_runtimes) return a->is_runtimes - b->is_runtimes;
  if (a->count != b->count) return a->count < b->count ? 1 : -1;
  return (go_group_id(a) > go_group_id(b)) - (go_group_id(a) < go_group_id(b));
}

static void group_destroy(void *data) {
  GoGroup *group = data;
  if (group->stack && !group->is_on_thread) stack_destroy((Stack *)group->stack);
  g_array_unref(group->ids);
  g_free(group->state);
  g_free(group);
}

void go_find_goroutines(Go *go) {
  const Process *process = go->table->process;
  const GoLayout *layout = &go->table->layout;
  g_autoptr(GHashTable) threads = g_hash_table_new(NULL, NULL);
  g_autoptr(GHashTable) groups =
      g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref, NULL);
  g_autoptr(GPtrArray) reasons = go_wait_reasons(go->table);
  g_autoptr(GArray) key = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  g_autofree uint8_t *g = g_malloc(layout->g_size);
  Census census = {go, threads, groups, reasons, key, {g, layout->g_size, process->arch->platform}};
  go->groups = g_ptr_array_new_with_free_func(group_destroy);
  FOR_EACH_POINTER (Stack, stack, go->stacks)
    g_hash_table_insert(threads, (void *)go_goroutine_on(go, stack), stack);

  Range all = go_all_goroutines(go->table);
  if (!all.end) go->absence = ABSENT_NOT_RECOGNISED;
  for (uint64_t at = all.start; at < all.end; at += GO_WORD) {
    uint64_t address = 0;
    Absence absence = process_read_word(process, at, &address);
    if (!absence) absence = process_read(process, address, g, layout->g_size);
    if (!absence && word_of(&census, layout->g_self) != address) absence = ABSENT_CORRUPT;
    if (absence)
      go->absence = absence;
    else
      count_goroutine(&census, address);
  }
  g_ptr_array_sort(go->groups, compare_groups);
  if (go->groups->len > SECTION_MAX_ROWS) {
    g_ptr_array_set_size(go->groups, SECTION_MAX_ROWS);
    go->absence = ABSENT_OVER_BUDGET;
  }
  FOR_EACH_POINTER (GoGroup, group, go->groups) {
    if (!group->task.cpu.registers.known) continue;
    group->stack = stack_of_task(go->info, &group->task, group->found_by);
    group->task.tid = (int32_t)MIN(go_group_id(group), INT32_MAX);
  }
}

/* The runtime's first frame, and the closure that the compiler makes for a `go` statement. */
static bool is_entry(const char *function) {
  return strcmp(function, "runtime.goexit") == 0 || strstr(function, ".gowrap") ||
         strstr(function, ".func");
}

const SourceFrame *go_group_place(const GoGroup *group) {
  const SourceFrame *best = NULL;
  uint32_t depth = group->stack ? MIN(stack_depth(group->stack), FRAMES_COMPARED) : 0;
  for (uint32_t number = 0; number < depth; number++) {
    const SourceFrame *source = position_at(group->stack, number).source;
    if (!source->language || !source->file) continue;
    /* Within the runtime or the standard library, the outer calls say what the work is. */
    bool says_more = best && source->origin == best->origin && source->origin <= ORIGIN_TOOLCHAIN &&
                     !is_entry(source->function);
    if (!best || source->origin > best->origin || says_more) best = source;
  }
  return best;
}
