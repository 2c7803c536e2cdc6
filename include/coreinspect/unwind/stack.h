/* Native stacks: frames with their registers, how each was found, and why the walk ended. */
#pragma once

#include "coreinspect/debuginfo/debug_info.h"

enum { STACK_MAX_FRAMES = 8 << 20 };

typedef enum {
  FOUND_BY_CONTEXT,
  FOUND_BY_CFI,
  FOUND_BY_SIGNAL,
  FOUND_BY_FRAME_POINTER,
  FOUND_BY_LINK,
  FOUND_BY_TAIL_CALL,
  FOUND_BY_SCAN,
  FOUND_BY_SWITCH,    /* a runtime saved its place, and left for another stack */
  FOUND_BY_INTERRUPT, /* a runtime planted a call in it, or it has not begun */
} FoundBy;

typedef enum {
  END_OUTERMOST,
  END_NO_UNWIND_INFO,
  END_FILE_MISSING,
  END_WRONG_BUILD,
  END_TRUNCATED,
  END_NOT_DUMPED,
  END_BAD_STACK_POINTER,
  END_BAD_RETURN_ADDRESS,
  END_NO_PROGRESS,
  END_FRAME_LIMIT,
} StackEnd;

/* One activation of a function. The calls inlined into it are its site's source frames. */
typedef struct {
  uint64_t pc; /* the return address, unless the frame was interrupted */
  uint64_t sp;
  uint64_t cfa; /* 0 if unknown */
  Site *site;
  uint32_t registers; /* index into Stack.register_pool */
  uint32_t number;    /* of its innermost source frame, counting inlined calls as frames */
  uint8_t found_by;   /* FoundBy */
  bool is_signal_stub;
} Frame;

typedef struct {
  const Process *process;
  DebugInfo *info;
  const Thread *thread;
  GArray *frames; /* Frame, innermost first; never empty */
  GArray *register_pool;
  StackEnd end;
  uint64_t bad_return_address; /* with END_BAD_RETURN_ADDRESS */
} Stack;

/* One Stack for each of the core's threads from `first` up to `end`. */
GPtrArray *stacks_walk(DebugInfo *info, guint first, guint end);

/* Describes their sites, adds tail calls and numbers the frames. Returns `stacks`. */
GPtrArray *stacks_describe(GPtrArray *stacks, DebugInfo *info, const ModuleWork *work);

/* The stack of a runtime's task that is on no thread, from the registers that were saved for it.
 * The caller destroys it. */
Stack *stack_of_task(DebugInfo *info, const Thread *task, FoundBy found_by);
void stack_destroy(Stack *stack);

static inline Frame *stack_frame(const Stack *stack, guint index) {
  return &g_array_index(stack->frames, Frame, index);
}

/* Of the function itself, not of one that is inlined into it; NULL if it has none. */
static inline const char *frame_name(const Frame *frame) {
  return site_outermost(frame->site)->function;
}

/* Or of another module that module_is_runtime accepts. */
static inline bool frame_is_of_libc(const Frame *frame) {
  return module_is_runtime(frame->site->module);
}

/* True if the pc is that of the next instruction to run, and not a return address. */
static inline bool frame_was_interrupted(const Frame *frame) {
  return frame->found_by == FOUND_BY_CONTEXT || frame->found_by == FOUND_BY_SIGNAL ||
         frame->found_by == FOUND_BY_INTERRUPT;
}

/* The outermost frame that was not found by scanning. */
Frame *stack_last_sure_frame(const Stack *stack);

/* That frame or, if it is nearer, the one that is `reach` frames out from `first`. */
static inline const Frame *stack_last_within(const Stack *stack, const Frame *first, guint reach) {
  return MIN(stack_last_sure_frame(stack), first + reach);
}

/* The number of frames, counting inlined calls. */
uint32_t stack_depth(const Stack *stack);

/* The frame that holds the source frame with this number, which must be below the depth. */
Frame *stack_frame_numbered(const Stack *stack, uint32_t number);

void frame_registers(const Stack *stack, const Frame *frame, Registers *registers);

const char *found_by_name(FoundBy found_by);
const char *stack_end_name(StackEnd end);
