#include "coreinspect/profile/profile.h"

#include "commands.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/text.h"
#include "output.h"

static Profile *find_by_name(const GPtrArray *profiles, const char *name) {
  for (guint i = 0; i < profiles->len; i++)
    if (g_ascii_strcasecmp(profile_name(profiles->pdata[i]), name) == 0) return profiles->pdata[i];
  return NULL;
}

G_GNUC_PRINTF(2, 3)
static void append_line(GString *out, const char *format, ...) {
  va_list arguments;
  va_start(arguments, format);
  g_autofree char *line = g_strdup_vprintf(format, arguments);
  va_end(arguments);
  text_append_escaped(out, line, strlen(line), 0);
  g_string_append_c(out, '\n');
}

static ExitStatus check(const Options *options, Profile *profile, char **targets, GString *out,
                        GError **error) {
  if (!targets[0]) {
    append_line(out, "%s: the syntax is right; name a binary or a core to resolve its names",
                profile_origin(profile));
    return EXIT_COMPLETE;
  }
  SearchPaths search = options->search;
  search.executable = targets[1] ? targets[0] : NULL;
  const char *target = targets[targets[1] != NULL];
  g_autoptr(Process) process = !targets[1] && file_is_binary(target)
                                   ? process_open_binary(target, &search, error)
                                   : process_open(target, &search, error);
  if (!process) return EXIT_NO_RESULT;
  g_autoptr(DebugInfo) info = debug_info_create(process);
  g_autoptr(Inspector) inspector = inspector_create(info);
  g_autoptr(GPtrArray) messages = g_ptr_array_new_with_free_func(g_free);
  unsigned checked = profile_check(profile, inspector, messages);
  for (guint i = 0; i < messages->len; i++) append_line(out, "%s", (char *)messages->pdata[i]);
  append_line(out, "%s: %u checked against %s, %u unresolved", profile_origin(profile), checked,
              target, messages->len);
  return messages->len ? EXIT_INCOMPLETE : EXIT_COMPLETE;
}

static ExitStatus run(const Options *options, const GPtrArray *profiles, GString *out,
                      GError **error) {
  char **words = options->operands;
  guint count = words ? g_strv_length(words) : 0;
  if (count == 1 && strcmp(words[0], "list") == 0) {
    for (guint i = 0; i < profiles->len; i++)
      append_line(out, "%-12s %s", profile_name(profiles->pdata[i]),
                  profile_description(profiles->pdata[i]));
    return EXIT_COMPLETE;
  }
  bool is_show = count == 2 && strcmp(words[0], "show") == 0;
  if (!is_show && !(count >= 2 && count <= 4 && strcmp(words[0], "check") == 0)) {
    (void)fail_usage(
        error,
        "usage: profile list, profile show NAME, or profile check FILE [[EXE] CORE | BINARY]");
    return EXIT_USAGE;
  }
  Profile *profile = g_file_test(words[1], G_FILE_TEST_IS_REGULAR) && !is_show
                         ? NULL
                         : find_by_name(profiles, words[1]);
  g_autoptr(Profile) loaded = profile ? NULL : profile_load(words[1], error);
  if (!profile && !loaded) return EXIT_NO_RESULT;
  if (!is_show) return check(options, profile ? profile : loaded, words + 2, out, error);
  g_string_append(out, profile_text(profile ? profile : loaded));
  return EXIT_COMPLETE;
}

ExitStatus command_profile(const Options *options, GError **error) {
  g_autoptr(GPtrArray) profiles = profiles_load(options->profiles, error);
  g_autoptr(GString) out = g_string_new(NULL);
  ExitStatus status = profiles ? run(options, profiles, out, error) : EXIT_NO_RESULT;
  return *error || output_write(options, NULL, out, error) ? status : EXIT_NO_RESULT;
}
