#include "coreinspect/arch/instruction.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/lang/native/last_words.h"
#include "coreinspect/lang/native/waits.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "coreinspect/value/tls.h"

enum { LONGEST_TEXT = 4096, LARGEST_BLOCK = 1 << 16 };

/* Offsets in __cxa_exception, which the object follows. The tag's last character is 1 in
 * the header that rethrow_exception makes, which points to the original object. */
static const struct Layout {
  uint64_t tag;
  uint8_t word_size, size, unwind_header, type_info, original, terminate_handler, landing_pad;
} layouts[] = {
    {0x474e5543432b2b00 /* GNUCC++ */, 8, 112, 80, 0, 0, 24, 64},
    {0x434c4e47432b2b00 /* CLNGC++ */, 8, 128, 96, 16, 8, 40, 80},
    {0x474e5543432b2b00, 4, 80, 48, 0, 0, 12, 36},
    {0x002b2b4343554e47, 4, 120, 32, 0, 0, 12, 80}, /* Arm's ABI has the tag as text */
};

typedef struct {
  uint64_t object, type_info;
  uint64_t header;
  const struct Layout *layout;
  bool is_rethrown;
} Thrown;

static bool read_header(const Process *process, uint64_t header, Thrown *thrown) {
  for (const struct Layout *layout = layouts; header && layout < layouts + G_N_ELEMENTS(layouts);
       layout++) {
    if (layout->word_size != process->word_size) continue;
    uint64_t tag = process_uint_or_zero(process, header + layout->unwind_header, sizeof tag);
    uint64_t last = layout->tag & 0xff ? (uint64_t)1 << 56 : 1;
    if ((tag & ~last) != layout->tag) continue;
    *thrown = (Thrown){header + layout->size, 0, header, layout, tag & last};
    return !(thrown->is_rethrown &&
             process_read_word(process, header + layout->original, &thrown->object)) &&
           !process_read_word(process, thrown->object - layout->size + layout->type_info,
                              &thrown->type_info);
  }
  return false;
}

static bool scan(const Process *process, Range range, bool is_indirect, Thrown *thrown) {
  for (uint64_t at = (range.start + process->word_size - 1) & -process->word_size; at < range.end;
       at += process->word_size) {
    uint64_t word = process_word_or_zero(process, at);
    if (read_header(process, is_indirect && word ? process_word_or_zero(process, word) : word,
                    thrown))
      return true;
  }
  return false;
}

/* The list of caught exceptions has no symbol in a stripped library, but only it leads to a tag.
 * libc++abi may keep it under a pthread key instead, in the thread's own record. */
static bool find_thrown(Inspector *inspector, const Thread *thread, Thrown *thrown) {
  const Process *process = inspector_process(inspector);
  FOR_EACH_POINTER (Module, module, process->modules) {
    const GElf_Phdr *tls = module_header(module, PT_TLS);
    uint64_t block = 0;
    if (tls && !tls_block(inspector, thread, module, &block) &&
        scan(process,
             (Range){block + tls->p_memsz - MIN(tls->p_memsz, LARGEST_BLOCK), block + tls->p_memsz},
             false, thrown))
      return true;
  }
  return scan(process, thread_record(process, thread), true, thrown);
}

static char *text_of(Inspector *inspector, Value value) {
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  Absence absence = value_text(inspector, value, LONGEST_TEXT, text, &source);
  return !absence || absence == ABSENT_OVER_BUDGET ? g_strdup(text->str) : NULL;
}

static char *text_pointed_to_at(Inspector *inspector, uint64_t address) {
  return text_of(inspector, value_at(type_pointer_to(builtin_type(inspector, "char")), address));
}

/* A member that what() does not return may be anything, such as the password that was refused. */
static char *read_what(Inspector *inspector, const Thread *thread, const Thrown *thrown) {
  enum { WHAT_SLOT = 2 };
  const Process *process = inspector_process(inspector);
  uint64_t object = thrown->object;
  uint64_t what = 0;
  uint64_t text = 0;
  if (!type_info_find_base(inspector, thrown->type_info, "std::exception", &object) ||
      process_read_word(process, object, &what) ||
      process_read_word(process, what + WHAT_SLOT * process->word_size, &what) ||
      !emulate_call(process->arch, process_memory(process), thread->cpu.thread_pointer, what,
                    object, &text))
    return NULL;
  return text_of(inspector, value_from_integer(
                                inspector, type_pointer_to(builtin_type(inspector, "char")), text));
}

/* Its text is built when what() is first called, which may be never. The status follows the vtable.
 * The type is in an inline namespace that names the release. */
static void read_bad_status(Inspector *inspector, const Thread *thread, const Thrown *thrown,
                            CxxException *exception) {
  const Process *process = inspector_process(inspector);
  exception->type = "absl::BadStatusOrAccess";
  exception->what =
      abseil_status_text(process, thrown->object + process->word_size, &exception->preamble);
  if (!exception->what) exception->what = read_what(inspector, thread, thrown);
}

bool cxx_current_exception(Inspector *inspector, const Thread *thread, CxxException *exception) {
  const Process *process = inspector_process(inspector);
  Thrown thrown;
  *exception = (CxxException){0};
  if (!find_thrown(inspector, thread, &thrown) ||
      type_info_name(inspector, thrown.type_info, &exception->type))
    return false;
  exception->is_rethrown = thrown.is_rethrown;
  exception->unwind_header = thrown.header + thrown.layout->unwind_header;
  uint64_t catch_block = 1;
  process_read_word(process, thrown.header + thrown.layout->landing_pad, &catch_block);
  process_read_word(process, thrown.header + thrown.layout->terminate_handler,
                    &exception->terminate_handler);
  exception->terminate_handler = core_code_address(process->core, exception->terminate_handler);
  exception->found_no_handler = !catch_block;
  Type *number = builtin_type(inspector, exception->type);
  uint64_t value = 0;
  if (number && !value_integer(inspector, value_at(number, thrown.object), &value))
    exception->what =
        g_strdup_printf(type_is_signed(number) ? "%" G_GINT64_FORMAT : "%" G_GUINT64_FORMAT, value);
  else if (name_matches("char const*", exception->type) ||
           strcmp(exception->type, "std::string") == 0 ||
           name_matches("std::__cxx11::basic_string<char,*", exception->type))
    exception->what = text_pointed_to_at(inspector, thrown.object);
  else if (name_matches("absl::*BadStatusOrAccess", exception->type))
    read_bad_status(inspector, thread, &thrown, exception);
  else
    exception->what = read_what(inspector, thread, &thrown);
  return true;
}
