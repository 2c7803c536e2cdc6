#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "coreinspect/lang/language.h"

uint32_t frame_list_length(FrameList list) {
  return list.frames ? list.frames->len : list.stack ? stack_depth(list.stack) : 0;
}

LogicalFrame frame_list_at(FrameList list, uint32_t index) {
  return list.frames ? g_array_index(list.frames, LogicalFrame, index)
                     : (LogicalFrame){.position = position_at(list.stack, index)};
}

uint32_t frame_list_index_of(FrameList list, uint32_t number) {
  for (uint32_t index = number; index < frame_list_length(list); index++) {
    LogicalFrame frame = frame_list_at(list, index);
    if (!frame.runtime && position_number(frame.position) == number) return index;
  }
  return UINT32_MAX;
}

char *frame_list_label(FrameList list, uint32_t index) {
  LogicalFrame frame = frame_list_at(list, index);
  if (!frame.runtime) return g_strdup_printf("%u", position_number(frame.position));
  uint32_t rank = 0;
  while (index--) rank += frame_list_at(list, index).runtime == frame.runtime;
  return g_strdup_printf("%.2s%u", frame.runtime->language->name, rank);
}

bool thread_find_frame(const LogicalThread *thread, const char *label, uint32_t *index,
                       GError **error) {
  FrameList list = thread->list;
  label += *label == '#';
  int letters = (int)strspn(label, G_CSET_a_2_z G_CSET_A_2_Z);
  guint64 wanted = 0;
  if (letters == 1 || !g_ascii_string_to_unsigned(label + letters, 10, 0, INT32_MAX, &wanted, NULL))
    return fail_usage(error, "\"%s\" is not a frame's number, such as 3 or py0", label);
  uint32_t count = 0;
  for (*index = 0; *index < frame_list_length(list); ++*index) {
    const Runtime *runtime = frame_list_at(list, *index).runtime;
    if ((runtime ? letters && !g_ascii_strncasecmp(label, runtime->language->name, letters)
                 : !letters) &&
        count++ == wanted)
      return true;
  }
  if (count)
    return fail(error, "thread %d has no frame %s; the last that was read is %.*s%u", thread->id,
                label, letters, label, count - 1);
  return fail(error, "thread %d has no frame %s, nor any other %.*s frame that can be read",
              thread->id, label, letters, label);
}

void thread_weave(LogicalThread *thread, const GArray *frames, const uint8_t *roles) {
  FrameList old = thread->list;
  GArray *list =
      g_array_sized_new(FALSE, FALSE, sizeof(LogicalFrame), frame_list_length(old) + frames->len);
  guint next = 0;
  for (uint32_t i = 0; i < frame_list_length(old); i++) {
    LogicalFrame frame = frame_list_at(old, i);
    const Frame *native = frame.runtime ? NULL : frame.position.frame;
    if (native && roles) frame.roles |= roles[native - stack_frame(old.stack, 0)];
    g_array_append_val(list, frame);
    while (native && frame.position.source == site_outermost(native->site) && next < frames->len &&
           g_array_index(frames, LogicalFrame, next).position.frame == native)
      g_array_append_val(list, g_array_index(frames, LogicalFrame, next++));
  }
  thread->is_woven = next == frames->len || !old.stack;
  g_array_append_vals(list, &g_array_index(frames, LogicalFrame, next), frames->len - next);
  if (old.frames) g_array_unref(old.frames);
  thread->list.frames = list;
}

static RuntimeFrame runtime_frame_of(LogicalFrame frame) {
  return (RuntimeFrame){frame.runtime ? frame.runtime->objects : NULL, frame.record};
}

void evaluation_enter(Evaluation *evaluation, LogicalFrame frame) {
  evaluation_move(evaluation, frame.position, runtime_frame_of(frame));
}

static Absence visit_frames(const void *threads, const Stack *stack, FrameVisitor visitor,
                            void *data) {
  FOR_EACH_ELEMENT (const LogicalThread, thread, (const GArray *)threads) {
    if (thread->list.stack != stack) continue;
    for (uint32_t i = frame_list_length(thread->list); i-- > 0;) {
      LogicalFrame frame = frame_list_at(thread->list, i);
      if (!visitor(data, frame.position, runtime_frame_of(frame))) break;
    }
    return thread->end;
  }
  return ABSENT_UNSUPPORTED;
}

void inspector_use_threads(Inspector *inspector, const GArray *threads) {
  inspector_set_frame_hooks(inspector, (FrameHooks){threads, visit_frames});
}

char *source_frame_text(const SourceFrame *source) {
  const char *file = source->package_path ? source->package_path : path_basename(source->file);
  return source->line ? g_strdup_printf("%s (%s:%u)", source->function, file, source->line)
                      : g_strdup_printf("%s (%s)", source->function, file);
}

void local_clear(void *data) {
  Local *local = data;
  g_free(local->name);
  g_free(local->type);
  g_free(local->value);
}
