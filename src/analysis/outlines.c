#include "coreinspect/analysis/outlines.h"

#include "idle.h"

/* How much a frame says of what its thread is for. */
typedef enum {
  RANK_INNERMOST = 1, /* how the wait is carried out */
  RANK_PLUMBING,
  RANK_STANDARD, /* a language's own library */
  RANK_LIBRARY,
  RANK_USER,
} Rank;

/* Frames at one place of the source have one Place, whichever copy of the code they are in. */
typedef struct {
  guint id, function;
  Rank rank;
} Place;

typedef struct {
  guint outline;
  guint depth;
  bool recurses;
} Match;

typedef struct {
  Analysis *analysis;
  GHashTable *places;  /* Place, by SourceFrame */
  GHashTable *numbers; /* for places and functions, by their text */
  GHashTable *matches; /* Match, by the key of a route */
  GPtrArray *owned;
  GArray *outlines;
} Outliner;

/* Takes over the text. */
static guint number_of(Outliner *outliner, char *text) {
  guint number = GPOINTER_TO_UINT(g_hash_table_lookup(outliner->numbers, text));
  if (!number) number = g_hash_table_size(outliner->numbers) + 1;
  g_hash_table_insert(outliner->numbers, text, GUINT_TO_POINTER(number));
  return number;
}

static Rank rank_of(const Outliner *outliner, LogicalFrame frame) {
  const SourceFrame *source = frame.position.source;
  if (frame.roles || source->origin == ORIGIN_RUNTIME) return RANK_PLUMBING;
  CodeOwner owner = frame_owner(&outliner->analysis->facts.classifier, frame);
  if (owner > CODE_RUNTIME) return owner == CODE_USER ? RANK_USER : RANK_LIBRARY;
  if (frame.runtime || source->origin) return RANK_STANDARD;
  return frame.position.frame->site->module == stack_frame(frame.position.stack, 0)->site->module
             ? RANK_INNERMOST
             : RANK_PLUMBING;
}

static const Place *place_of(Outliner *outliner, LogicalFrame frame) {
  const SourceFrame *source = frame.position.source;
  Place *place = g_hash_table_lookup(outliner->places, source);
  if (place) return place;
  place = g_new(Place, 1);
  place->rank = rank_of(outliner, frame);
  place->function =
      number_of(outliner, source->function
                              ? g_strconcat("function ", source->function, "\n", source->file, NULL)
                              : g_strdup_printf("at %p", (const void *)source));
  place->id = number_of(outliner, g_strdup_printf("%u:%u", place->function, source->line));
  g_hash_table_insert(outliner->places, (void *)source, place);
  return place;
}

/* Where a script runs, its frames say more than the native ones that it calls. */
static bool is_in_main_language(const LogicalThread *thread, LogicalFrame frame) {
  return frame.runtime || frame_list_length(thread->list) == stack_depth(thread->list.stack);
}

/* The frames that say what the thread is for, as OutlineFrame. */
static GArray *telling_frames(Outliner *outliner, const LogicalThread *thread) {
  FrameList list = thread->list;
  GArray *frames = g_array_new(FALSE, FALSE, sizeof(OutlineFrame));
  if (!thread->kind && is_in_scheduler(outliner->analysis, list.stack)) return frames;
  Rank best = RANK_INNERMOST;
  for (uint32_t i = 0; i < frame_list_length(list); i++) {
    LogicalFrame frame = frame_list_at(list, i);
    if (!frame.runtime && frame.position.frame->found_by == FOUND_BY_SCAN) continue;
    if (is_in_main_language(thread, frame)) best = MAX(best, place_of(outliner, frame)->rank);
    g_array_append_val(frames, ((OutlineFrame){.frame = frame}));
  }
  guint kept = 0;
  FOR_EACH_ELEMENT (const OutlineFrame, each, frames) {
    Rank rank = place_of(outliner, each->frame)->rank;
    if (rank >= MIN(best, RANK_STANDARD))
      g_array_index(frames, OutlineFrame, kept++) =
          (OutlineFrame){each->frame, rank == best && is_in_main_language(thread, each->frame)};
  }
  return g_array_set_size(frames, kept);
}

static int compare_numbers(const void *a, const void *b) {
  return (*(const guint *)a > *(const guint *)b) - (*(const guint *)a < *(const guint *)b);
}

/* The route is the stack without its recursion: all that lies between two calls of one function is
 * cut out. `turns` gets the functions that were cut, each once and in a fixed order. */
static void trace_route(Outliner *outliner, const GArray *frames, GString *route, GString *turns) {
  g_autoptr(GPtrArray) path = g_ptr_array_new();
  g_autoptr(GHashTable) lengths = g_hash_table_new(NULL, NULL);
  g_autoptr(GArray) cut = g_array_new(FALSE, FALSE, sizeof(guint));
  FOR_EACH_ELEMENT (const OutlineFrame, each, frames) {
    const Place *place = place_of(outliner, each->frame);
    void *function = GUINT_TO_POINTER(place->function);
    guint length = GPOINTER_TO_UINT(g_hash_table_lookup(lengths, function));
    if (length) {
      g_array_append_val(cut, place->function);
    } else {
      g_ptr_array_add(path, (void *)place);
      g_hash_table_insert(lengths, function, GUINT_TO_POINTER(path->len));
    }
    while (length && path->len > length) {
      const Place *last = g_ptr_array_steal_index(path, path->len - 1);
      g_hash_table_remove(lengths, GUINT_TO_POINTER(last->function));
      g_array_append_val(cut, last->function);
    }
  }
  FOR_EACH_POINTER (const Place, place, path) g_string_append_printf(route, " %u", place->id);
  g_array_sort(cut, compare_numbers);
  for (guint i = 0; i < cut->len; i++)
    if (!i || g_array_index(cut, guint, i) != g_array_index(cut, guint, i - 1))
      g_string_append_printf(turns, "+%u", g_array_index(cut, guint, i));
}

static void set_frames(Outliner *outliner, Outline *outline, const GArray *frames) {
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  g_array_set_size(outline->frames, 0);
  FOR_EACH_ELEMENT (const OutlineFrame, each, frames)
    if (g_hash_table_add(seen, GUINT_TO_POINTER(place_of(outliner, each->frame)->function)))
      g_array_append_vals(outline->frames, each, 1);
}

/* Threads on one route are alike if they recurse through the same functions, or one has not begun
 * to recurse. */
static int outline_of(Outliner *outliner, const LogicalThread *thread) {
  g_autoptr(GArray) frames = telling_frames(outliner, thread);
  g_autoptr(GString) route = g_string_new(NULL);
  g_autoptr(GString) turns = g_string_new(NULL);
  g_string_printf(route, "%d %d", thread->end, thread->list.stack->end);
  trace_route(outliner, frames, route, turns);
  g_autofree char *key = g_strconcat(route->str, turns->str, NULL);
  Match *match = g_hash_table_lookup(outliner->matches, key);
  Match *on_route = g_hash_table_lookup(outliner->matches, route->str);
  if (!match) {
    match = on_route;
    if (!match || match->recurses) {
      match = g_memdup2(&(Match){outliner->outlines->len, .depth = frames->len}, sizeof *match);
      g_ptr_array_add(outliner->owned, match);
      Outline outline = {.frames = g_array_new(FALSE, FALSE, sizeof(OutlineFrame))};
      g_array_append_val(outliner->outlines, outline);
    }
    match->recurses = turns->len;
    set_frames(outliner, &g_array_index(outliner->outlines, Outline, match->outline), frames);
    g_hash_table_insert(outliner->matches, g_steal_pointer(&key), match);
    if (!on_route) g_hash_table_insert(outliner->matches, g_strdup(route->str), match);
  }
  if (match->depth != frames->len)
    g_array_index(outliner->outlines, Outline, match->outline).depth_varies = true;
  return (int)match->outline;
}

static void outline_idle_threads(Analysis *analysis, const GArray *listed, Outlines *outlines) {
  const LogicalThread *threads = (void *)analysis->facts.threads->data;
  g_autofree bool *is_idle = find_idle_threads(analysis);
  g_autoptr(GHashTable) places = g_hash_table_new_full(NULL, NULL, NULL, g_free);
  g_autoptr(GHashTable) numbers = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GHashTable) matches = g_hash_table_new_full(g_str_hash, g_str_equal, g_free, NULL);
  g_autoptr(GPtrArray) owned = g_ptr_array_new_with_free_func(g_free);
  Outliner outliner = {analysis, places, numbers, matches, owned, outlines->all};
  /* Threads with one stack have one outline. */
  g_autofree const int **of_group = g_new0(const int *, listed->len);
  for (guint i = 0; i < listed->len; i++) {
    const ListedThread *each = &g_array_index(listed, ListedThread, i);
    if (!is_idle[each->thread - threads]) continue;
    outlines->of_thread[i] =
        of_group[each->group] ? *of_group[each->group] : outline_of(&outliner, each->thread);
    of_group[each->group] = &outlines->of_thread[i];
  }
}

const Outlines *analysis_outlines(Analysis *analysis) {
  if (analysis->outlines) return analysis->outlines;
  const AnalysisOptions *options = analysis->options;
  const GArray *listed = analysis_threads(analysis);
  Outlines *outlines = analysis->outlines = g_new(Outlines, 1);
  *outlines = (Outlines){g_array_new(FALSE, FALSE, sizeof(Outline)), g_new(int, listed->len)};
  for (guint i = 0; i < listed->len; i++) outlines->of_thread[i] = NO_OUTLINE;
  if (!options->no_fold && !options->locals && !options->only_thread && listed->len > 1)
    outline_idle_threads(analysis, listed, outlines);
  return outlines;
}

void outlines_destroy(Outlines *outlines) {
  FOR_EACH_ELEMENT (const Outline, outline, outlines->all) g_array_unref(outline->frames);
  g_array_unref(outlines->all);
  g_free(outlines->of_thread);
  g_free(outlines);
}
