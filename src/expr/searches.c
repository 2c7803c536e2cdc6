/* The built-in functions that find things where there is no DWARF: in symbols, frames and code. */
#include "call.h"
#include "coreinspect/code/arguments.h"
#include "coreinspect/debuginfo/demangle.h"
#include "coreinspect/value/dynamic.h"
#include "coreinspect/value/tls.h"

enum { LARGEST_SCANNED = 256 << 10 };

static Value pointer_to(const Call *call, uint64_t address) {
  return value_from_integer(call->inspector, type_pointer_to(builtin_type(call->inspector, "void")),
                            address);
}

/* Each address is listed once, in the order in which it is met. */
static Value list_addresses(const Call *call, const GArray *addresses) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  g_autoptr(GHashTable) seen = g_hash_table_new(NULL, NULL);
  FOR_EACH_ELEMENT (const uint64_t, address, addresses) {
    if (!process_is_mapped(inspector_process(call->inspector), *address) ||
        !g_hash_table_add(seen, (void *)*address))
      continue;
    Value item = pointer_to(call, *address);
    g_array_append_val(items, item);
  }
  return list_result(call, items, PRESENT);
}

static Value needs_frame(const Call *call) {
  return value_invalid(call->inspector, "%s() needs a native frame", call->expr->text);
}

static Value call_symbol(const Call *call) {
  const Evaluation *evaluation = call->evaluation;
  g_autoptr(GString) pattern = g_string_new(NULL);
  Value failure;
  if (!as_text(call, call->first, pattern, &failure)) return failure;
  const GPtrArray *modules = evaluation->layouts ? evaluation->layouts->modules(evaluation)
                                                 : inspector_process(call->inspector)->modules;
  Global global;
  if (!inspector_find_variable(call->inspector, modules, pattern->str, &global))
    return value_invalid(call->inspector, "no variable matches %s", pattern->str);
  if (global.is_ambiguous)
    return value_invalid(call->inspector, "several variables match %s", pattern->str);
  return is_operator(call->expr, "symbol_size")
             ? value_from_size(call->inspector, global.symbol.size)
             : value_of_global(call->inspector, evaluation->position, &global);
}

static Value call_at(const Call *call) {
  const LayoutHooks *layouts = call->evaluation->layouts;
  g_autoptr(GString) name = g_string_new(NULL);
  Value place = argument(call, 1);
  uint64_t address = place.address;
  Value failure;
  if (!as_text(call, call->first, name, &failure)) return failure;
  if (!layouts)
    return value_invalid(call->inspector, "at() needs a profile, which has the layouts");
  if (place.absence)
    return place.absence == ABSENT_INVALID ? place : value_absent(NULL, place.absence);
  /* A symbol without a type is the place itself. */
  if ((place.type || place.form != VALUE_IN_MEMORY) && !as_number(call, place, &address, &failure))
    return failure;
  return layouts->lay_on(call->evaluation, name->str, address);
}

static Value call_crash(const Call *call) {
  const LayoutHooks *layouts = call->evaluation->layouts;
  g_autoptr(GString) name = g_string_new(NULL);
  Value failure;
  if (!as_text(call, call->first, name, &failure)) return failure;
  return layouts ? layouts->crash_fact(call->evaluation, name->str)
                 : value_invalid(call->inspector, "crash() needs a profile");
}

/* From the innermost frame up to and including the one that asks. */
static Value call_on_stack(const Call *call) {
  const Position *position = &call->evaluation->position;
  const Process *process = inspector_process(call->inspector);
  g_autoptr(GString) class = g_string_new(NULL);
  Value failure;
  if (!as_text(call, call->first, class, &failure)) return failure;
  if (!position->stack) return needs_frame(call);
  tls_count_lookup(call->inspector);
  const Frame *last = position->frame ? position->frame : stack_last_sure_frame(position->stack);
  g_autoptr(GArray) objects = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  uint64_t left = LARGEST_SCANNED;
  for (const Frame *frame = stack_frame(position->stack, 0); frame <= last; frame++) {
    for (uint64_t at = frame->sp & -process->word_size; at < frame->cfa && left;
         at += process->word_size, left -= process->word_size) {
      DynamicClass found;
      uint64_t word = process_word_or_zero(process, at);
      if (process_module_at(process, word) && !process_is_executable(process, word) &&
          !dynamic_class_at(call->inspector, at, &found) && found.address == at &&
          type_info_derives_from(call->inspector, found.type_info, class->str))
        g_array_append_val(objects, at);
    }
  }
  Value list = list_addresses(call, objects);
  if (!left) list.gap = ABSENT_OVER_BUDGET;
  return list;
}

static Value call_argument(const Call *call) {
  const Position *position = &call->evaluation->position;
  uint64_t index = 0;
  uint64_t value = 0;
  Value failure;
  if (!as_number(call, call->first, &index, &failure)) return failure;
  if (call->evaluation->runtime_frame.model) {
    g_autofree char *place = g_strdup_printf("%" G_GUINT64_FORMAT, index);
    Value found;
    return evaluation_find_in_runtime(call->evaluation, place, &found)
               ? found
               : value_absent(NULL, ABSENT_EMPTY);
  }
  if (!position->frame) return needs_frame(call);
  return frame_find_argument(inspector_code(call->inspector), position->stack, position->frame,
                             index, &value)
             ? pointer_to(call, value)
             : value_absent(NULL, ABSENT_NOT_SAVED);
}

static Value call_addresses(const Call *call) {
  const Position *position = &call->evaluation->position;
  g_autoptr(GString) where = g_string_new(NULL);
  g_autoptr(GArray) addresses = g_array_new(FALSE, FALSE, sizeof(uint64_t));
  Value failure;
  if (!as_text(call, call->first, where, &failure)) return failure;
  if (!position->frame) return needs_frame(call);
  if (strcmp(where->str, "code") == 0) {
    routine_list_addresses(routine_of(inspector_code(call->inspector), position->frame->site),
                           addresses);
  } else if (strcmp(where->str, "registers") == 0) {
    Registers registers;
    frame_registers(position->stack, position->frame, &registers);
    for (unsigned i = 0; i < ARCH_MAX_REGISTERS; i++)
      if (registers_has(&registers, i)) g_array_append_val(addresses, registers.value[i]);
  } else {
    return value_invalid(call->inspector, "addresses are in \"code\" or in \"registers\"");
  }
  return list_addresses(call, addresses);
}

static Value evaluate_in(const Call *call, uint32_t number) {
  Evaluation other = *call->evaluation;
  evaluation_move(&other, position_at(other.position.stack, number), (RuntimeFrame){0});
  return expr_evaluate(operand(call->expr, 1), &other);
}

static GRegex *take_pattern(const Call *call, Value text, Value *failure) {
  g_autoptr(GString) pattern = g_string_new(NULL);
  g_autoptr(GError) error = NULL;
  if (!as_text(call, text, pattern, failure)) return NULL;
  GRegex *regex = inspector_pattern(call->inspector, pattern->str, &error);
  if (!regex) *failure = value_invalid(call->inspector, "%s", error->message);
  return regex;
}

static bool function_matches(const GRegex *regex, Position position) {
  return position.source->function && g_regex_match(regex, position.source->function, 0, NULL);
}

/* The nearest frame further in or out; without a frame, the innermost of the thread. */
static Value call_nearest(const Call *call) {
  Position position = call->evaluation->position;
  Value failure;
  const GRegex *regex = take_pattern(call, call->first, &failure);
  const GRegex *stop = call->expr->operands->len > 2 && regex
                           ? take_pattern(call, argument(call, 2), &failure)
                           : regex;
  if (!stop) return failure;
  bool goes_in = is_operator(call->expr, "inner");
  if (!position.stack || (goes_in && !position.frame)) return needs_frame(call);
  tls_count_lookup(call->inspector);
  int64_t step = goes_in ? -1 : 1;
  /* A runtime's frame stands for all of the native frame that runs it. */
  if (call->evaluation->runtime_frame.model && position.frame)
    position.source = goes_in ? position.frame->site->frames : site_outermost(position.frame->site);
  for (int64_t number = position.frame ? position_number(position) + step : 0;
       number >= 0 && number < stack_depth(position.stack) && number < LONGEST_LIST;
       number += step) {
    Position other = position_at(position.stack, number);
    if (other.frame->found_by == FOUND_BY_SCAN) break;
    if (function_matches(regex, other)) return evaluate_in(call, number);
    if (stop != regex && function_matches(stop, other)) break;
  }
  return value_absent(NULL, ABSENT_EMPTY);
}

static Value call_match(const Call *call) {
  g_autoptr(GString) text = g_string_new(NULL);
  g_autoptr(GMatchInfo) match = NULL;
  Value failure;
  const GRegex *regex = as_text(call, call->first, text, &failure)
                            ? take_pattern(call, argument(call, 1), &failure)
                            : NULL;
  if (!regex) return failure;
  if (!g_regex_match(regex, text->str, 0, &match)) return value_absent(NULL, ABSENT_EMPTY);
  g_autofree char *found = g_match_info_fetch(match, g_match_info_get_match_count(match) - 1);
  return value_from_string(call->inspector, found);
}

/* The types in the mangled name of the frame's function. */
static Value call_parameters(const Call *call) {
  const Frame *frame = call->evaluation->position.frame;
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Symbol symbol;
  if (!frame) return needs_frame(call);
  g_auto(GStrv) types =
      frame->site->module &&
              module_symbol_at(frame->site->module, frame->site->address, SYMBOL_CODE, &symbol)
          ? symbol_parameter_types(symbol.name)
          : NULL;
  for (char **type = types; type && *type; type++) {
    Value item = value_from_string(call->inspector, *type);
    g_array_append_val(items, item);
  }
  return list_result(call, items, types ? PRESENT : ABSENT_NO_DEBUG_INFO);
}

/* Several candidates that disagree prove nothing. */
static Value call_only(const Call *call) {
  g_autoptr(GArray) items = g_array_new(FALSE, FALSE, sizeof(Value));
  Absence gap = PRESENT;
  Value failure;
  if (!as_items(call, call->first, items, &gap, &failure) || gap) return failure;
  const Value *found = NULL;
  FOR_EACH_ELEMENT (const Value, item, items) {
    if (item->absence) continue;
    if (found &&
        (item->form == VALUE_IN_MEMORY && found->form == VALUE_IN_MEMORY
             ? item->address != found->address
             : !value_is_true(call->inspector, apply_binary(call->inspector, "==", *found, *item))))
      return value_absent(NULL, ABSENT_NOT_RECOGNISED);
    found = item;
  }
  return found ? *found : value_absent(NULL, ABSENT_EMPTY);
}

const Builtin search_builtins[] = {
    {"addresses", "addresses(\"code\") or addresses(\"registers\")", 1, 1, call_addresses},
    {"argument", "argument(INDEX)", 1, 1, call_argument},
    {"at", "at(LAYOUT, ADDRESS)", 2, 2, call_at},
    {"crash", "crash(FACT)", 1, 1, call_crash},
    {"inner", "inner(PATTERN, VALUE) or inner(PATTERN, VALUE, STOP)", 2, 3, call_nearest},
    {"match", "match(TEXT, PATTERN)", 2, 2, call_match},
    {"on_stack", "on_stack(CLASS)", 1, 1, call_on_stack},
    {"only", "only(LIST)", 1, 1, call_only},
    {"outer", "outer(PATTERN, VALUE) or outer(PATTERN, VALUE, STOP)", 2, 3, call_nearest},
    {"parameters", "parameters()", 0, 0, call_parameters},
    {"symbol", "symbol(PATTERN)", 1, 1, call_symbol},
    {"symbol_size", "symbol_size(PATTERN)", 1, 1, call_symbol},
    {0},
};
