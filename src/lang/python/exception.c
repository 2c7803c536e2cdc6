/* The exception that a thread is raising, and the one that an `except` block is handling. */
#include "private.h"

enum { LONGEST_MESSAGE = 200 };

/* Words after the header of a traceback entry, and of an exception. */
enum { TRACEBACK_NEXT, TRACEBACK_FRAME, TRACEBACK_INSTRUCTION };
enum { EXCEPTION_ARGUMENTS = 1 };

static bool may_follow_link(Python *python) { return python->links_left && python->links_left--; }

/* A traceback runs from the outermost frame that the exception has reached to where it began. */
static const PythonSite *find_origin(Python *python, uint64_t traceback) {
  Reader reader = reader_of(python);
  if (!traceback || !object_is(&reader, traceback, "traceback")) return NULL;
  for (uint64_t next; (next = object_word(&reader, traceback, TRACEBACK_NEXT)); traceback = next)
    if (!may_follow_link(python)) return NULL;
  uint64_t frame = object_word(&reader, traceback, TRACEBACK_FRAME);
  if (python->layout.frame.in_object)
    frame = reader_word(&reader, frame + python->layout.frame.in_object);
  int32_t offset = (int32_t)object_word(&reader, traceback, TRACEBACK_INSTRUCTION);
  return python_site_at(python, &reader, python_code_of(python, &reader, frame), offset);
}

/* Without a `type` of its own, `value` must be an instance, and has the traceback. */
static PythonException describe(Python *python, uint64_t type, uint64_t value, uint64_t traceback) {
  const PythonLayout *layout = &python->layout;
  Reader reader = reader_of(python);
  if (!type) {
    type = object_type(&reader, value);
    traceback = reader_word(&reader, value + layout->object.exception_traceback);
  }
  g_autofree char *name = python_type_name(&reader, type);
  if (!reader_expect(&reader,
                     reader_word(&reader, type + layout->object.type_flags) & FLAG_EXCEPTION))
    return (PythonException){0};
  return (PythonException){g_steal_pointer(&name), value, find_origin(python, traceback)};
}

static PythonException read_raising(Python *python, uint64_t state) {
  const PythonLayout *layout = &python->layout;
  Reader reader = reader_of(python);
  uint64_t value = reader_word(&reader, state + layout->thread.raised);
  if (!layout->thread.raised_type) return describe(python, 0, value, 0);
  uint64_t type = reader_word(&reader, state + layout->thread.raised_type);
  uint64_t traceback = reader_word(&reader, state + layout->thread.raised_traceback);
  return type ? describe(python, type, value, traceback) : (PythonException){0};
}

/* Each running generator has an entry of its own, which is empty unless it handles something. */
static PythonException read_handling(Python *python, uint64_t state) {
  const PythonLayout *layout = &python->layout;
  Reader reader = reader_of(python);
  PythonException found = {0};
  for (uint64_t entry = reader_word(&reader, state + layout->thread.handled);
       entry && !found.type && may_follow_link(python);
       entry = reader_word(&reader, entry + layout->handled.previous))
    found = describe(python, 0, reader_word(&reader, entry + layout->handled.value), 0);
  return found;
}

void python_read_exceptions(Python *python, uint64_t state, PythonThread *thread) {
  if (!thread->raising.type) thread->raising = read_raising(python, state);
  if (!thread->handling.type) thread->handling = read_handling(python, state);
}

static void append_line(Reader *reader, uint64_t string, GString *out) {
  gsize start = out->len;
  bool is_cut = string_append(reader, string, LONGEST_MESSAGE, out) > LONGEST_MESSAGE;
  gsize end = start + strcspn(out->str + start, "\r\n");
  if (is_cut || end < out->len) g_string_append(g_string_truncate(out, end), "...");
}

/* Only what Python would print as the message is one: other arguments can hold a whole input. */
static void append_arguments(Reader *reader, uint64_t tuple, const FormatOptions *options,
                             GString *out) {
  uint64_t count = object_length(reader, tuple, FLAG_TUPLE);
  if (!count) return;
  uint64_t first = tuple_item(reader, tuple, 0);
  uint64_t last = tuple_item(reader, tuple, count - 1);
  bool ends_in_text = object_flags(reader, last) & FLAG_STRING;
  if (count == 2 && ends_in_text && object_is(reader, first, "int")) {
    python_format_object(reader, first, options, out);
    append_line(reader, last, g_string_append(out, ", "));
  } else if (count == 1 && ends_in_text) {
    append_line(reader, last, out);
  } else {
    python_format_object(reader, count == 1 ? first : tuple, options, out);
  }
}

char *python_exception_message(const Python *python, const PythonException *exception,
                               const FormatOptions *options) {
  Reader reader = reader_of(python);
  g_autoptr(GString) text = g_string_new(NULL);
  uint64_t value = exception->value;
  uint64_t flags = object_flags(&reader, value);
  if (flags & FLAG_EXCEPTION)
    append_arguments(&reader, object_word(&reader, value, EXCEPTION_ARGUMENTS), options, text);
  else if (flags & FLAG_TUPLE)
    append_arguments(&reader, value, options, text);
  else if (flags & FLAG_STRING)
    append_line(&reader, value, text);
  else if (!object_is(&reader, value, "NoneType"))
    python_format_object(&reader, value, options, text);
  return reader.absence || !text->len ? NULL : g_strdup(text->str);
}
