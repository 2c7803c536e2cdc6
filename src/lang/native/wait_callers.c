#include "coreinspect/lang/native/wait_callers.h"
#include "coreinspect/base/text.h"

enum { NEAREST_FRAMES = 6 };

bool frame_is_named_any(const Frame *frame, const char *const *fragments) {
  for (unsigned i = 0; i < frame->site->frame_count; i++)
    if (text_contains_any(frame->site->frames[i].function, fragments)) return true;
  return false;
}

bool frame_is_named(const Frame *frame, const char *fragment) {
  return frame_is_named_any(frame, (const char *[]){fragment, NULL});
}

bool frame_is_of_malloc(const Frame *frame) {
  static const char *const names[] = {"malloc", "calloc", "realloc", "free", "cfree", "memalign"};
  const char *function = frame_name(frame);
  for (size_t i = 0; function && i < G_N_ELEMENTS(names); i++)
    if (strcmp(function, names[i]) == 0 || (*function == '_' && strstr(function, names[i])))
      return true;
  return false;
}

bool frame_is_of_openmp(const Frame *frame) {
  static const char *const prefixes[] = {"libgomp", "libomp", "libiomp", "GOMP_",
                                         "gomp_",   "__kmp",  NULL};
  const Module *module = frame->site->module;
  return (module && text_starts_with_any(module->name, prefixes)) ||
         text_starts_with_any(frame_name(frame), prefixes);
}

uint64_t frame_function(const Frame *frame) {
  const Site *site = frame->site;
  if (site->function_entry || !site->module) return site->function_entry;
  return module_unwind_range(site->module, site->address).start;
}

bool frame_has_in_register(const Stack *stack, const Frame *frame, uint64_t value) {
  Registers registers;
  frame_registers(stack, frame, &registers);
  for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
    if (registers_has(&registers, i) && registers.value[i] == value) return true;
  return false;
}

void frame_visit_words(const Stack *stack, const Frame *frame,
                       void (*visit)(uint64_t word, bool is_in_register, void *data), void *data) {
  enum { LARGEST_FRAME = 4096 };
  const Process *process = stack->process;
  Registers registers;
  frame_registers(stack, frame, &registers);
  for (unsigned n = 0; n < ARCH_MAX_REGISTERS; n++)
    if (registers.known & process->arch->callee_saved & register_bit(n))
      visit(registers.value[n], true, data);
  for (uint64_t at = frame->sp; at < MIN(frame->cfa, frame->sp + LARGEST_FRAME);
       at += process->word_size)
    visit(process_word_or_zero(process, at), false, data);
}

guint stack_examined_end(const Stack *stack) {
  guint end = 0;
  while (end < MIN(stack->frames->len, WAIT_FRAMES_EXAMINED) &&
         stack_frame(stack, end)->found_by != FOUND_BY_SCAN)
    end++;
  return end;
}

/* A pool's idle thread sleeps in the same code, but no code of the program has called that. */
static bool is_at_openmp_barrier(const Stack *stack, guint index) {
  while (index < stack->frames->len && frame_is_of_libc(stack_frame(stack, index))) index++;
  guint first = index;
  while (index < stack->frames->len && frame_is_of_openmp(stack_frame(stack, index))) index++;
  return index > first && index < stack->frames->len &&
         !frame_is_of_libc(stack_frame(stack, index)) &&
         !frame_is_named(stack_frame(stack, index), "start_thread");
}

static const struct Caller {
  const char *fragment;
  WaitKind kind;
  WaitMaker maker;
  bool is_for_writing;
} callers[] = {
    {"pthread_mutex_", .kind = WAIT_MUTEX},
    {"pthread_rwlock_wrlock", .kind = WAIT_RWLOCK, .is_for_writing = true},
    {"pthread_rwlock_", .kind = WAIT_RWLOCK},
    {"pthread_cond_", .kind = WAIT_CONDITION},
    {"sem_wait", .kind = WAIT_SEMAPHORE},
    {"sem_timedwait", .kind = WAIT_SEMAPHORE},
    {"sem_clockwait", .kind = WAIT_SEMAPHORE},
    {"pthread_barrier_", .kind = WAIT_BARRIER},
    {"pthread_once", .kind = WAIT_INITIALIZATION},
    {"__lll_lock_wait_private", .kind = WAIT_MUTEX, MAKER_LIBC},
    {"__cxa_guard_acquire", .kind = WAIT_INITIALIZATION, MAKER_CXX},
    {"__atomic_futex_unsigned_base::", .kind = WAIT_FUTURE, MAKER_CXX},
    {"__assoc_sub_state::", .kind = WAIT_FUTURE, MAKER_CXX},
    {"__assoc_state<", .kind = WAIT_FUTURE, MAKER_CXX},
    {"::lock_contended", .kind = WAIT_MUTEX, MAKER_RUST},
    {"::read_contended", .kind = WAIT_RWLOCK, MAKER_RUST},
    {"::write_contended", .kind = WAIT_RWLOCK, MAKER_RUST, true},
};

static const struct Caller *caller_of(const Frame *frame) {
  for (size_t i = 0; i < G_N_ELEMENTS(callers); i++)
    if (frame_is_named(frame, callers[i].fragment)) return &callers[i];
  return NULL;
}

void wait_classify(const Stack *stack, Wait *wait) {
  wait->kind = WAIT_FUTEX;
  guint end = MIN(stack->frames->len, wait->frame + NEAREST_FRAMES);
  for (guint i = wait->frame; i < end && !stack_frame(stack, i)->is_signal_stub; i++) {
    const Frame *frame = stack_frame(stack, i);
    const struct Caller *caller = caller_of(frame);
    /* Further out, pthread_once is running the function that waits. */
    if (i > wait->frame && frame_is_named(frame, "pthread_once") &&
        !frame_is_named(frame - 1, "pthread_once") && !frame_is_named(frame - 1, "__wait"))
      break;
    if (wait->maker == MAKER_LIBC && frame_is_of_malloc(frame)) wait->maker = MAKER_MALLOC;
    /* libc++ builds its futures and guards from conditions. */
    if (caller && (wait->kind == WAIT_FUTEX ||
                   (wait->kind == WAIT_CONDITION && caller->maker == MAKER_CXX))) {
      wait->kind = caller->kind;
      wait->maker = caller->maker;
      wait->is_for_writing = caller->is_for_writing;
    }
  }
  if ((wait->kind == WAIT_FUTEX || wait->kind == WAIT_CONDITION) &&
      is_at_openmp_barrier(stack, wait->frame)) {
    wait->kind = WAIT_BARRIER;
    wait->maker = MAKER_OPENMP;
  }
}

bool wait_may_be_timed(const Stack *stack, const Frame *frame) {
  const Frame *last = stack_last_sure_frame(stack);
  while (frame < last && frame_is_of_libc(frame + 1)) frame++;
  const char *function = frame_name(frame);
  return !function || !frame_is_of_libc(frame) || strstr(function, "timed") ||
         strstr(function, "clock");
}

bool wait_is_for_async(const Stack *stack, const Wait *wait) {
  for (guint i = wait->frame, end = stack_examined_end(stack); i < end; i++)
    if (frame_is_named(stack_frame(stack, i), "::_M_complete_async")) return true;
  return false;
}
