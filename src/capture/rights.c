#include "coreinspect/capture/rights.h"

#include <errno.h>
#include <grp.h>
#include <linux/capability.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "coreinspect/base/error.h"

enum { NOBODY = 65534, REAL = 0, EFFECTIVE = 1, SAVED = 2 };
enum { FOR_FILES = 1U << CAP_DAC_OVERRIDE | 1U << CAP_DAC_READ_SEARCH };

/* The numbers of one line, as gid_t or uid_t. The caller frees the array. */
static GArray *read_ids(const char *status, const char *name) {
  GArray *ids = g_array_new(FALSE, TRUE, sizeof(id_t));
  for (char *at = (char *)status_field(status, name); g_ascii_isdigit(*at); at += strspn(at, " \t"))
    g_array_append_vals(ids, &(id_t){g_ascii_strtoull(at, &at, 10)}, 1);
  return ids;
}

/* Returns the effective id. */
static id_t read_own_ids(const char *status, const char *name, bool *has_several) {
  g_autoptr(GArray) line = read_ids(status, name);
  if (line->len <= SAVED) return NOBODY;
  const id_t *ids = &g_array_index(line, id_t, 0);
  *has_several |= ids[REAL] != ids[EFFECTIVE] || ids[REAL] != ids[SAVED];
  return ids[EFFECTIVE];
}

Rights rights_of(const LiveProcess *live, const Core *core) {
  const char *status = live ? live->status : NULL;
  Rights rights = {.groups = read_ids(status, "Groups"), .is_privileged = !live};
  rights.user = read_own_ids(status, "Uid", &rights.is_privileged);
  rights.group = read_own_ids(status, "Gid", &rights.is_privileged);
  if (!live) return rights;
  /* A capability counts only in the user namespace that it was given in. */
  rights.reads_any_file = status_number(status, "CapEff", 16) & FOR_FILES && live->has_our_users;
  rights.is_privileged |= !core || core_auxv(core, AT_SECURE) || live->memory_owner != rights.user;
  return rights;
}

void rights_clear(Rights *rights) { g_clear_pointer(&rights->groups, g_array_unref); }

bool rights_take(const Rights *rights, GError **error) {
  struct __user_cap_header_struct version = {_LINUX_CAPABILITY_VERSION_3, 0};
  struct __user_cap_data_struct kept[_LINUX_CAPABILITY_U32S_3] = {0};
  bool is_known = syscall(SYS_capget, &version, kept) == 0;
  uint32_t reading = kept->permitted & FOR_FILES;
  if (reading & 1U << CAP_DAC_READ_SEARCH) reading = 1U << CAP_DAC_READ_SEARCH;
  memset(kept, 0, sizeof kept);
  kept->effective = kept->permitted = rights->reads_any_file ? reading : 0;
  /* A change of user clears the request to end with the parent. */
  int on_parents_death = 0;
  prctl(PR_GET_PDEATHSIG, &on_parents_death);
  return (is_known && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
          prctl(PR_SET_KEEPCAPS, 1) == 0 &&
          setgroups(rights->groups->len, (const gid_t *)(void *)rights->groups->data) == 0 &&
          setresgid(rights->group, rights->group, rights->group) == 0 &&
          setresuid(rights->user, rights->user, rights->user) == 0 &&
          prctl(PR_SET_DUMPABLE, 0) == 0 && syscall(SYS_capset, &version, kept) == 0 &&
          prctl(PR_SET_PDEATHSIG, on_parents_death) == 0) ||
         fail(error, "cannot drop privileges to user %u: %s", rights->user, g_strerror(errno));
}
