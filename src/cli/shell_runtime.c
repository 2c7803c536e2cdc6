/* Commands such as py-up, for the frames of the runtime whose labels start with the same two
 * letters. They pass over all other frames. */
#include "shell_commands.h"

enum { PREFIX = 2 };

typedef struct {
  const char *name;
  int step;             /* to the frame that it selects; or */
  CommandFunction *run; /* in the nearest frame from the selected one outwards */
} Verb;

static const Verb *find_verb(const char *command) {
  static const Verb verbs[] = {{"-up", 1, NULL},
                               {"-down", -1, NULL},
                               {"-print", 0, run_print},
                               {"-locals", 0, run_locals},
                               {"-list", 0, run_list}};
  for (size_t i = 0; i < G_N_ELEMENTS(verbs) && strlen(command) > PREFIX; i++)
    if (strcmp(command + PREFIX, verbs[i].name) == 0) return &verbs[i];
  return NULL;
}

bool is_runtime_command(const char *name) { return find_verb(name); }

static bool find_frame(Focus *focus, const char *prefix, int step) {
  FrameList list = focus->thread->list;
  for (focus->index += step; focus->index < frame_list_length(list);
       focus->index += step < 0 ? -1 : 1) {
    const Runtime *runtime = frame_list_at(list, focus->index).runtime;
    if (runtime && strncmp(runtime->language->name, prefix, PREFIX) == 0) return true;
  }
  return false;
}

bool run_runtime_command(Shell *shell, const char *name, const char *argument, GError **error) {
  const Verb *verb = find_verb(name);
  Focus before = shell->focus;
  Focus found = before;
  if (!find_frame(&found, name, verb->step))
    return fail(error, "there is no %.2s frame %s this one", name,
                verb->step < 0 ? "below" : "above");
  if (!verb->run) return expect_nothing(argument, error) && shell_select_frame(shell, found.index);
  shell->focus = found;
  bool is_done = verb->run(shell, argument, error);
  shell->focus = before;
  return is_done;
}
