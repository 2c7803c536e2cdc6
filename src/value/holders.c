#include "coreinspect/value/holders.h"

#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "inspector.h"

enum { MAX_DEPTH = 32, MAX_PARTS = 1 << 17, LARGEST_COMPARED = 1 << 16 };

typedef struct {
  Inspector *inspector;
  Value wanted;
  uint64_t address; /* of the object that is wanted, or that the wanted pointer leads to */
  GString *text;    /* if a string is wanted */
  GString *path;
  unsigned parts_left;
} Search;

static bool is_number(Type *type) {
  TypeKind kind = type_kind(type);
  return kind == TYPE_INTEGER || kind == TYPE_CHARACTER || kind == TYPE_ENUM || kind == TYPE_FLOAT;
}

static bool give_up(Search *search) {
  inspector_note_gap(search->inspector);
  return false;
}

static bool is_copy(Search *search, Value candidate) {
  Inspector *inspector = search->inspector;
  Value wanted = search->wanted;
  if (search->text) {
    g_autoptr(GString) text = g_string_new(NULL);
    Range source;
    return !value_text(inspector, candidate, LARGEST_COMPARED, text, &source) &&
           g_string_equal(text, search->text);
  }
  long double numbers[2];
  if (is_number(wanted.type))
    return is_number(candidate.type) && !value_real(inspector, candidate, &numbers[0]) &&
           !value_real(inspector, wanted, &numbers[1]) && numbers[0] == numbers[1];
  if (!*type_class_name(wanted.type) ||
      strcmp(type_class_name(wanted.type), type_class_name(candidate.type)) != 0)
    return false;
  uint64_t size = type_size(wanted.type);
  if (size > LARGEST_COMPARED) return give_up(search);
  g_autofree uint8_t *bytes = g_malloc(2 * size + 1);
  return !value_read(inspector, wanted, 0, bytes, size) &&
         !value_read(inspector, candidate, 0, bytes + size, size) &&
         memcmp(bytes, bytes + size, size) == 0;
}

static bool is_wanted_object(Search *search, Value object) {
  return search->address && !object.absence && object.form == VALUE_IN_MEMORY &&
         (object.address == search->address ||
          value_most_derived(search->inspector, object).address == search->address);
}

static bool holds(Search *search, Value candidate, unsigned depth);

G_GNUC_PRINTF(4, 5)
static bool part_holds(Search *search, Value part, unsigned depth, const char *step, ...) {
  size_t length = search->path->len;
  va_list arguments;
  va_start(arguments, step);
  g_string_append_vprintf(search->path, step, arguments);
  va_end(arguments);
  if (holds(search, part, depth)) return true;
  g_string_truncate(search->path, length);
  return false;
}

static bool holds(Search *search, Value candidate, unsigned depth) {
  Inspector *inspector = search->inspector;
  candidate = value_referent(inspector, candidate);
  if (candidate.absence || !candidate.type) return false;
  if (depth > MAX_DEPTH || !search->parts_left) return give_up(search);
  search->parts_left--;
  if (is_copy(search, candidate)) return true;
  TypeKind kind = type_kind(candidate.type);
  if (kind == TYPE_POINTER) return is_wanted_object(search, value_pointee(inspector, candidate, 0));
  if (kind == TYPE_STRUCT && is_wanted_object(search, candidate)) return true;

  g_auto(Container) container;
  container_open(&container, inspector, candidate);
  if (container.kind == CONTAINER_POINTER || container.kind == CONTAINER_WRAPPER)
    return holds(search, container.inner, depth + 1);
  /* What lies past the end of an open array is not its own. */
  if (container.at && container.count == SIZE_UNKNOWN) return give_up(search);
  Value entry[2];
  while (container.kind != CONTAINER_STRING && container_next(&container, &entry[0], &entry[1])) {
    if (!search->parts_left) return give_up(search);
    search->parts_left--;
    for (int i = 0; i <= (container.kind == CONTAINER_MAP); i++)
      if (part_holds(search, entry[i], depth + 1,
                     container.kind == CONTAINER_MAP ? " (entry %" G_GUINT64_FORMAT ")"
                                                     : "[%" G_GUINT64_FORMAT "]",
                     container.index - 1))
        return true;
  }
  if (container.absence == ABSENT_OVER_BUDGET) return give_up(search);
  size_t count = 0;
  const Member *members =
      container.kind == CONTAINER_NONE ? type_members(candidate.type, &count) : NULL;
  for (const Member *member = members; member != members + count; member++)
    if (!member->is_artificial &&
        part_holds(search, value_of_member(inspector, candidate, member),
                   depth + (member->name != NULL), "%s%s", member->name ? "." : "",
                   member->name ? member->name : ""))
      return true;
  return false;
}

bool value_holds(Inspector *inspector, Value candidate, Value wanted, GString *path) {
  wanted = value_referent(inspector, wanted);
  g_autoptr(GString) text = g_string_new(NULL);
  Range source;
  Search search = {inspector, wanted, .path = path, .parts_left = MAX_PARTS};
  Absence end_of_text = value_text(inspector, wanted, LARGEST_COMPARED, text, &source);
  if (!end_of_text) search.text = text;
  if (end_of_text == ABSENT_OVER_BUDGET) give_up(&search);
  if (!wanted.type && !search.text) return false;
  Value target = search.text ? wanted : value_dereference(inspector, wanted);
  if (wanted.type && is_number(wanted.type)) {
    /* A bare address, as copied from a report. */
    value_integer(inspector, wanted, &search.address);
    if (!process_is_mapped(inspector->process, search.address)) search.address = 0;
  } else {
    search.address =
        value_most_derived(inspector, target.absence == ABSENT_INVALID ? wanted : target).address;
  }
  return holds(&search, candidate, 0);
}
