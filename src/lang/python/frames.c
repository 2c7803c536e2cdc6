/* One thread state's chain of frames, each with an address in the native frame that runs it. */
#include "private.h"

enum { OWNED_BY_GENERATOR = 1, LAST_OWNER = 4 };

static int64_t instruction_offset(Reader *reader, uint64_t frame, const PythonCode *code) {
  const PythonLayout *layout = reader->layout;
  if (layout->frame.index_unit)
    return (int64_t)reader_int(reader, frame + layout->frame.instruction) *
           layout->frame.index_unit;
  uint64_t start = code->address + layout->code.instructions;
  uint32_t copy = layout->frame.code_copy ? reader_int(reader, frame + layout->frame.code_copy) : 0;
  if (copy) {
    uint64_t copies = reader_word(reader, code->address + layout->code.copies);
    reader_expect(reader, copy < reader_word(reader, copies));
    start = reader_word(reader, copies + reader_words(reader, 1 + (uint64_t)copy));
  }
  return (int64_t)(reader_word(reader, frame + layout->frame.instruction) - start);
}

const PythonSite *python_site_of(Python *python, Reader *reader, uint64_t frame) {
  PythonCode *code = python_code_of(python, reader, frame);
  return code ? python_site_at(python, reader, code, instruction_offset(reader, frame, code))
              : NULL;
}

static void append_frame(Python *python, Reader *reader, uint64_t frame, uint64_t owner,
                         GArray *frames) {
  PythonCode *code = python_code_of(python, reader, frame);
  if (!code) return;
  int64_t offset = instruction_offset(reader, frame, code);
  const PythonSite *site = python_site_at(python, reader, code, offset);
  /* Python's own tracebacks leave out a frame that is still being set up, and its trampolines. */
  bool is_incomplete = reader->layout->code.first_traceable && owner != OWNED_BY_GENERATOR &&
                       offset < code->first_traceable;
  if (site && !is_incomplete) g_array_append_val(frames, ((PythonFrame){site, .address = frame}));
}

static void anchor_frames(GArray *frames, guint *first, uint64_t anchor) {
  for (; *first < frames->len; ++*first) g_array_index(frames, PythonFrame, *first).anchor = anchor;
}

/* Pairs frames and activations one to one. If they do not come out even, nothing is anchored. */
static void anchor_each(const Python *python, uint64_t activation, GArray *frames, guint first) {
  Reader reader = reader_of(python);
  Offset previous = python->layout.activation.previous;
  for (guint i = first; i < frames->len; i++) {
    g_array_index(frames, PythonFrame, i).anchor = activation;
    activation = reader_word(&reader, activation + previous);
  }
  /* The last activation is a dummy in the thread state. */
  if (reader_word(&reader, activation + previous) || reader.absence)
    anchor_frames(frames, &first, 0);
}

/* Where the frames of the next activation out begin, or 0. */
static uint64_t first_frame_outside(const Python *python, uint64_t activation, uint64_t *outer) {
  Reader reader = reader_of(python);
  *outer = reader_word(&reader, activation + python->layout.activation.previous);
  return reader_word(&reader, *outer + python->layout.activation.frame);
}

Absence python_read_frames(Python *python, uint64_t state, GArray *frames) {
  const PythonLayout *layout = &python->layout;
  Reader reader = reader_of(python);
  uint64_t activation =
      layout->thread.activation ? reader_word(&reader, state + layout->thread.activation) : 0;
  uint64_t frame =
      reader_word(&reader, layout->thread.frame ? state + layout->thread.frame
                                                : activation + layout->activation.frame);
  bool activations_divide = !layout->thread.frame && !layout->frame.entry_owner;
  guint unanchored = frames->len;
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  while (frame && reader_expect(&reader, g_hash_table_add(seen, GSIZE_TO_POINTER(frame)))) {
    if (!python->frames_left) return ABSENT_OVER_BUDGET;
    python->frames_left--;
    uint64_t owner = layout->frame.owner ? reader_uint(&reader, frame + layout->frame.owner, 1) : 0;
    reader_expect(&reader, owner <= LAST_OWNER);
    if (layout->frame.entry_owner && owner >= layout->frame.entry_owner)
      anchor_frames(frames, &unanchored, frame);
    else
      append_frame(python, &reader, frame, owner, frames);
    frame = reader_word(&reader, frame + layout->frame.previous);
    uint64_t outer = 0;
    if (activations_divide && frame == first_frame_outside(python, activation, &outer)) {
      anchor_frames(frames, &unanchored, activation);
      activation = outer;
    }
  }
  if (layout->activation.runs_one_frame) anchor_each(python, activation, frames, unanchored);
  return reader.absence;
}
