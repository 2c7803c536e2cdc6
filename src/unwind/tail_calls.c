#include "tail_calls.h"

#include "coreinspect/debuginfo/calls.h"
#include "coreinspect/unwind/frame_view.h"

typedef struct {
  const Site *callee, *caller;
  const CallSite *call;
  bool depends_on_frame; /* the call went through a pointer */
  TailCalls found;
} Link;

static guint hash_link(const void *key) {
  const Link *link = key;
  return g_direct_hash(link->callee) * 31 + g_direct_hash(link->caller);
}

static gboolean is_same_link(const void *a, const void *b) {
  const Link *left = a;
  const Link *right = b;
  return left->callee == right->callee && left->caller == right->caller;
}

static const TailCalls *tail_calls_into(GHashTable *links, const Stack *stack,
                                        const Frame *callee) {
  const Frame *caller = callee + 1;
  Link key;
  key.callee = callee->site;
  key.caller = caller->site;
  Link *link = g_hash_table_lookup(links, &key);
  if (link && !link->depends_on_frame) return &link->found;
  if (!link) {
    link = g_new(Link, 1);
    *link =
        (Link){callee->site, caller->site, .call = call_site_at(caller->site, caller->pc, false)};
    link->depends_on_frame = link->call && call_site_is_indirect(link->call);
    g_hash_table_add(links, link);
  }
  if (link->call) {
    FrameView view;
    frame_view_init(&view, stack, caller);
    call_site_find_tail_calls(link->call, &view.context, callee->site, &link->found);
  }
  return &link->found;
}

static void add_to_stack(GHashTable *links, Stack *stack, DebugInfo *info) {
  GArray *frames = NULL;
  guint copied = 0;
  for (guint i = 0; i + 1 < stack->frames->len; i++) {
    const Frame *callee = stack_frame(stack, i);
    if (callee->is_signal_stub || callee[1].found_by == FOUND_BY_SCAN) continue;
    const TailCalls *found = tail_calls_into(links, stack, callee);
    if (!found->count) continue;
    if (!frames) frames = g_array_sized_new(FALSE, FALSE, sizeof(Frame), stack->frames->len + 8);
    g_array_append_vals(frames, stack_frame(stack, copied), i + 1 - copied);
    copied = i + 1;
    for (unsigned j = 0; j < found->count; j++) {
      /* Its frame is gone and its registers are restored, so it has neither. */
      Frame frame = {.pc = call_site_pc(found->calls[j]),
                     .site = debug_info_site(info, call_site_address(found->calls[j])),
                     .found_by = FOUND_BY_TAIL_CALL};
      debug_info_describe(info, frame.site);
      g_array_append_val(frames, frame);
    }
  }
  if (!frames) return;
  g_array_append_vals(frames, stack_frame(stack, copied), stack->frames->len - copied);
  g_array_unref(stack->frames);
  stack->frames = frames;
}

void stacks_add_tail_calls(GPtrArray *stacks, DebugInfo *info) {
  g_autoptr(GHashTable) links = g_hash_table_new_full(hash_link, is_same_link, g_free, NULL);
  for (guint i = 0; i < stacks->len; i++) add_to_stack(links, stacks->pdata[i], info);
}
