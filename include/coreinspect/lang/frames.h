/* A thread's frames in every language, as one list. Blame, signatures, grouping, folding, `print`
 * and the shell all work on it. */
#pragma once

#include "coreinspect/expr/expr.h"

typedef struct Runtime Runtime;

/* What a native frame is to a language's runtime; both may hold. */
enum {
  ROLE_INTERPRETER = 1, /* it is the runtime's own code, which changes as that warms up */
  ROLE_REPLACED = 2,    /* a frame of the language says all that it does */
};

typedef struct {
  /* Of a runtime's frame: its own place, and the native frame that runs it or NULL. Frames that
   * stand at one place share their SourceFrame. */
  Position position;
  const Runtime *runtime; /* NULL for a native frame */
  const void *record;     /* the runtime's own */
  unsigned roles;
} LogicalFrame;

/* Innermost first, with inlined calls as frames. */
typedef struct {
  const Stack *stack; /* NULL for a thread that only a runtime has */
  GArray *frames;     /* LogicalFrame; NULL stands for those of the stack, which may be millions */
} FrameList;

typedef struct {
  int32_t id;       /* its tid, or the runtime's number for it */
  const char *kind; /* NULL for a thread of the system; else the runtime's word for it */
  FrameList list;
  bool is_woven; /* a runtime's frames are each in place; else any follow the native ones */
  Absence end;   /* why a runtime has no more frames for it */
  /* Of one that stands for others that are like it: */
  uint64_t count; /* with itself; else 0 */
  const char *state;
  const SourceFrame *creator; /* may be NULL */
} LogicalThread;

static inline FrameList native_frames(const Stack *stack) { return (FrameList){stack, NULL}; }

uint32_t frame_list_length(FrameList list);
LogicalFrame frame_list_at(FrameList list, uint32_t index);

/* Where the native frame with this number is in the list. */
uint32_t frame_list_index_of(FrameList list, uint32_t number);

/* Users call a frame by its number, as "3", or by its language and rank, as "py0". */
char *frame_list_label(FrameList list, uint32_t index);
bool thread_find_frame(const LogicalThread *thread, const char *label, uint32_t *index,
                       GError **error);

/* Puts each of a runtime's `frames` after the native one that runs it. `roles` has one entry for
 * each Frame of the stack, or is NULL. */
void thread_weave(LogicalThread *thread, const GArray *frames, const uint8_t *roles);

/* Makes the evaluation stand in the frame, so that names are that frame's. */
void evaluation_enter(Evaluation *evaluation, LogicalFrame frame);

/* Lets expressions visit the frames of these LogicalThreads, which must outlive their use. */
void inspector_use_threads(Inspector *inspector, const GArray *threads);

/* "forward (net.py:12)"; the caller frees it. */
char *source_frame_text(const SourceFrame *source);
