#include "coreinspect/score/annotations.h"

#include <errno.h>
#include <sys/stat.h>

#include "call_parser.h"
#include "coreinspect/base/each.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "program_state.h"

enum { MAX_FILE_MEBIBYTES = 16, MAX_MISSPELLING = 2 };

typedef struct {
  const char *path;
  char *source; /* as DexDeclareFile last set it */
  json_t *labels;
  unsigned line;
  json_t *positional, *named;
} Reader;

/* Each takes the named arguments that it knows out of the reader. */
typedef bool (*Interpreter)(Reader *reader, Annotation *annotation, GError **error);

static bool take_line(Reader *reader, const char *name, unsigned *line, GError **error) {
  const json_t *value = json_object_get(reader->named, name);
  if (!value) return true;
  if (json_integer_value(value) < 1 || json_integer_value(value) > G_MAXINT)
    return fail(error, "%s must be a line number from 1, or ref('label')", name);
  *line = json_integer_value(value);
  json_object_del(reader->named, name);
  return true;
}

static bool take_lines(Reader *reader, Annotation *annotation, GError **error) {
  unsigned line = 0;
  if (!take_line(reader, "on_line", &line, error)) return false;
  if (line) {
    annotation->from_line = annotation->to_line = line;
    return (!json_object_get(reader->named, "from_line") &&
            !json_object_get(reader->named, "to_line")) ||
           fail(error, "give on_line, or from_line and to_line, but not both");
  }
  return take_line(reader, "from_line", &annotation->from_line, error) &&
         take_line(reader, "to_line", &annotation->to_line, error) &&
         (annotation->from_line <= annotation->to_line ||
          fail(error, "from_line is after to_line"));
}

static void skip(Annotation *annotation, const char *why) {
  annotation->kind = EXPECT_STEPS;
  annotation->why_skipped = why;
}

static bool take_float_range(Reader *reader, Annotation *annotation, GError **error) {
  const json_t *range = json_object_get(reader->named, "float_range");
  if (!range) return true;
  g_autofree char *text = literal_text(range);
  char *end = NULL;
  annotation->float_range = text ? g_ascii_strtod(text, &end) : -1;
  json_object_del(reader->named, "float_range");
  return (text && annotation->float_range >= 0 && *text && !*end) ||
         fail(error, "float_range must be a number from 0");
}

static bool read_watch(Reader *reader, Annotation *annotation, GError **error) {
  annotation->expression = g_strdup(json_string_value(json_array_get(reader->positional, 0)));
  if (!annotation->expression || json_array_size(reader->positional) < 2)
    return fail(error, "give an expression in quotes, and then what is expected of it");
  for (size_t i = 1; i < json_array_size(reader->positional); i++) {
    g_autofree char *text = literal_text(json_array_get(reader->positional, i));
    if (!text) return fail(error, "an expected value must be a string or a number");
    if (i == 1)
      annotation->expected = g_steal_pointer(&text);
    else if (strcmp(text, annotation->expected) != 0)
      skip(annotation, "a sequence of values needs stepping");
  }
  json_object_del(reader->named, "require_in_order");
  return take_float_range(reader, annotation, error) && take_lines(reader, annotation, error);
}

static bool read_state(Reader *reader, Annotation *annotation, GError **error) {
  if (json_array_size(reader->positional) != 1) return fail(error, "give one dictionary");
  const json_t *times = json_object_get(reader->named, "times");
  if (times && !json_is_integer(times)) return fail(error, "times must be a whole number");
  annotation->must_not_match = times && json_integer_value(times) == 0;
  if (json_integer_value(times) > 1) skip(annotation, "counting stops needs stepping");
  json_object_del(reader->named, "times");
  annotation->frames = program_state_read(json_array_get(reader->positional, 0), error);
  return annotation->frames;
}

static bool read_unreachable(Reader *reader, Annotation *annotation, GError **error) {
  if (!json_object_size(reader->named)) annotation->from_line = annotation->to_line = reader->line;
  return (!json_array_size(reader->positional) ||
          fail(error, "give lines by name: on_line, or from_line and to_line")) &&
         take_lines(reader, annotation, error);
}

static bool read_label(Reader *reader, Annotation *annotation, GError **error) {
  g_autofree char *name = literal_text(json_array_get(reader->positional, 0));
  unsigned line = annotation->line;
  if (!name || json_array_size(reader->positional) != 1) return fail(error, "give one name");
  if (!take_line(reader, "on_line", &line, error)) return false;
  const json_t *earlier = json_object_get(reader->labels, name);
  if (earlier && json_integer_value(earlier) != line)
    return fail(error, "'%s' already names line %d", name, (int)json_integer_value(earlier));
  json_object_set_new_nocheck(reader->labels, name, json_integer(line));
  return true;
}

static bool read_file_name(Reader *reader, Annotation *annotation G_GNUC_UNUSED, GError **error) {
  const char *name = json_string_value(json_array_get(reader->positional, 0));
  if (!name) return fail(error, "give a file's name in quotes");
  g_free(reader->source);
  reader->source = g_strdup(name);
  return true;
}

typedef struct {
  const char *name;
  Interpreter read; /* NULL if it only directs a debugger */
  AnnotationKind kind;
} Command;

static const Command commands[] = {
    {"DexLabel", read_label, EXPECT_STEPS},
    {"DexDeclareFile", read_file_name, EXPECT_STEPS},
    {"DexExpectWatchValue", read_watch, EXPECT_VALUE},
    {"DexExpectWatchType", read_watch, EXPECT_TYPE},
    {"DexExpectProgramState", read_state, EXPECT_STATE},
    {"DexUnreachable", read_unreachable, EXPECT_UNREACHABLE},
    {"DexExpectStepKind", NULL, EXPECT_STEPS},
    {"DexExpectStepOrder", NULL, EXPECT_STEPS},
    {"DexLimitSteps", NULL, EXPECT_STEPS},
    {"DexFinishTest", NULL, EXPECT_STEPS},
    {"DexStepFunction", NULL, EXPECT_STEPS},
    {"DexContinue", NULL, EXPECT_STEPS},
    {"DexDeclareAddress", NULL, EXPECT_STEPS},
    {"DexCommandLine", NULL, EXPECT_STEPS},
    {"DexWatch", NULL, EXPECT_STEPS},
};

/* Other names that start with "Dex" are the program's own, unless they are all but a command's. */
static bool find_command(const char *name, const Command **found, GError **error) {
  const char *meant = NULL;
  for (*found = commands; *found < commands + G_N_ELEMENTS(commands); ++*found) {
    if (strcmp(name, (*found)->name) == 0) return true;
    if ((*found)->read && text_edit_distance(name, (*found)->name) <= MAX_MISSPELLING)
      meant = (*found)->name;
  }
  *found = NULL;
  return !meant || fail(error, "there is no such annotation; did you mean %s?", meant);
}

static void annotation_destroy(Annotation *annotation) {
  g_free(annotation->path);
  g_free(annotation->source);
  g_free(annotation->expression);
  g_free(annotation->expected);
  json_decref(annotation->frames);
  g_free(annotation);
}
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Annotation, annotation_destroy)

/* Without `annotations`, only labels are read. */
static bool read_call(Reader *reader, const Command *command, const char **at,
                      GPtrArray *annotations, GError **error) {
  bool is_label = command->read == read_label;
  CallParser parser = {*at, annotations || is_label ? reader->labels : NULL, .nesting = 0};
  json_array_clear(reader->positional);
  json_object_clear(reader->named);
  bool is_parsed = call_parse(&parser, reader->positional, reader->named);
  g_autofree char *mistake = parser.mistake;
  *at = parser.at;
  if (!is_parsed) return fail(error, "%s", mistake);
  if (!annotations && !is_label) return true;

  g_autoptr(Annotation) annotation = g_new(Annotation, 1);
  *annotation = (Annotation){command->kind,
                             command->name,
                             g_strdup(reader->path),
                             reader->line,
                             g_strdup(reader->source),
                             .from_line = 1,
                             .to_line = G_MAXINT,
                             .float_range = -1};
  if (!command->read || parser.uses_address) {
    skip(annotation, command->read ? "address() needs stepping" : "it needs a running program");
  } else {
    if (!command->read(reader, annotation, error)) return false;
    if (json_object_size(reader->named))
      return fail(error, "it takes no argument named %s",
                  json_object_iter_key(json_object_iter(reader->named)));
  }
  if (!is_label && command->read != read_file_name && annotations)
    g_ptr_array_add(annotations, g_steal_pointer(&annotation));
  return true;
}

static bool read_calls(Reader *reader, const char *text, GPtrArray *annotations, GError **error) {
  reader->line = 1;
  const char *counted = text;
  for (const char *at = text; (at = strstr(at, "Dex"));) {
    for (; counted < at; counted++) reader->line += *counted == '\n';
    /* Dexter lets a backslash turn an annotation off. */
    bool is_off = at > text && (at[-1] == '\\' || at[-1] == '_' || g_ascii_isalnum(at[-1]));
    g_autofree char *name = g_strndup(at, identifier_length(at));
    at += strlen(name);
    if (is_off || at[strspn(at, " \t")] != '(') continue;
    const Command *command = NULL;
    if (!find_command(name, &command, error) ||
        (command && !read_call(reader, command, &at, annotations, error))) {
      g_prefix_error(error, "%s:%u: %s: ", reader->path, reader->line, name);
      return false;
    }
  }
  return true;
}

GPtrArray *annotations_create(void) {
  return g_ptr_array_new_with_free_func((GDestroyNotify)annotation_destroy);
}

bool annotations_parse(GPtrArray *annotations, const char *path, const char *text, GError **error) {
  /* Lines end where compilers take them to. */
  g_autoptr(GString) plain = g_string_new(NULL);
  for (const char *at = text; *at; at++)
    if (at[0] != '\r' || at[1] != '\n') g_string_append_c(plain, *at == '\r' ? '\n' : *at);
  Reader reader = {path, g_strdup(path), json_object(), 0, json_array(), json_object()};
  /* Labels come first, because they may be used before they are given. */
  bool is_read = read_calls(&reader, plain->str, NULL, error) &&
                 read_calls(&reader, plain->str, annotations, error);
  g_free(reader.source);
  json_decref(reader.labels);
  json_decref(reader.positional);
  json_decref(reader.named);
  return is_read;
}

static bool load_file(GPtrArray *annotations, const char *path, GError **error) {
  struct stat file;
  if (stat(path, &file) != 0) return fail(error, "cannot read %s: %s", path, g_strerror(errno));
  if (!S_ISREG(file.st_mode) || file.st_size > MAX_FILE_MEBIBYTES << 20)
    return fail(error, "%s is not a source file of up to %d MiB", path, MAX_FILE_MEBIBYTES);
  g_autofree char *text = NULL;
  gsize size = 0;
  guint before = annotations->len;
  if (!g_file_get_contents(path, &text, &size, error)) return false;
  if (strlen(text) != size)
    return fail(error, "%s is binary or UTF-16; annotations are read from UTF-8 source", path);
  return annotations_parse(annotations, path, text, error) &&
         (annotations->len > before ||
          fail(error, "%s has no annotations; add a comment such as DexExpectWatchValue('n', '3')",
               path));
}

GPtrArray *annotations_load(char *const *paths, GError **error) {
  g_autoptr(GPtrArray) annotations = annotations_create();
  for (; *paths; paths++)
    if (!load_file(annotations, *paths, error)) return NULL;
  FOR_EACH_POINTER (const Annotation, annotation, annotations)
    if (annotation->kind != EXPECT_STEPS) return g_steal_pointer(&annotations);
  (void)fail(error,
             "there is nothing to score: every annotation needs stepping, and a core is one stop");
  return NULL;
}
