/* Members and bases by name. */
#include "inspector.h"

/* Damaged DWARF can make a class its own base, many times over. */
enum { MAX_CLASSES_VISITED = 4096 };

typedef struct {
  Inspector *inspector;
  const char *name;
  size_t length;
  unsigned visited;
  bool is_ambiguous;
} MemberSearch;

static bool find_member(MemberSearch *search, Value object, Value *found) {
  size_t count = 0;
  const Member *members = object.type && ++search->visited < MAX_CLASSES_VISITED
                              ? type_members(object.type, &count)
                              : NULL;
  for (size_t i = 0; i < count; i++) {
    const Member *member = &members[i];
    if (member->is_base) continue;
    if (!member->name) {
      if (find_member(search, value_of_member(search->inspector, object, member), found))
        return true;
    } else if (strncmp(member->name, search->name, search->length) == 0 &&
               !member->name[search->length]) {
      *found = value_of_member(search->inspector, object, member);
      return true;
    }
  }
  bool has_found = false;
  for (size_t i = 0; i < count; i++) {
    Value inherited;
    if (!members[i].is_base ||
        !find_member(search, value_of_member(search->inspector, object, &members[i]), &inherited))
      continue;
    if (has_found)
      search->is_ambiguous |= inherited.address != found->address;
    else
      *found = inherited;
    has_found = true;
  }
  return has_found;
}

bool value_find_member(Inspector *inspector, Value object, const char *name, Value *member,
                       bool *is_ambiguous) {
  MemberSearch search = {inspector, name, .length = strlen(name)};
  bool found = find_member(&search, value_referent(inspector, object), member);
  if (is_ambiguous) *is_ambiguous = search.is_ambiguous;
  return found;
}

Value value_path(Inspector *inspector, Value object, const char *paths) {
  Absence absence = object.absence ? object.absence : ABSENT_UNSUPPORTED;
  for (Value at = object;; paths++) {
    MemberSearch search = {inspector, paths, .length = strcspn(paths, ".|")};
    Value outer = value_referent(inspector, at);
    if (find_member(&search, outer, &at)) {
      paths += search.length;
      if (*paths != '.') return at;
      continue;
    }
    if (outer.type && !type_definition(outer.type)) absence = ABSENT_NO_DEBUG_INFO;
    paths = strchr(paths, '|');
    if (!paths) return value_absent(NULL, absence);
    at = object;
  }
}

static bool find_base(Inspector *inspector, Value object, bool (*is_wanted)(Type *, const void *),
                      const void *data, unsigned *visited, Value *base) {
  if (!object.type || ++*visited > MAX_CLASSES_VISITED) return false;
  if (is_wanted(object.type, data)) {
    *base = object;
    return true;
  }
  size_t count = 0;
  const Member *members = type_members(object.type, &count);
  for (size_t i = 0; i < count; i++)
    if (members[i].is_base && find_base(inspector, value_of_member(inspector, object, &members[i]),
                                        is_wanted, data, visited, base))
      return true;
  return false;
}

bool value_find_base(Inspector *inspector, Value object, bool (*is_wanted)(Type *, const void *),
                     const void *data, Value *base) {
  unsigned visited = 0;
  return find_base(inspector, object, is_wanted, data, &visited, base);
}
