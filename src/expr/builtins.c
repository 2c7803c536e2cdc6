/* The built-in functions. Each is bounded: there is no other way to loop. */
#include "call.h"
#include "coreinspect/base/text.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/value/container.h"
#include "coreinspect/value/dynamic.h"

static Value call_size(const Call *call) {
  if (!call->first.type && !call->first.absence && call->first.gap)
    return value_absent(NULL, call->first.gap);
  g_auto(Container) container;
  container_open(&container, call->inspector, call->first);
  if (container.kind == CONTAINER_POINTER || container.kind == CONTAINER_WRAPPER ||
      (!container.kind && has_kind(call->first, TYPE_POINTER)))
    container_open(&container, call->inspector, value_dereference(call->inspector, call->first));
  if (container.kind == CONTAINER_NONE)
    return call->first.form == VALUE_TEXT
               ? value_from_size(call->inspector, call->first.size)
               : value_unusable(call->inspector, call->first, ABSENT_INVALID, "a container");
  if (container.count == SIZE_UNKNOWN && !container.at) container_skip_to(&container, UINT64_MAX);
  if (container.absence || container.count == SIZE_UNKNOWN)
    return value_absent(NULL, container.absence ? container.absence : ABSENT_NO_DEBUG_INFO);
  return value_from_size(call->inspector, container.count);
}

static Value call_typename(const Call *call) {
  Value object = value_referent(call->inspector, call->first);
  /* The static type of an object that cannot be read would pass for its dynamic one. */
  Absence absence = (object.type ? type_is_dynamic(object.type) : !value_is_object(object))
                        ? value_probe(call->inspector, object)
                        : PRESENT;
  const char *name = absence ? NULL : value_class_name(call->inspector, object);
  return name ? value_from_string(call->inspector, name)
              : value_unusable(call->inspector, object, absence ? absence : ABSENT_NO_DEBUG_INFO,
                               "typed");
}

static Value call_array(const Call *call) {
  uint64_t count = 0;
  Value failure;
  if (!as_number(call, argument(call, 1), &count, &failure)) return failure;
  Value first = value_dereference(call->inspector, call->first);
  if (first.absence || !first.type) return first;
  if (count == 0) return value_from_list(call->inspector, NULL, 0);
  return count > UINT32_MAX ? value_absent(NULL, ABSENT_CORRUPT)
                            : value_part(first, 0, type_array_of(first.type, count));
}

/* For a container that keeps untyped pointers: only its template argument says what it holds. */
static Value call_elements(const Call *call) {
  Value object = value_referent(call->inspector, call->first);
  uint64_t begin = 0;
  uint64_t end = 0;
  Value failure;
  if (!as_number(call, argument(call, 1), &begin, &failure) ||
      !as_number(call, argument(call, 2), &end, &failure))
    return failure;
  Type *element = object.type ? type_template_type(object.type, 0) : NULL;
  uint64_t size = element ? type_size(element) : SIZE_UNKNOWN;
  if (size == SIZE_UNKNOWN) return value_absent(NULL, ABSENT_NO_DEBUG_INFO);
  if (!size || begin > end || (end - begin) % size) return value_absent(NULL, ABSENT_CORRUPT);
  return begin == end ? value_from_list(call->inspector, NULL, 0)
                      : value_at(type_array_of(element, (end - begin) / size), begin);
}

static Value call_chain(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  for (Value node = call->first;; node = argument_with(call, "node", node, items->len - 1)) {
    bool is_more = true;
    Absence absence = value_truth(call->inspector, node, &is_more);
    if (node.absence == ABSENT_INVALID || (absence && absence != ABSENT_INVALID && !items->len))
      return value_unusable(call->inspector, node, absence, "a link");
    if (absence == ABSENT_NULL_POINTER || (!absence && !is_more))
      return list_result(call, items, PRESENT);
    Value target = absence == ABSENT_INVALID || value_is_object(node)
                       ? node
                       : value_dereference(call->inspector, node);
    if (absence == ABSENT_INVALID) absence = PRESENT;
    if (!absence && target.address && !g_hash_table_add(seen, (void *)target.address))
      absence = ABSENT_CORRUPT;
    if (!absence && items->len == LONGEST_LIST) absence = ABSENT_OVER_BUDGET;
    if (absence) return list_result(call, items, absence);
    g_array_append_val(items, node);
  }
}

static Value call_each(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence gap = PRESENT;
  Value failure;
  if (!as_items(call, call->first, items, &gap, &failure)) return failure;
  bool is_filter = is_operator(call->expr, "filter");
  guint kept = 0;
  for (guint i = 0; i < items->len; i++) {
    Value item = g_array_index(items, Value, i);
    Value result = item.absence ? item : argument_with(call, "it", item, i);
    if (result.absence == ABSENT_INVALID) return result;
    bool is_kept = true;
    Absence doubt = is_filter ? value_truth(call->inspector, result, &is_kept) : PRESENT;
    if (doubt == ABSENT_INVALID)
      return value_unusable(call->inspector, result, doubt, "true or false");
    /* Leaving out what cannot be judged would pass for "no". */
    if (doubt && doubt != ABSENT_NULL_POINTER)
      return list_result(call, g_array_set_size(items, kept), doubt);
    if (is_kept) g_array_index(items, Value, kept++) = is_filter ? item : result;
  }
  return list_result(call, g_array_set_size(items, kept), gap);
}

/* Walks without collecting, so that it serves containers too long for a list. */
static Value call_end(const Call *call) {
  g_auto(Container) container;
  container_open(&container, call->inspector, call->first);
  if (call->first.absence || container.absence || (!container.at && !container.next_node))
    return value_unusable(call->inspector, call->first,
                          container.absence ? container.absence : ABSENT_INVALID, "a container");
  bool is_last = is_operator(call->expr, "last");
  if (is_last && container.at && container.count == SIZE_UNKNOWN)
    return value_absent(NULL, ABSENT_NO_DEBUG_INFO);
  if (is_last && container.at && container.count)
    container_skip_to(&container, container.count - 1);
  Value entry[2] = {value_absent(NULL, ABSENT_EMPTY)};
  while (container_next(&container, &entry[0], &entry[1]) && is_last) continue;
  if (container.absence) return value_absent(NULL, container.absence);
  return container.kind == CONTAINER_MAP && container.index
             ? value_from_list(call->inspector, entry, 2)
             : entry[0];
}

static Value call_total(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence gap = PRESENT;
  Value total;
  if (!as_items(call, call->first, items, &gap, &total) || gap) return total;
  bool is_sum = is_operator(call->expr, "sum");
  total = value_from_integer(call->inspector, builtin_type(call->inspector, "int"), !is_sum);
  FOR_EACH_ELEMENT (const Value, item, items)
    total = apply_binary(call->inspector, is_sum ? "+" : "*", total, *item);
  return total;
}

static Value call_reverse(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence gap = PRESENT;
  Value failure;
  if (!as_items(call, call->first, items, &gap, &failure) || gap) return failure;
  Value *values = (Value *)(void *)items->data;
  for (guint i = 0; i < items->len / 2; i++) {
    Value saved = values[i];
    values[i] = values[items->len - 1 - i];
    values[items->len - 1 - i] = saved;
  }
  return list_result(call, items, PRESENT);
}

static Value call_join(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  g_autoptr(GString) separator = g_string_new(NULL);
  g_autoptr(GString) text = g_string_new(NULL);
  Absence end = PRESENT;
  Absence gap = PRESENT;
  Value failure;
  if (!as_items(call, call->first, items, &end, &failure) ||
      !as_text(call, argument(call, 1), separator, &failure))
    return failure;
  guint i = 0;
  for (; i < items->len && text->len < LONGEST_TEXT; i++) {
    if (i) g_string_append(text, separator->str);
    Absence absence =
        template_append_value(call->evaluation, g_array_index(items, Value, i), text, &gap);
    absence_append(text, absence);
    if (absence) gap = absence;
  }
  if (i < items->len) end = ABSENT_OVER_BUDGET;
  if (end) absence_append(g_string_append(text, separator->str), end);
  Value result = value_from_string(call->inspector, text->str);
  result.gap = end ? end : gap;
  return result;
}

static Value call_flags(const Call *call) {
  uint64_t bits = 0;
  Value failure;
  if (!as_number(call, call->first, &bits, &failure)) return failure;
  bits = low_bytes(bits, type_size(value_as_number(call->inspector, call->first).type));
  g_autoptr(GString) text = g_string_new(NULL);
  for (guint i = 1; i < call->expr->operands->len && i <= 64; i++) {
    if (!(bits & register_bit(i - 1))) continue;
    bits &= ~register_bit(i - 1);
    if (text->len) g_string_append(text, " | ");
    if (!as_text(call, argument(call, i), text, &failure)) return failure;
  }
  if (bits)
    g_string_append_printf(text, "%s0x%" G_GINT64_MODIFIER "x", text->len ? " | " : "", bits);
  return value_from_string(call->inspector, text->len ? text->str : "none");
}

static Value call_pick(const Call *call) {
  uint64_t index = 0;
  Value failure;
  if (!as_number(call, call->first, &index, &failure)) return failure;
  return index < call->expr->operands->len - 1 ? argument(call, index + 1) : call->first;
}

static Value call_hex(const Call *call) {
  Value first = value_as_number(call->inspector, call->first);
  Value pointer =
      apply_cast(call->inspector, type_pointer_to(builtin_type(call->inspector, "void")), first);
  uint64_t size = first.type ? type_size(first.type) : SIZE_UNKNOWN;
  uint64_t number = 0;
  if (size >= inspector_process(call->inspector)->word_size ||
      value_integer(call->inspector, pointer, &number))
    return pointer;
  return value_from_integer(call->inspector, pointer.type, low_bytes(number, size));
}

static Value call_replace(const Call *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GString) pattern = g_string_new(NULL);
  g_autoptr(GString) replacement = g_string_new(NULL);
  Value failure;
  if (!as_text(call, call->first, text, &failure) ||
      !as_text(call, argument(call, 1), pattern, &failure) ||
      !as_text(call, argument(call, 2), replacement, &failure))
    return failure;
  g_autoptr(GError) error = NULL;
  const GRegex *regex = inspector_pattern(call->inspector, pattern->str, &error);
  g_autofree char *result =
      regex ? g_regex_replace(regex, text->str, -1, 0, replacement->str, 0, &error) : NULL;
  return result ? value_from_string(call->inspector, result)
                : value_invalid(call->inspector, "%s", error->message);
}

static Value call_shorten(const Call *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  Value failure;
  if (!as_text(call, call->first, text, &failure)) return failure;
  return value_from_string(call->inspector, is_operator(call->expr, "basename")
                                                ? path_basename(text->str)
                                                : name_last_component(text->str));
}

static Value call_is(const Call *call) {
  g_autoptr(GString) pattern = g_string_new(NULL);
  Value failure;
  if (!as_text(call, argument(call, 1), pattern, &failure)) return failure;
  if (call->first.absence) return call->first;
  return value_from_bool(call->inspector,
                         value_is_instance(call->inspector, call->first, pattern->str));
}

static Value call_list(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  for (guint i = 0; i < call->expr->operands->len; i++) {
    Value item = i ? argument(call, i) : call->first;
    if (item.absence == ABSENT_INVALID) return item;
    g_array_append_val(items, item);
  }
  return list_result(call, items, PRESENT);
}

static Value call_concat(const Call *call) {
  g_autoptr(GArray) lists = g_array_new(FALSE, FALSE, sizeof(Value));
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence end = PRESENT;
  Absence gap = PRESENT;
  Value failure;
  if (!as_items(call, call->first, lists, &end, &failure)) return failure;
  for (guint i = 0; i < lists->len && !gap; i++)
    as_items(call, g_array_index(lists, Value, i), items, &gap, &failure);
  return gap == ABSENT_INVALID ? failure : list_result(call, items, gap ? gap : end);
}

/* Only the very call that made this frame counts: one further out has other values. */
static Value call_caller(const Call *call) {
  g_autoptr(GString) pattern = g_string_new(NULL);
  Value failure;
  if (!as_text(call, call->first, pattern, &failure)) return failure;
  Evaluation outer = *call->evaluation;
  const Position own = outer.position;
  if (!own.frame) return value_invalid(call->inspector, "caller() needs a frame");
  for (uint32_t number = position_number(own) + 1; number < stack_depth(own.stack); number++) {
    outer.position = position_at(own.stack, number);
    outer.runtime_frame = (RuntimeFrame){0};
    const char *function = outer.position.source->function;
    if (function && name_matches(pattern->str, function))
      return expr_evaluate(operand(call->expr, 1), &outer);
    if (outer.position.frame > own.frame &&
        outer.position.source == site_outermost(outer.position.frame->site))
      break;
  }
  return value_absent(NULL, own.source->scope ? ABSENT_OPTIMIZED_OUT : ABSENT_NO_DEBUG_INFO);
}

static Value call_recognise(const Call *call) {
  g_autoptr(GString) layout = g_string_new(NULL);
  Value symbol =
      call->expr->operands->len > 1 ? argument(call, 1) : value_absent(NULL, ABSENT_INVALID);
  Value failure;
  if (symbol.type || !call->evaluation->layouts) return symbol;
  return as_text(call, call->first, layout, &failure)
             ? call->evaluation->layouts->recognise(call->evaluation, layout->str, symbol)
             : failure;
}

static Value call_valid(const Call *call) {
  const LayoutHooks *layouts = call->evaluation->layouts;
  return value_from_bool(
      call->inspector,
      !call->first.absence && (!layouts || layouts->is_valid(call->evaluation, call->first)));
}

static Value call_dynamic(const Call *call) {
  return value_most_derived(call->inspector, call->first);
}

/* The members that the object's own class adds, as "name: value" texts. */
static Value call_fields(const Call *call) {
  Value object = value_most_derived(call->inspector, call->first);
  if (object.absence || !object.type)
    return value_unusable(call->inspector, object, ABSENT_INVALID, "a struct");
  /* Showing the base's members instead would pass for an answer. */
  if (!names_are_equal(value_class_name(call->inspector, object), type_class_name(object.type)))
    return value_absent(NULL, ABSENT_NO_DEBUG_INFO);
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  size_t count = 0;
  const Member *members = type_members(object.type, &count);
  for (const Member *member = members; member != members + count; member++) {
    if (!member->name || member->is_artificial) continue;
    g_autoptr(GString) text = g_string_new(member->name);
    Value field = value_of_member(call->inspector, object, member);
    FormatResult result =
        value_format(call->inspector, field, call->evaluation->format, g_string_append(text, ": "));
    field = result.absence ? value_absent(field.type, result.absence)
                           : value_from_string(call->inspector, text->str);
    field.gap = format_gap(result, text->str);
    g_array_append_val(items, field);
  }
  return list_result(call, items, PRESENT);
}

const Builtin general_builtins[] = {
    {"array", "array(POINTER, COUNT)", 2, 2, call_array},
    {"basename", "basename(PATH)", 1, 1, call_shorten},
    {"caller", "caller(FUNCTION, VALUE)", 2, 2, call_caller},
    {"concat", "concat(LISTS)", 1, 1, call_concat},
    {"list", "list(VALUE...)", 1, G_MAXUINT, call_list},
    {"chain", "chain(FIRST, NEXT), where NEXT uses $node", 2, 2, call_chain},
    {"dynamic", "dynamic(OBJECT)", 1, 1, call_dynamic},
    {"elements", "elements(OBJECT, BEGIN, END)", 3, 3, call_elements},
    {"fields", "fields(OBJECT)", 1, 1, call_fields},
    {"filter", "filter(LIST, CONDITION), where CONDITION uses $it", 2, 2, call_each},
    {"first", "first(LIST)", 1, 1, call_end},
    {"flags", "flags(NUMBER, NAME...)", 2, 65, call_flags},
    {"hex", "hex(NUMBER)", 1, 1, call_hex},
    {"is", "is(OBJECT, CLASS)", 2, 2, call_is},
    {"join", "join(LIST, SEPARATOR)", 2, 2, call_join},
    {"last", "last(LIST)", 1, 1, call_end},
    {"map", "map(LIST, VALUE), where VALUE uses $it", 2, 2, call_each},
    {"pick", "pick(INDEX, VALUE...)", 2, G_MAXUINT, call_pick},
    {"product", "product(LIST)", 1, 1, call_total},
    {"sum", "sum(LIST)", 1, 1, call_total},
    {"recognise", "recognise(LAYOUT) or recognise(LAYOUT, SYMBOL)", 1, 2, call_recognise},
    {"valid", "valid(OBJECT)", 1, 1, call_valid},
    {"replace", "replace(TEXT, PATTERN, REPLACEMENT)", 3, 3, call_replace},
    {"reverse", "reverse(LIST)", 1, 1, call_reverse},
    {"size", "size(CONTAINER)", 1, 1, call_size},
    {"typename", "typename(VALUE)", 1, 1, call_typename},
    {"unqualified", "unqualified(NAME)", 1, 1, call_shorten},
    {0},
};
