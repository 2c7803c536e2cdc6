/* The rights of a process, for work that is done on its behalf. */
#pragma once

#include "coreinspect/capture/live_process.h"

typedef struct {
  uid_t user;
  gid_t group;
  GArray *groups;      /* gid_t */
  bool reads_any_file; /* by a capability */
  bool is_privileged;  /* only root may see its memory, as with a set-uid program */
} Rights;

/* Without a process, those of nobody. */
Rights rights_of(const LiveProcess *live, const Core *core);
void rights_clear(Rights *rights);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Rights, rights_clear)

/* Gives up all others for good. The user whose they are can still not trace this process. */
bool rights_take(const Rights *rights, GError **error);
