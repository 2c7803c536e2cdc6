#include "coreinspect/bisect/compile_command.h"

#include <string.h>

#include "coreinspect/base/error.h"

typedef enum { ROLE_FLAG, ROLE_SOURCE, ROLE_LINKED_FILE, ROLE_DROPPED } Role;

/* `patterns` are globs, separated by spaces. */
static bool is_one_of(const char *word, const char *patterns) {
  g_auto(GStrv) list = g_strsplit(patterns, " ", -1);
  for (char **pattern = list; *pattern; pattern++)
    if (g_pattern_match_simple(*pattern, word)) return true;
  return false;
}

static bool takes_next_word(const char *word) {
  return is_one_of(word,
                   "-o --output -x -I -D -U -L -l -B -T -u -z -e -MF -MT -MQ -MJ -include "
                   "-include-pch -imacros -isystem -iquote -idirafter -isysroot --sysroot -target "
                   "-mllvm -Xclang -Xlinker -Xassembler -Xpreprocessor -rpath --param");
}

static bool check_word(const char *word, GError **error) {
  static const char *const refused[][2] = {
      {"-c -S -E -M -MM -shared -fsyntax-only", "bisect needs a command that links a program"},
      {"-flto -flto=*", "its passes run in the linker, where the limit does not reach"},
      {"-gsplit-dwarf -gsplit-dwarf=split", "the builds would overwrite each other's .dwo files"},
      {"-m32 -mx32", "bisect runs only 64-bit programs"},
      {"*-opt-bisect*", "bisect sets the limit itself"},
      {"@*", "give the words of that file in its place"},
      {"-", "a source is compiled many times, so it must be a file"},
  };
  for (size_t i = 0; i < G_N_ELEMENTS(refused); i++)
    if (is_one_of(word, refused[i][0]))
      return fail_usage(error, "leave out %s: %s", word, refused[i][1]);
  return true;
}

static Role role_of(const char *word, const char *language) {
  /* Nothing is written where the command would have put it. */
  if (is_one_of(word, "-o* --output --output=* -x* -MD -MMD -MP -MF* -MT* -MQ* -MJ* -save-temps*"))
    return ROLE_DROPPED;
  if (*word == '-') return ROLE_FLAG;
  if (strcmp(language, "none") != 0 ||
      is_one_of(word, "*.c *.cc *.cpp *.cxx *.c++ *.cp *.C *.i *.ii *.ll *.bc"))
    return ROLE_SOURCE;
  return is_one_of(word, "*.o *.a *.so *.so.* *.s *.S") ? ROLE_LINKED_FILE : ROLE_FLAG;
}

static bool assign_roles(CompileCommand *command, GError **error) {
  char *language = "none";
  g_byte_array_append(command->roles, &(guint8){ROLE_FLAG}, 1);
  for (char **word = command->words + 1; *word; word++) {
    if (!check_word(*word, error)) return false;
    guint8 role = role_of(*word, language);
    g_byte_array_append(command->roles, &role, 1);
    if (role == ROLE_SOURCE) {
      g_ptr_array_add(command->sources, *word);
      g_ptr_array_add(command->languages, language);
    }
    if (g_str_has_prefix(*word, "-x")) language = (*word)[2] ? *word + 2 : word[1];
    if (!takes_next_word(*word)) continue;
    if (!word[1]) return fail_usage(error, "the compiler's %s lacks its value", *word);
    if (strcmp(*word++, "-mllvm") == 0 && !check_word(*word, error)) return false;
    g_byte_array_append(command->roles, &role, 1);
  }
  return command->sources->len || fail_usage(error, "the command names no C or C++ source file");
}

CompileCommand *compile_command_parse(char *const *words, GError **error) {
  g_autoptr(CompileCommand) command = g_new(CompileCommand, 1);
  *command = (CompileCommand){g_strdupv((char **)words), g_byte_array_new(), g_ptr_array_new(),
                              g_ptr_array_new()};
  return assign_roles(command, error) ? g_steal_pointer(&command) : NULL;
}

void compile_command_destroy(CompileCommand *command) {
  g_strfreev(command->words);
  g_byte_array_unref(command->roles);
  g_ptr_array_unref(command->sources);
  g_ptr_array_unref(command->languages);
  g_free(command);
}

static char **finish(GStrvBuilder *words, const char *output) {
  /* Compiling and linking each get the other's flags too. */
  g_strv_builder_add(words, "-Qunused-arguments");
  g_strv_builder_add(words, "-o");
  g_strv_builder_add(words, output);
  return g_strv_builder_end(words);
}

char **compile_command_for_source(const CompileCommand *command, unsigned source, int limit,
                                  const char *object) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (guint i = 0; command->words[i]; i++)
    if (command->roles->data[i] == ROLE_FLAG) g_strv_builder_add(words, command->words[i]);
  g_autofree char *bisect = g_strdup_printf("-opt-bisect-limit=%d", limit);
  /* A command line in the debug info would make the objects of all limits differ. */
  const char *own[] = {"-fno-crash-diagnostics",
                       "-gno-record-command-line",
                       "-fno-color-diagnostics",
                       "-mllvm",
                       bisect,
                       "-c",
                       "-x",
                       command->languages->pdata[source],
                       command->sources->pdata[source]};
  for (size_t i = 0; i < G_N_ELEMENTS(own); i++) g_strv_builder_add(words, own[i]);
  return finish(words, object);
}

char **compile_command_for_link(const CompileCommand *command, const char *const *objects,
                                const char *program) {
  g_autoptr(GStrvBuilder) words = g_strv_builder_new();
  for (guint i = 0; command->words[i]; i++) {
    Role role = command->roles->data[i];
    if (role != ROLE_DROPPED)
      g_strv_builder_add(words, role == ROLE_SOURCE ? *objects++ : command->words[i]);
  }
  return finish(words, program);
}
