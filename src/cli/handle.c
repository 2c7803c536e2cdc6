/* The program for kernel.core_pattern. Whatever fails, it saves what it can. */
#include <unistd.h>

#include "contain.h"
#include "coreinspect/base/text.h"
#include "coreinspect/capture/incoming.h"
#include "coreinspect/capture/rights.h"
#include "coreinspect/profile/profile.h"
#include "coreinspect/store/store.h"
#include "small_core.h"
#include "standard_streams.h"

typedef struct {
  const Incoming *incoming;
  const Rights *rights; /* NULL to keep those of the user who runs this */
} Handling;

static GString *shrink_incoming(Rehearsal *rehearsal, void *data, GError **error) {
  const Handling *handling = data;
  const Incoming *incoming = handling->incoming;
  incoming_release();
  /* The stacks can be saved without opening a file. */
  if (handling->rights && !rights_take(handling->rights, NULL)) rehearsal->skips_analysis = true;
  g_autoptr(GString) small = rehearse_and_shrink(rehearsal, incoming->core, error);
  if (!small || !incoming->reads_live || live_process_is_there(incoming->live))
    return g_steal_pointer(&small);
  /* It was killed meanwhile, so this is no more than a core that was cut. */
  incoming->core->size = g_bytes_get_size(incoming->taken);
  return rehearse_and_shrink(rehearsal, incoming->core, error);
}

static bool save_whole(const void *incoming, int fd, uint64_t most, GError **error) {
  bool is_saved = incoming_save_whole(incoming, fd, most, error);
  incoming_release();
  return is_saved;
}

static void tell(const char *text) {
  g_autofree char *safe = text_escape(text);
  fprintf(stderr, "coreinspect: %s\n", safe);
}

/* Returns true if there was none. */
static bool tell_problem(GError **problem) {
  if (!*problem) return true;
  tell((*problem)->message);
  g_clear_error(problem);
  return false;
}

ExitStatus command_handle(Options *options, GError **error) {
  g_auto(Incoming) incoming = {0};
  if (!incoming_open(&incoming, options->small.pid, error)) return EXIT_NO_RESULT;
  g_autoptr(GError) problem = NULL;
  g_autoptr(GPtrArray) profiles =
      options->profiles ? profiles_load(options->profiles, &problem) : NULL;
  if (problem) g_clear_pointer(&options->profiles, g_strfreev);
  bool is_complete = tell_problem(&problem) & tell_problem(&incoming.problem);

  g_auto(Rights) rights = rights_of(incoming.live, incoming.core);
  /* By hand, a core without a process is read as by any other command. */
  bool drops_rights = !geteuid() && (incoming.live || is_run_by_kernel());
  StoreOptions store = {options->small.directory, options->small.quota,
                        incoming.forbids_cores ? 0 : options->small.keep};
  options->small.is_full &= store.cores_per_signature > 0;
  /* Where room is short, what a core can do without is left out. */
  options->small.size = MIN(options->small.size, store_room(&store) / 4);
  Handling handling = {&incoming, drops_rights ? &rights : NULL};
  if (incoming.live) options->search.sysroot = incoming.live->root;
  SmallCoreJob job = {shrink_incoming, options->small.is_full ? NULL : incoming_release, true,
                      &handling};
  g_auto(SmallCore) made = {0};
  if (incoming.core) small_core_make(options, &job, &made, &problem);
  is_complete &= tell_problem(&problem) && made.report && !options->analysis.earlier_failure;

  Crash crash = {incoming.program,
                 options->small.pid,
                 rights.is_privileged ? geteuid() : rights.user,
                 rights.is_privileged ? getegid() : rights.group,
                 made.report,
                 made.core,
                 options->small.is_full || !made.core ? save_whole : NULL,
                 &incoming};
  g_autofree char *place = store_add(&store, &crash, &problem);
  is_complete &= tell_problem(&problem);
  if (place) tell(place);
  if (incoming.forbids_cores)
    tell("no core is kept, since the process's hard limit for cores is 0");
  return !place ? EXIT_NO_RESULT : is_complete ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}
