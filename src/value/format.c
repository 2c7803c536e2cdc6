/* Structs, containers and pointers to objects. */
#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"
#include "formatter.h"

/* Wrappers and bases nest without counting as depth, and damaged DWARF can nest them for ever. */
enum { MAX_NESTING = 256 };

static Absence format_value(Formatter *formatter, Value value, unsigned depth);

static void append_absence(Formatter *formatter, Absence absence) {
  absence_append(formatter->out, absence);
  formatter->is_incomplete = true;
}

/* A search that was kept short does not prove that a type has no debug info. */
static Absence format_or_elide(Formatter *formatter, Value value, unsigned depth) {
  size_t start = formatter->out->len;
  Absence absence = format_value(formatter, value, depth);
  if (absence != ABSENT_NO_DEBUG_INFO || value.absence || !value.type ||
      !debug_info_searches_nearby(formatter->inspector->info))
    return absence;
  g_string_append(g_string_truncate(formatter->out, start), "{...}");
  formatter->is_incomplete = true;
  return PRESENT;
}

static void format_part(Formatter *formatter, Value value, unsigned depth) {
  size_t start = formatter->out->len;
  Absence absence = format_or_elide(formatter, value, depth);
  if (!absence) return;
  g_string_truncate(formatter->out, start);
  append_absence(formatter, absence);
}

/* Starts the next part of an aggregate that began at `start`; false if there is no room for it. */
static bool begin_part(Formatter *formatter, size_t start, bool has_room) {
  if (formatter->out->len > start) g_string_append(formatter->out, ", ");
  if (has_room && formatter->parts_left) {
    formatter->parts_left--;
    return true;
  }
  g_string_append(formatter->out, "...");
  formatter->is_incomplete = true;
  return false;
}

static bool is_positional(const Member *member) {
  return member->name && g_str_has_prefix(member->name, "__") && g_ascii_isdigit(member->name[2]);
}

static const Global *statics_to_show(const Formatter *formatter, Type *class, size_t *count) {
  *count = 0;
  return formatter->options->shows_statics && !formatter->is_in_static
             ? type_static_members(class, count)
             : NULL;
}

static void format_statics(Formatter *formatter, Type *class, size_t start, unsigned depth) {
  size_t count = 0;
  const Global *statics = statics_to_show(formatter, class, &count);
  for (size_t i = 0; i < count; i++) {
    const Global *global = &statics[i];
    if (!begin_part(formatter, start, depth < formatter->options->limits.depth)) break;
    g_string_append_printf(formatter->out, "static %s = ", variable_name(global->variable));
    /* These depend on the thread or the file that asks. */
    if (global->is_ambiguous ||
        (global->has_symbol && global->symbol.kind == SYMBOL_THREAD_LOCAL)) {
      g_string_append(formatter->out, "...");
      continue;
    }
    /* The object is whole without them, and compilers drop those that nothing uses. */
    bool was_incomplete = formatter->is_incomplete;
    formatter->is_in_static = true;
    format_part(formatter, value_of_global(formatter->inspector, (Position){0}, global), depth + 1);
    formatter->is_in_static = false;
    formatter->is_incomplete = was_incomplete;
  }
}

static bool has_data(const Formatter *formatter, Type *type, unsigned nesting) {
  size_t count = 0;
  statics_to_show(formatter, type, &count);
  if (count) return true;
  const Member *members = type_members(type, &count);
  for (size_t i = 0; i < count && nesting < 16; i++)
    if (members[i].is_base ? has_data(formatter, members[i].type, nesting + 1)
                           : !members[i].is_artificial)
      return true;
  return false;
}

static Absence format_members(Formatter *formatter, Value object, unsigned depth) {
  GString *out = formatter->out;
  if (!type_definition(object.type)) return ABSENT_NO_DEBUG_INFO;
  size_t count = 0;
  const Member *members = type_members(object.type, &count);
  bool is_tuple = count && is_positional(members);
  g_string_append_c(out, is_tuple ? '(' : '{');
  size_t start = out->len;
  bool is_cut = false;
  for (const Member *member = members; member != members + count; member++) {
    if (member->is_base ? type_definition(member->type) && !has_data(formatter, member->type, 0)
                        : member->is_artificial && member->name && strstr(member->name, "vptr"))
      continue;
    is_cut = !begin_part(formatter, start, depth < formatter->options->limits.depth);
    if (is_cut) break;
    Value part = value_of_member(formatter->inspector, object, member);
    if (member->is_base) {
      g_autofree char *name = name_without_arguments(type_class_name(member->type));
      g_string_append_printf(out, "<%s> = ", name_last_component(name));
      formatter->is_base = true;
    } else if (member->name && !is_tuple) {
      g_string_append(g_string_append(out, member->name), " = ");
    }
    format_part(formatter, part, depth + (member->name != NULL));
  }
  if (!is_cut) format_statics(formatter, object.type, start, depth);
  g_string_append_c(out, is_tuple ? ')' : '}');
  return PRESENT;
}

/* Bytes are private, and so are wider numbers that spell text one character each. */
static bool hide_elements(Formatter *formatter, Value value, Container *container) {
  enum { SAMPLED = 64 };
  Type *element = container->element;
  TypeKind kind = element ? type_kind(element) : TYPE_VOID;
  if (!formatter->options->hides_text || container->count == 0 ||
      (kind != TYPE_INTEGER && kind != TYPE_CHARACTER &&
       !(element && type_is_called(element, "byte"))))
    return false;
  bool is_text = type_size(element) == 1 || type_is_character(element);
  g_auto(Container) sample;
  container_open(&sample, formatter->inspector, value);
  CodeRun run = {0};
  uint64_t number = 0;
  for (Value item; !is_text && sample.index < SAMPLED && container_next(&sample, &item, NULL);)
    is_text =
        codes_read_as_text(&run, value_integer(formatter->inspector, item, &number) ? 0 : number);
  bool is_constant = container->is_contiguous && container->inner.form == VALUE_IN_MEMORY &&
                     process_is_constant(formatter->inspector->process, container->inner.address);
  if (!is_text || is_constant || !formatter->options->hides_text) return false;
  if (container->count == SIZE_UNKNOWN)
    g_string_append(formatter->out, "<bytes hidden>");
  else
    g_string_append_printf(formatter->out, "<%" G_GUINT64_FORMAT " bytes hidden>",
                           container->count * type_size(element));
  return true;
}

static Absence format_elements(Formatter *formatter, Value value, Container *container,
                               unsigned depth) {
  const FormatLimits *limits = &formatter->options->limits;
  GString *out = formatter->out;
  if (container->absence) return container->absence;
  if (container->at && container->count == SIZE_UNKNOWN) {
    g_string_append(out, "{... of unknown length}");
    return PRESENT;
  }
  if (hide_elements(formatter, value, container)) return PRESENT;
  g_string_append_c(out, container->kind == CONTAINER_TUPLE ? '(' : '{');
  size_t start = out->len;
  bool is_cut = false;
  for (Value element, mapped; !is_cut && container_next(container, &element, &mapped);) {
    is_cut = !begin_part(formatter, start,
                         depth < limits->depth && container->index <= limits->elements);
    if (is_cut) {
      if (container->count != SIZE_UNKNOWN)
        g_string_append_printf(out, " %" G_GUINT64_FORMAT " %s",
                               container->count - container->index + 1,
                               container->index > 1 ? "more" : "in all");
    } else if (container->kind == CONTAINER_MAP) {
      g_string_append_c(out, '[');
      format_part(formatter, element, depth + 1);
      g_string_append(out, "] = ");
      format_part(formatter, mapped, depth + 1);
    } else {
      format_part(formatter, element, depth + 1);
    }
  }
  if (container->absence) {
    if (out->len == start) return container->absence;
    g_string_append(out, ", ");
    append_absence(formatter, container->absence);
  }
  g_string_append_c(out, container->kind == CONTAINER_TUPLE ? ')' : '}');
  return PRESENT;
}

static Absence format_wrapper(Formatter *formatter, const Container *container, unsigned depth) {
  GString *out = formatter->out;
  if (container->absence == ABSENT_EMPTY) {
    g_string_append(out, container->kind == CONTAINER_POINTER ? "expired" : "empty");
    return PRESENT;
  }
  if (container->variant_name) {
    size_t count = 0;
    const Member *fields = type_members(container->inner.type, &count);
    g_string_append(out, container->variant_name);
    if (!count) return PRESENT;
    if (!is_positional(fields)) g_string_append_c(out, ' ');
  }
  Absence absence = format_value(formatter, container->inner, depth);
  Value owned = container->kind == CONTAINER_POINTER && !absence
                    ? value_pointee(formatter->inspector, container->inner, 0)
                    : (Value){0};
  /* One step only: owners may form a cycle. */
  if (owned.address && !formatter->is_following && depth + 1 < formatter->options->limits.depth &&
      type_kind(owned.type) != TYPE_VOID && !type_is_character(owned.type)) {
    g_string_append(out, " -> ");
    formatter->is_following = true;
    format_part(formatter, owned, depth + 1);
    formatter->is_following = false;
  }
  return absence;
}

static Absence format_container(Formatter *formatter, Value value, Container *container,
                                unsigned depth) {
  if (container->is_nil) {
    g_string_append(formatter->out, "nil");
    return PRESENT;
  }
  if (container->label) g_string_append_c(g_string_append(formatter->out, container->label), ' ');
  switch (container->kind) {
    case CONTAINER_STRING: return format_text(formatter, value);
    case CONTAINER_WRAPPER:
    case CONTAINER_POINTER: return format_wrapper(formatter, container, depth);
    default: return format_elements(formatter, value, container, depth);
  }
}

static Absence format_aggregate(Formatter *formatter, Value value, unsigned depth, bool is_base) {
  Inspector *inspector = formatter->inspector;
  Absence absence =
      value.form == VALUE_IN_MEMORY && (type_is_declaration(value.type) || type_size(value.type))
          ? value_probe(inspector, value)
          : PRESENT;
  if (absence) return absence;
  bool is_as_declared = is_base || formatter->options->keeps_static_type;
  Value whole = is_as_declared ? value : value_most_derived(inspector, value);
  const FormatOptions *options = formatter->options;
  if (!is_base && !options->letter && !options->is_raw &&
      inspector_summarize(inspector, whole, options, formatter->out))
    return PRESENT;
  if (options->is_raw && type_kind(whole.type) != TYPE_ARRAY)
    return format_members(formatter, whole, depth);
  g_auto(Container) container;
  container_open(&container, inspector, whole);
  if (container.kind) return format_container(formatter, whole, &container, depth);
  if (!is_as_declared && type_is_dynamic(whole.type))
    g_string_append_printf(formatter->out, "%s ", value_class_name(inspector, whole));
  return format_members(formatter, whole, depth);
}

/* Plain and wide characters are text; unsigned ones are as often bytes. */
static bool holds_text(Type *type) {
  Type *element = type_target(type);
  return type_is_character(element) && (type_size(element) > 1 || type_is_called(element, "char") ||
                                        type_is_called(element, "char8_t"));
}

static Absence format_pointer(Formatter *formatter, Value pointer, unsigned depth) {
  Inspector *inspector = formatter->inspector;
  if (holds_text(pointer.type) && !format_text(formatter, pointer)) return PRESENT;
  if (formatter->options->is_raw) return format_scalar(formatter, pointer);
  if (formatter->options->names_addresses && value_points_to_text(inspector, pointer) &&
      !format_scalar(formatter, pointer)) {
    g_string_append_c(formatter->out, ' ');
    return format_text(formatter, pointer);
  }
  if (inspector_summarize(inspector, pointer, formatter->options, formatter->out)) return PRESENT;
  g_auto(Container) container;
  container_open(&container, inspector, pointer);
  if (container.kind && pointer.form != VALUE_POINTS_TO)
    return format_container(formatter, pointer, &container, depth);
  Value target = value_pointee(inspector, pointer, 0);
  if (pointer.form == VALUE_POINTS_TO) {
    g_string_append_c(formatter->out, '&');
    return format_value(formatter, target, depth + 1);
  }
  /* Only `print` pays for the definition of what each pointer points to. */
  Value whole =
      depth == 0 && !formatter->options->is_for_report && !formatter->options->keeps_static_type
          ? value_most_derived(inspector, target)
          : target;
  if (whole.type == target.type) return format_scalar(formatter, pointer);
  g_string_append_printf(formatter->out, "(%s *) ", type_class_name(whole.type));
  return format_scalar(formatter, value_from_integer(inspector, pointer.type, whole.address));
}

static Absence format_reference(Formatter *formatter, Value reference, unsigned depth) {
  Inspector *inspector = formatter->inspector;
  Value target = value_referent(inspector, reference);
  size_t start = formatter->out->len;
  Absence absence = depth == 0 || type_kind(target.type) != TYPE_STRUCT || !formatter->is_following
                        ? PRESENT
                        : ABSENT_OVER_BUDGET;
  if (!absence) {
    bool was_following = formatter->is_following;
    formatter->is_following |= depth > 0;
    absence = format_value(formatter, target, depth);
    formatter->is_following = was_following;
  }
  if (!absence || target.absence || target.form != VALUE_IN_MEMORY) return absence;
  g_string_append_c(g_string_truncate(formatter->out, start), '@');
  return format_scalar(formatter, value_part(reference, 0, type_pointer_to(target.type)));
}

/* Nothing says where an open array ends, so it stands for its address, as in C. */
static Absence format_array(Formatter *formatter, Value array, unsigned depth) {
  bool has_letter = formatter->options->letter;
  if (holds_text(array.type) && !has_letter) return format_text(formatter, array);
  if (array.form != VALUE_IN_MEMORY || !type_is_open_array(array.type))
    return format_aggregate(formatter, array, depth, false);
  Value start = value_from_integer(formatter->inspector, type_pointer_to(type_target(array.type)),
                                   array.address);
  return has_letter ? format_by_letter(formatter, start) : format_scalar(formatter, start);
}

static Absence format_typed(Formatter *formatter, Value value, unsigned depth, bool is_base) {
  bool has_letter = formatter->options->letter;
  switch (type_kind(value.type)) {
    case TYPE_REFERENCE: return format_reference(formatter, value, depth);
    case TYPE_POINTER:
      return has_letter ? format_by_letter(formatter, value)
                        : format_pointer(formatter, value, depth);
    case TYPE_ARRAY: return format_array(formatter, value, depth);
    case TYPE_STRUCT:
    case TYPE_UNION: return format_aggregate(formatter, value, depth, is_base);
    default:
      return has_letter ? format_by_letter(formatter, value) : format_scalar(formatter, value);
  }
}

static Absence format_value(Formatter *formatter, Value value, unsigned depth) {
  bool is_base = formatter->is_base;
  formatter->is_base = false;
  if (formatter->options->letter && value_is_object(value)) {
    value = value_as_number(formatter->inspector, value);
    if (value_is_object(value)) return ABSENT_UNSUPPORTED;
  }
  if (value.absence) return value.absence;
  if (value.form == VALUE_TEXT) {
    text_append_escaped(formatter->out, value.text, value.size, 0);
    formatter->is_incomplete |= value.gap != PRESENT;
    return PRESENT;
  }
  if (formatter->nesting == MAX_NESTING) return ABSENT_OVER_BUDGET;
  formatter->nesting++;
  Absence absence = ABSENT_NO_DEBUG_INFO;
  if (value.type) {
    absence = format_typed(formatter, value, depth, is_base);
  } else if (value.form == VALUE_OBJECT) {
    FormatOptions options = *formatter->options;
    options.limits.depth -= MIN(depth, options.limits.depth);
    FormatResult result = value.model->format(value, &options, formatter->out);
    formatter->is_incomplete |= result.is_incomplete;
    absence = result.absence;
  } else if (value.form == VALUE_LIST) {
    g_auto(Container) list;
    container_open(&list, formatter->inspector, value);
    absence = format_elements(formatter, value, &list, depth);
  }
  formatter->nesting--;
  return absence;
}

FormatResult value_format(Inspector *inspector, Value value, const FormatOptions *options,
                          GString *out) {
  Formatter formatter = {inspector, options, out, .parts_left = options->limits.parts};
  size_t start = out->len;
  uint64_t gaps = inspector_gap_count(inspector);
  Absence absence = format_or_elide(&formatter, value, 0);
  formatter.is_incomplete |= inspector_gap_count(inspector) != gaps;
  if (absence) g_string_truncate(out, start);
  return (FormatResult){absence, formatter.is_incomplete || absence};
}
