#include "coreinspect/debuginfo/demangle.h"

#include <glib.h>
#include <libiberty/demangle.h>
#include <string.h>

#include "mangled_outline.h"

/* libiberty stops at 1,024 characters unless told otherwise, and then takes stack in proportion. */
enum { LONGEST_NAME = 8192 };

static char *demangle(const char *name, int options) {
  enum { MOST_LISTS_KEPT = 2 };
  if (strlen(name) > LONGEST_NAME) return NULL;
  options |= DMGL_AUTO | DMGL_ANSI | DMGL_NO_RECURSE_LIMIT;
  char *plain = cplus_demangle(name, options);
  for (int kept = MOST_LISTS_KEPT; !plain && kept >= 0; kept--) {
    g_autofree char *outline = mangled_outline(name, options & DMGL_TYPES, kept);
    if (!outline) break;
    plain = cplus_demangle(outline, options);
  }
  for (char *tag = plain, *end; tag && (tag = strstr(tag, "[abi:")) && (end = strchr(tag, ']'));)
    memmove(tag, end + 1, strlen(end + 1) + 1);
  return plain;
}

bool symbol_is_clone(const char *symbol) {
  return strstr(symbol, ".cold") || strstr(symbol, ".part.") || strstr(symbol, ".isra.") ||
         strstr(symbol, ".constprop.");
}

static void cut_clone_suffix(char *name) {
  static const char *const suffixes[] = {".cold",     ".isra.", ".part.",   ".constprop.",
                                         ".lto_priv", ".llvm.", ".__uniq.", ".localalias"};
  for (size_t i = 0; i < G_N_ELEMENTS(suffixes); i++) {
    char *suffix = strstr(name, suffixes[i]);
    if (suffix) *suffix = '\0';
  }
}

static char *demangle_without_suffixes(const char *symbol, int options) {
  g_autofree char *name = g_strndup(symbol, strcspn(symbol, "@"));
  cut_clone_suffix(name);
  char *plain =
      name[0] == '_' && (name[1] == 'Z' || name[1] == 'R') ? demangle(name, options) : NULL;
  return plain ? plain : g_steal_pointer(&name);
}

char *demangle_symbol(const char *symbol) { return demangle_without_suffixes(symbol, 0); }

char *demangle_signature(const char *symbol) {
  return demangle_without_suffixes(symbol, DMGL_PARAMS | DMGL_RET_DROP);
}

char *demangle_type(const char *name) {
  if (*name == '*') name++; /* gcc's mark on types that are local to one file */
  char *plain = demangle(name, DMGL_TYPES | DMGL_PARAMS);
  return plain ? plain : g_strdup(name);
}

char **symbol_parameter_types(const char *symbol) {
  g_autofree char *mangled = g_strndup(symbol, strcspn(symbol, "@"));
  /* A clone, such as f.isra.0, takes other parameters than its name says. */
  g_autofree char *text =
      strchr(mangled, '.') ? NULL : cplus_demangle_v3(mangled, DMGL_PARAMS | DMGL_ANSI);
  char *at = text ? strrchr(text, ')') : NULL;
  if (!at) return NULL;
  GPtrArray *types = g_ptr_array_new();
  *at = '\0';
  for (int depth = 0; depth >= 0 && at-- > text;) {
    depth += (strchr(">)]", *at) != NULL) - (strchr("<([", *at) != NULL);
    if (depth > 0 || (!depth && *at != ',')) continue;
    if (at[1]) g_ptr_array_insert(types, 0, g_strstrip(g_strdup(at + 1)));
    *at = '\0';
  }
  g_ptr_array_add(types, NULL);
  return (char **)g_ptr_array_free(types, FALSE);
}
