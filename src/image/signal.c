#include <signal.h>

#include "coreinspect/image/core.h"

enum { SIGINFO_CODE = 8, SIGINFO_USED = 28 };

SignalInfo signal_info_parse(Bytes siginfo) {
  size_t word = siginfo.platform.word_size;
  /* After three ints, and aligned as a pointer. */
  size_t details = MAX(12, 2 * word);
  return (SignalInfo){
      .number = (int)bytes_uint(siginfo, 0, 4),
      .has_details = siginfo.size >= details + word,
      .code = (int32_t)bytes_uint(siginfo, SIGINFO_CODE, 4),
      .address = bytes_uint(siginfo, details, word),
      .system_call = (int32_t)bytes_uint(siginfo, details + word, 4),
      .sender_user = bytes_uint(siginfo, details + 4, 4),
      .sender = (int32_t)bytes_uint(siginfo, details, 4),
  };
}

static Absence read_dumped(const void *core, uint64_t address, void *buffer, size_t size) {
  Bytes bytes = core_view(core, address, size);
  if (!size || bytes.size < size) return ABSENT_NOT_DUMPED;
  memcpy(buffer, bytes.data, size);
  return PRESENT;
}

SignalInfo signal_info_in_frame(const Core *core, uint64_t sp) {
  MemoryReader memory = {core, read_dumped, core->arch->platform};
  return signal_info_parse(core_view(core, core->arch->find_siginfo(memory, sp), SIGINFO_USED));
}

bool signal_is_fault(int number) {
  return number == SIGSEGV || number == SIGBUS || number == SIGILL || number == SIGFPE;
}

bool signal_info_has_address(const SignalInfo *signal) {
  /* A general protection fault has code SI_KERNEL and a zero that is no address. */
  return signal_is_fault(signal->number) && signal->has_details && signal->code > 0 &&
         signal->code != SI_KERNEL;
}

bool signal_info_has_sender(const SignalInfo *signal) {
  return signal->has_details && signal->code <= 0 && signal->code != SI_TIMER &&
         signal->code != SI_SIGIO;
}

char *signal_name(int number) {
  const char *name = sigabbrev_np(number);
  return name ? g_strconcat("SIG", name, NULL) : g_strdup_printf("signal %d", number);
}

bool signal_dumps_core(int number) {
  return (number >= SIGQUIT && number <= SIGFPE) || number == SIGSEGV || number == SIGXCPU ||
         number == SIGXFSZ || number == SIGSYS;
}
