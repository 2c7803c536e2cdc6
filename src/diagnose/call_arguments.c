/* Sorts the constants that a call is given into a file, a line, a function and a text. */
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/lang/native/last_words.h"
#include "statement.h"

enum { LARGEST_LINE = 1 << 20, RECORD_FIELDS = 3 };

typedef struct {
  uint64_t value;
  const char *text;
} Argument;

const char *constant_at(Diagnosis *diag, uint64_t address) {
  g_autoptr(GString) text = g_string_new(NULL);
  return code_read_constant(diag->process, address, text)
             ? g_string_chunk_insert_const(diag->texts, text->str)
             : NULL;
}

const char *constant_taken_by(Diagnosis *diag, const Instruction *instruction) {
  return instruction->kind == INSTRUCTION_OFFSET && instruction->source == NO_REGISTER
             ? constant_at(diag, instruction->constant)
             : NULL;
}

/* "src/db.cc", or "src/db.cc:12". Returns the length of the name. */
static size_t source_name_length(const char *text) {
  static const char *const endings[] = {"c",   "cc",  "cpp", "cxx", "c++", "h",   "hh",  "hpp",
                                        "hxx", "inl", "inc", "ipp", "tcc", "ic",  "cu",  "cuh",
                                        "m",   "mm",  "y",   "l",   "xs",  "pyx", "f90", NULL};
  size_t length = text ? strcspn(text, ":") : 0;
  const char *dot = length ? memrchr(text, '.', length) : NULL;
  if (!dot || strpbrk(text, " %\n") ||
      (text[length] && text[length + 1 + strspn(text + length + 1, G_CSET_DIGITS)]))
    return 0;
  g_autofree char *ending = g_ascii_strdown(dot + 1, text + length - dot - 1);
  return g_strv_contains(endings, ending) ? length : 0;
}

/* GLib passes the line as text. */
static unsigned take_line(Argument *argument) {
  uint64_t line = (uint32_t)argument->value;
  if (argument->text &&
      !g_ascii_string_to_unsigned(argument->text, 10, 1, LARGEST_LINE, &line, NULL))
    return 0;
  if (!line || line > LARGEST_LINE) return 0;
  *argument = (Argument){0};
  return line;
}

/* Returns which argument is the file, or -1. */
static int take_place(Diagnosis *diag, Argument *arguments, int count, Statement *statement) {
  for (int i = 0; i < count; i++) {
    const char *text = arguments[i].text;
    if (!text) continue;
    size_t length = source_name_length(text);
    unsigned line = length && text[length] ? g_ascii_strtoull(text + length + 1, NULL, 10) : 0;
    /* A function may stand between the two. */
    for (int next = i + 1; length && !line && next < MIN(count, i + 3); next++)
      line = take_line(&arguments[next]);
    if (!line) continue;
    g_autofree char *file = g_strndup(text, length);
    statement->file = g_string_chunk_insert_const(diag->texts, file);
    statement->line = line;
    arguments[i].text = NULL;
    return i;
  }
  return -1;
}

static bool is_identifier(const char *text) {
  return !text[strspn(text, G_CSET_a_2_z G_CSET_A_2_Z G_CSET_DIGITS "_~")];
}

/* The name in what __PRETTY_FUNCTION__ gives, or NULL for other text. */
static const char *name_in_declaration(Diagnosis *diag, const char *text) {
  if (!strchr(text, '(') || strstr(text, " && ") || strstr(text, " < ") || strstr(text, " > ") ||
      !text_matches(diag,
                    "^[\\w:<>,*& ~]*( |::)[*&]*(~?\\w+|operator[^\\w ]+)\\(.*\\)( const)?( "
                    "?&+)?( \\[.*\\])?$",
                    text))
    return NULL;
  g_autofree char *head = g_strndup(text, strcspn(text, "("));
  g_autofree char *plain = name_without_arguments(head);
  const char *space = strrchr(plain, ' ');
  return g_string_chunk_insert_const(diag->texts,
                                     space ? space + 1 + strspn(space + 1, "*&") : plain);
}

static bool names_own_function(Diagnosis *diag, const Statement *statement, const char *text) {
  DebugInfo *info = inspector_debug_info(diag->inspector);
  const Site *site =
      debug_info_describe(info, debug_info_site(info, statement->trace.steps[0]->address));
  for (unsigned i = 0; i < site->frame_count; i++)
    if (site->frames[i].function &&
        strcmp(name_last_component(site->frames[i].function), text) == 0)
      return true;
  return false;
}

static bool is_after_format(const Argument *arguments, int index) {
  while (index-- > 0)
    if (arguments[index].text && strchr(arguments[index].text, '%')) return true;
  return false;
}

/* An asserted expression may look like a name too, but then it is the only text, or comes first. */
static void take_function(Diagnosis *diag, Argument *arguments, int count, int file,
                          Statement *statement) {
  int texts = 0;
  for (int i = 0; i < count; i++) texts += arguments[i].text != NULL;
  for (int turn = 1; turn <= count && !statement->function; turn++) {
    int i = (file + turn) % count;
    const char *text = arguments[i].text;
    if (!text) continue;
    bool has_its_place =
        file >= 0 && !is_after_format(arguments, i) &&
        (i > file ? texts > 1 || !statement->is_assertion : texts > 1 && !statement->is_assertion);
    if (is_identifier(text) && (has_its_place || names_own_function(diag, statement, text)))
      statement->function = text;
    else if (file >= 0 && texts > 1)
      statement->function = name_in_declaration(diag, text);
    if (statement->function) arguments[i].text = NULL;
  }
}

/* Some libraries pass the address of a constant record that starts with the file. */
static int unpack_record(Diagnosis *diag, Argument *arguments, int count, uint64_t address) {
  const Process *process = diag->process;
  uint64_t fields[RECORD_FIELDS];
  if (!process_module_at(process, address) || core_writable_segment_at(process->core, address) ||
      process_read_words(process, address, fields, RECORD_FIELDS) ||
      !source_name_length(constant_at(diag, fields[0])))
    return count;
  for (int i = 0; i < RECORD_FIELDS; i++)
    arguments[count++] = (Argument){fields[i], constant_at(diag, fields[i])};
  return count;
}

static bool take_rust_place(Diagnosis *diag, uint64_t address, Statement *statement) {
  RustPanic place = {0};
  if (!rust_read_place(diag->process, address, &place)) return false;
  statement->file = g_string_chunk_insert_const(diag->texts, place.file);
  statement->line = place.line;
  statement->column = place.column;
  g_free(place.file);
  return true;
}

static bool is_in_rust(Diagnosis *diag, uint64_t address) {
  static const char mark[] = "src/panicking.rs";
  const Module *module = process_module_at(diag->process, address);
  const char *name = code_symbol_name(diag->code, address);
  if (*name) return symbol_is_rust(name);
  if (!diag->has_rust && module && module->file) {
    Bytes constants = section_whole(elf_file_section(module->file, ".rodata"));
    diag->has_rust =
        constants.size && memmem(constants.data, constants.size, mark, strlen(mark)) ? 1 : -1;
  }
  return diag->has_rust > 0;
}

/* Rust's strings have no end mark: the next argument is their length. */
static void cut_rust_strings(Diagnosis *diag, Argument *arguments, int count) {
  enum { LONGEST = 512 };
  for (int i = 0; i < count; i++) {
    uint64_t length = i + 1 < count ? arguments[i + 1].value : 0;
    char text[LONGEST + 1] = "";
    bool is_text = length > 1 && length <= LONGEST &&
                   process_module_at(diag->process, arguments[i].value) &&
                   !core_writable_segment_at(diag->process->core, arguments[i].value) &&
                   !process_read(diag->process, arguments[i].value, (uint8_t *)text, length) &&
                   g_utf8_validate_len(text, length, NULL);
    arguments[i].text = is_text ? g_string_chunk_insert_const(diag->texts, text) : NULL;
  }
}

static bool has_length(const Argument *arguments, int count) {
  for (int i = 0; i + 1 < count; i++)
    if (arguments[i].value > NULL_PAGE && arguments[i + 1].value > 1 &&
        arguments[i + 1].value < (arguments[i].text ? strlen(arguments[i].text) : NULL_PAGE / 8))
      return true;
  return false;
}

/* A plain word is a name or a tag, such as a log's domain, unless it is asserted or written as it
 * is. */
static void take_text(Diagnosis *diag, const Argument *arguments, int count, int step,
                      Statement *statement) {
  bool takes_any = (statement->is_assertion && statement->file) ||
                   (step && function_is_of_runtime(
                                diag, code_destination(diag->code, statement->trace.steps[step])));
  int best = -1;
  for (int i = 0; i < count; i++) {
    const char *text = arguments[i].text;
    if (text && best >= 0 && strchr(arguments[best].text, '%'))
      statement->detail_address = arguments[i].value;
    else if (text && (text_is_prose(text) || takes_any) &&
             (best < 0 || !strpbrk(arguments[best].text, " (=<>!&")))
      best = i;
  }
  if (best < 0) return;
  /* In an asserted expression, % is an operator. */
  statement->parts[0] = (Part){arguments[best].text, arguments[best].value, step, best,
                               !(statement->is_assertion && statement->file)};
  statement->part_count = 1;
}

void read_arguments(Diagnosis *diag, int step, Statement *statement) {
  Argument arguments[ARCH_MAX_ARGUMENTS + RECORD_FIELDS] = {0};
  int registers = diag->process->arch->argument_count;
  int count = registers;
  for (int i = 0; i < registers; i++) {
    uint64_t value = 0;
    if (!trace_argument(&statement->trace, step, i, &value)) continue;
    if (take_rust_place(diag, value, statement)) return;
    arguments[i] = (Argument){value, constant_at(diag, value)};
    if (count == registers) count = unpack_record(diag, arguments, count, value);
  }
  if (has_length(arguments, count) && is_in_rust(diag, statement->trace.steps[0]->address))
    cut_rust_strings(diag, arguments, count);
  int file = take_place(diag, arguments, count, statement);
  take_function(diag, arguments, count, file, statement);
  take_text(diag, arguments, count, step, statement);
}
