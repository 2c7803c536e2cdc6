#include "coreinspect/analysis/analysis.h"

#define LANGUAGES(X) X(python) X(go)

#define DECLARE(name) extern const Language language_##name;
#define LIST(name) &language_##name,
LANGUAGES(DECLARE)

const Language *const known_languages[] = {LANGUAGES(LIST) NULL};

bool is_language_name(const char *name) {
  for (const Language *const *language = known_languages; *language; language++)
    if (strcmp((*language)->name, name) == 0) return true;
  return false;
}
