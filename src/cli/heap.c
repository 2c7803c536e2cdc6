#include "commands.h"
#include "coreinspect/base/error.h"
#include "output.h"

ExitStatus command_heap(Session *session, GError **error) {
  const char *address = session->options->address;
  HeapQuestion question = {session->options->leaks, .has_address = address};
  if (address &&
      !g_ascii_string_to_unsigned(address + (g_ascii_strncasecmp(address, "0x", 2) ? 0 : 2), 16, 0,
                                  UINT64_MAX, &question.address, NULL)) {
    (void)fail_usage(error, "--address takes an address in hexadecimal, not \"%s\"", address);
    return EXIT_USAGE;
  }
  debug_info_name_by_symbols(inspector_debug_info(analysis_inspector(session->analysis)));
  bool is_exact = false;
  session->result = reporter_heap(session->reporter, question, &is_exact);
  if (!output_deliver(session->options, render_heap, session->result, error)) return EXIT_NO_RESULT;
  return is_exact && analysis_is_complete(session->analysis) ? EXIT_COMPLETE : EXIT_INCOMPLETE;
}
