/* Writes and reads the note that holds what only the live process could tell. */
#include "coreinspect/image/write.h"
#include "encoder.h"
#include "notes.h"

void live_facts_append(GString *notes, Platform platform, const LiveFacts *facts,
                       const GArray *threads) {
  g_autoptr(GString) data = g_string_new(NULL);
  Encoder encoder = {data, platform};
  encode_uint(encoder, facts->time, 8);
  encode_uint(encoder, facts->resident, 8);
  encode_uint(encoder, (uint32_t)facts->outer_pid, 4);
  encode_string(encoder, facts->cgroup);
  FOR_EACH_ELEMENT (const ThreadFacts, thread, threads) {
    encode_uint(encoder, (uint32_t)thread->tid, 4);
    encode_string(encoder, thread->name);
    encode_word(encoder, thread->pc);
    if (!thread->pc) continue;
    encode_word(encoder, thread->sp);
    encode_uint(encoder, (uint32_t)thread->system_call, 4);
    for (int i = 0; i < SYSTEM_CALL_ARGUMENTS; i++) encode_word(encoder, thread->arguments[i]);
  }
  note_append(notes, platform, OWN_NOTES, NOTE_LIVE_FACTS, bytes_of_string(data));
}

static ThreadFacts take_thread(Cursor *cursor) {
  ThreadFacts thread = {.tid = (int32_t)cursor_uint(cursor, 4)};
  thread.name = (char *)cursor_string(cursor);
  thread.pc = cursor_word(cursor);
  if (!thread.pc) return thread;
  thread.sp = cursor_word(cursor);
  thread.system_call = (int32_t)cursor_uint(cursor, 4);
  for (int i = 0; i < SYSTEM_CALL_ARGUMENTS; i++) thread.arguments[i] = cursor_word(cursor);
  return thread;
}

static void add_unstopped_thread(Core *core, const ThreadFacts *facts) {
  Thread thread = {.tid = facts->tid, .is_unstopped = true};
  thread.cpu.system_call = facts->system_call;
  thread.cpu.is_blocked = facts->system_call >= 0;
  memcpy(thread.cpu.system_call_arguments, facts->arguments, sizeof facts->arguments);
  registers_set(&thread.cpu.registers, core->arch->pc, facts->pc);
  registers_set(&thread.cpu.registers, core->arch->sp, facts->sp);
  g_array_insert_vals(core->threads, facts->tid == core->pid ? 0 : core->threads->len, &thread, 1);
}

void core_read_live_facts(Core *core, Bytes data) {
  Cursor cursor = cursor_over(data);
  LiveFacts facts = {.time = (int64_t)cursor_uint(&cursor, 8)};
  facts.resident = cursor_uint(&cursor, 8);
  facts.outer_pid = (int32_t)cursor_uint(&cursor, 4);
  facts.cgroup = cursor_string(&cursor);
  if (cursor.failed) return;
  core->live = facts;
  g_autoptr(GHashTable) names = g_hash_table_new(NULL, NULL);
  for (ThreadFacts thread; thread = take_thread(&cursor), !cursor.failed;) {
    g_hash_table_insert(names, GINT_TO_POINTER(thread.tid), thread.name);
    if (thread.pc) add_unstopped_thread(core, &thread);
  }
  FOR_EACH_ELEMENT (Thread, thread, core->threads)
    thread->name = g_hash_table_lookup(names, GINT_TO_POINTER(thread->tid));
}
