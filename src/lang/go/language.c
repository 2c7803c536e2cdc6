/* Go's frames are native ones. What it adds are the goroutines that are on no thread. */
#include "go.h"

static void *open_go(const Process *process G_GNUC_UNUSED, const GPtrArray *stacks) {
  DebugInfo *info = ((const Stack *)stacks->pdata[0])->info;
  Go go = {debug_info_tables(info, &go_table_reader), info, .stacks = stacks};
  return go.table ? g_memdup2(&go, sizeof go) : NULL;
}

static void close_go(void *state) {
  Go *go = state;
  g_clear_pointer(&go->groups, g_ptr_array_unref);
  g_free(go);
}

static void add_goroutines(const Runtime *runtime, GArray *threads) {
  Go *go = runtime->state;
  go_find_goroutines(go);
  FOR_EACH_POINTER (const GoGroup, group, go->groups) {
    if (!group->stack || group->is_on_thread || group->is_runtimes) continue;
    g_autofree char *state = go_group_state(group);
    LogicalThread thread = {group->task.tid,
                            "goroutine",
                            native_frames(group->stack),
                            .count = group->count,
                            .state = g_string_chunk_insert(go->table->strings, state),
                            .creator = group->creator.function ? &group->creator : NULL};
    g_array_append_val(threads, thread);
  }
}

const Language language_go = {
    "go",
    open_go,
    close_go,
    add_goroutines,
    .add_sections = go_add_sections,
    .tables = &go_table_reader,
    .find_ending = go_find_ending,
};
