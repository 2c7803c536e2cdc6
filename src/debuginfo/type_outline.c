/* A type written out as its definition. */
#include "coreinspect/debuginfo/type_outline.h"

#include "type_private.h"

enum { INDENT = 4, DEEPEST = 16 };

typedef struct {
  GArray *lines;
  bool with_layout;
} Outline;

static void line_clear(void *line) { g_free(((OutlineLine *)line)->text); }

/* Takes over `text`. */
static void add_line(Outline *outline, OutlineLine line, unsigned depth, char *text) {
  line.text = g_strdup_printf("%*s%s", (int)(INDENT * depth), "", text);
  g_array_append_val(outline->lines, line);
  g_free(text);
}

static const OutlineLine unplaced = {SIZE_UNKNOWN, .size = SIZE_UNKNOWN};

static void add_gap(Outline *outline, unsigned depth, uint64_t from, uint64_t to,
                    const char *kind) {
  if (!outline->with_layout || to <= from) return;
  if ((to - from) % 8)
    add_line(outline, unplaced, depth,
             g_strdup_printf("/* %d-bit %s */", (int)((to - from) % 8), kind));
  if (to - from >= 8)
    add_line(outline, unplaced, depth,
             g_strdup_printf("/* %" G_GUINT64_FORMAT "-byte %s */", (to - from) / 8, kind));
}

static void append_enumerators(GString *head, Type *type) {
  size_t count = 0;
  const Enumerator *enumerators = type_enumerators(type, &count);
  for (uint64_t i = 0, next = 0; i < count; next = enumerators[i++].value + 1) {
    g_string_append_printf(head, "%s%s", i ? ", " : "", enumerators[i].name);
    if (enumerators[i].value != next)
      g_string_append_printf(
          head, type_is_signed(type) ? " = %" G_GINT64_FORMAT : " = %" G_GUINT64_FORMAT,
          enumerators[i].value);
  }
}

static GString *head_of(Type *class) {
  GString *head = g_string_new(class->kind == TYPE_ENUM                    ? "enum "
                               : class->kind == TYPE_UNION                 ? "union "
                               : die_tag(&class->die) == DW_TAG_class_type ? "class "
                                                                           : "struct ");
  if (die_flag(&class->die, DW_AT_enum_class)) g_string_append(head, "class ");
  if (*type_class_name(class)) g_string_append_printf(head, "%s ", type_class_name(class));
  size_t count = 0;
  const Member *members = type_members(class, &count);
  for (size_t i = 0, bases = 0; i < count; i++) {
    if (!members[i].is_base) continue;
    if (bases++) g_string_truncate(head, head->len - 1);
    g_string_append_printf(head, "%s %s%s ", bases > 1 ? "," : ":",
                           members[i].is_virtual ? "virtual " : "",
                           type_class_name(members[i].type));
  }
  return g_string_append_c(head, '{');
}

static bool takes_this(Die *method) {
  FOR_EACH_CHILD (child, method)
    if (die_tag(&child) == DW_TAG_formal_parameter) return die_flag(&child, DW_AT_artificial);
  return false;
}

/* Static members and methods, which take no room in an object. */
static void add_declarations(Outline *outline, Type *class, unsigned depth) {
  FOR_EACH_CHILD (child, &class->die) {
    int tag = die_tag(&child);
    bool is_method = tag == DW_TAG_subprogram;
    bool is_static = die_is_static_member(&child);
    const char *name = is_method || is_static ? die_name(&child) : NULL;
    if (!name || die_flag(&child, DW_AT_artificial)) continue;
    g_autofree char *declaration = type_spell_declaration(
        is_method ? type_from_die(child.debug, &child) : type_of_die(&child), name, NULL);
    const char *own = die_name(&class->die);
    bool has_no_result = is_method && g_str_has_prefix(declaration, "void ") &&
                         (*name == '~' || (own && strncmp(own, name, strlen(name)) == 0 &&
                                           strchr("<", own[strlen(name)])));
    add_line(outline, unplaced, depth,
             g_strconcat(is_static || (!die_is_rust(&child) && !takes_this(&child)) ? "static "
                         : die_number(&child, DW_AT_virtuality, 0)                  ? "virtual "
                                                                                    : "",
                         declaration + (has_no_result ? strlen("void ") : 0), ";", NULL));
  }
}

static void add_definition(Outline *outline, Type *class, OutlineLine place, const char *prefix,
                           const char *suffix, unsigned depth);

/* Declares `name` with the definition of the class that its type is made from; false if none is. */
static bool add_defining(Outline *outline, Type *type, const char *name, OutlineLine place,
                         const char *prefix, unsigned depth) {
  Type *class = NULL;
  g_autofree char *text = type_spell_declaration(type, name, &class);
  const char *mark = class ? strchr(text, CLASS_MARK[0]) : NULL;
  if (!mark) return false;
  if (type_definition(class)) class = type_definition(class);
  if (!depth) place.size = type_size(class);
  g_autofree char *before = g_strdup_printf("%s%.*s", prefix, (int)(mark - text), text);
  g_autofree char *after = g_strconcat(mark + 1, depth ? ";" : "", NULL);
  add_definition(outline, class, place, before, after, depth);
  return true;
}

static void add_member(Outline *outline, const Member *member, uint64_t start, unsigned depth) {
  Type *type = member->type;
  OutlineLine place = {start + member->bit_offset, member->bit_size != 0, type_size(type), NULL};
  if (member->is_base) {
    add_line(outline, member->is_virtual ? unplaced : place, depth,
             g_strdup_printf("/* base %s */", type_class_name(type)));
    return;
  }
  const char *name = member->name ? member->name : "";
  Type *element = type;
  for (unsigned i = 0; i < DEEPEST && element->kind == TYPE_ARRAY; i++)
    element = type_next(element);
  bool is_open = (element->kind == TYPE_STRUCT || element->kind == TYPE_UNION) &&
                 (!*type_class_name(element) || (outline->with_layout && element == type));
  if (is_open && depth < DEEPEST && add_defining(outline, type, name, place, "", depth)) return;
  g_autofree char *text = type_spell_declaration(type, name, NULL);
  add_line(outline, place, depth,
           member->bit_size ? g_strdup_printf("%s : %d;", text, (int)member->bit_size)
                            : g_strconcat(text, ";", NULL));
}

static void add_definition(Outline *outline, Type *class, OutlineLine place, const char *prefix,
                           const char *suffix, unsigned depth) {
  g_autoptr(GString) head = g_string_prepend(head_of(class), prefix);
  if (class->kind == TYPE_ENUM) {
    append_enumerators(head, class);
    add_line(outline, place, depth, g_strconcat(head->str, "}", suffix, NULL));
    return;
  }
  add_line(outline, place, depth, g_strdup(head->str));
  size_t count = 0;
  const Member *members = type_members(class, &count);
  uint64_t end = 0;
  bool is_all_placed = type_size(class) != SIZE_UNKNOWN;
  for (size_t i = 0; i < count && outline->lines->len < OUTLINE_MOST_LINES; i++) {
    const Member *member = &members[i];
    if ((member->is_base || member->is_artificial) && !outline->with_layout) continue;
    if (is_all_placed) add_gap(outline, depth + 1, end, member->bit_offset, "hole");
    add_member(outline, member, depth ? place.bit_offset : 0, depth + 1);
    /* The size of a base counts its virtual bases, which lie elsewhere. */
    is_all_placed &= !member->is_virtual && type_size(member->type) != SIZE_UNKNOWN &&
                     !(member->is_base && type_is_dynamic(member->type));
    end = MAX(end, member->bit_offset +
                       (member->bit_size ? member->bit_size : 8 * type_size(member->type)));
  }
  if (is_all_placed && count) add_gap(outline, depth + 1, end, 8 * type_size(class), "padding");
  if (!outline->with_layout) add_declarations(outline, class, depth + 1);
  if (type_is_declaration(class))
    add_line(outline, unplaced, depth + 1, g_strdup("<no debug info>"));
  add_line(outline, unplaced, depth, g_strconcat("}", suffix, NULL));
}

GArray *type_outline(Type *type, const char *prefix, bool with_layout) {
  Outline outline = {g_array_new(FALSE, FALSE, sizeof(OutlineLine)), with_layout};
  g_array_set_clear_func(outline.lines, line_clear);
  if (add_defining(&outline, type, "", unplaced, prefix, 0)) return outline.lines;
  g_autofree char *text = type_spell_declaration(type, "", &(Type *){NULL});
  add_line(&outline, unplaced, 0, g_strconcat(prefix, text, NULL));
  return outline.lines;
}
