#include "coreinspect/value/machine.h"
#include "records.h"

typedef struct {
  const char *name, *type; /* a pointer has no type here */
} Field;

static const struct {
  const char *name;
  Field fields[6];
} variants[] = {
    {"_kill", {{"si_pid", "int"}, {"si_uid", "unsigned int"}}},
    {"_timer", {{"si_tid", "int"}, {"si_overrun", "int"}, {"si_sigval", "sigval"}}},
    {"_rt", {{"si_pid", "int"}, {"si_uid", "unsigned int"}, {"si_sigval", "sigval"}}},
    {"_sigchld",
     {{"si_pid", "int"},
      {"si_uid", "unsigned int"},
      {"si_status", "int"},
      {"si_utime", "long"},
      {"si_stime", "long"}}},
    {"_sigfault", {{"si_addr", NULL}, {"_addr_lsb", "short"}}},
    {"_sigpoll", {{"si_band", "long"}, {"si_fd", "int"}}},
    {"_sigsys", {{"_call_addr", NULL}, {"_syscall", "int"}, {"_arch", "unsigned int"}}},
};

static Type *build_siginfo(Inspector *inspector) {
  Type *integer = type_builtin(inspector->info, "int");
  Type *pointer = type_pointer_to(type_builtin(inspector->info, "void"));
  Record either = record_begin(inspector, TYPE_UNION, "sigval_t");
  record_add(&either, "sival_int", integer);
  record_add(&either, "sival_ptr", pointer);
  Type *sigval = record_end(&either);

  Record details = record_begin(inspector, TYPE_UNION, "");
  for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
    Record variant = record_begin(inspector, TYPE_STRUCT, "");
    for (const Field *field = variants[i].fields; field->name; field++) {
      Type *type = field->type ? type_builtin(inspector->info, field->type) : pointer;
      record_add(&variant, field->name, type ? type : sigval);
    }
    record_add(&details, variants[i].name, record_end(&variant));
  }
  Record whole = record_begin(inspector, TYPE_STRUCT, "siginfo_t");
  record_add(&whole, "si_signo", integer);
  record_add(&whole, "si_errno", integer);
  record_add(&whole, "si_code", integer);
  record_add(&whole, "_sifields", record_end(&details));
  return record_end(&whole);
}

Value value_of_siginfo(Inspector *inspector, const Thread *thread) {
  if (!inspector->siginfo) inspector->siginfo = build_siginfo(inspector);
  Type *type = inspector->siginfo;
  return thread && thread->siginfo.size >= type_size(type)
             ? value_from_bytes(inspector, type, thread->siginfo.data, type_size(type))
             : value_absent(type, ABSENT_NOT_DUMPED);
}
