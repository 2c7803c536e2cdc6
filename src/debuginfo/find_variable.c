/* Finds a variable by a pattern of its symbol, as a static inside a lambda needs. */
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/debuginfo/names.h"
#include "coreinspect/debuginfo/spelling.h"

typedef struct {
  const char *pattern;
  Global *global;
} Search;

static bool take_match(const Symbol *symbol, void *data) {
  const Search *search = data;
  Global *global = search->global;
  /* A guard variable has the name of what it guards. */
  g_autofree char *name =
      g_str_has_prefix(symbol->name, "_ZGV") ? NULL : demangle_symbol(symbol->name);
  if (!name || !name_matches(search->pattern, name)) return false;
  global->is_ambiguous |= global->has_symbol && global->symbol.address != symbol->address;
  global->has_symbol = true;
  global->symbol = *symbol;
  return false;
}

/* Mangling keeps each identifier as it is, but for the names that the demangler makes up. */
static char *longest_word(const char *pattern) {
  g_auto(GStrv) words =
      g_regex_split_simple("\\(anonymous namespace\\)|\\W+", pattern, G_REGEX_RAW, 0);
  const char *longest = "";
  for (char **word = words; *word; word++)
    if (strlen(*word) >= strlen(longest) &&
        !strstr("anonymous namespace lambda operator const", *word))
      longest = *word;
  return g_strdup(longest);
}

bool modules_find_variable(const GPtrArray *modules, const char *pattern, Global *global) {
  static const SymbolKind kinds[] = {SYMBOL_THREAD_LOCAL, SYMBOL_DATA};
  g_autofree char *word = longest_word(pattern);
  *global = (Global){0};
  for (size_t i = 0; i < G_N_ELEMENTS(kinds); i++)
    for (guint j = 0; j < modules->len && !global->has_symbol; j++)
      module_search_variables(modules->pdata[j], kinds[i], word, take_match,
                              &(Search){pattern, global});
  return global->has_symbol;
}
