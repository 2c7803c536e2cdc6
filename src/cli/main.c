#include <locale.h>
#include <signal.h>

#include "commands.h"
#include "contain.h"
#include "standard_streams.h"
#include "version.h"

typedef struct {
  const char *name;
  struct {
    ExitStatus (*run)(const Options *options, GError **error);
    ExitStatus (*write_core)(Options *options, GError **error);
    CoreCommand on_core;
  } action; /* one of them */
  Usage usage;
} Command;

static const Command commands[] = {
    {NULL,
     {.on_core = command_report},
     {"[EXE] CORE", "Says why a program crashed and what each thread was doing, from its core.",
      "Other commands, each with its own --help:\n"
      "  coreinspect print [EXE] CORE -e EXPR...   the values of C expressions\n"
      "  coreinspect shell [EXE] CORE              a prompt that takes gdb's commands\n"
      "  coreinspect heap [EXE] CORE               what fills the heap, and what leaked\n"
      "  coreinspect batch PATH...                 many cores or reports, grouped by signature\n"
      "  coreinspect render REPORT.json            a stored report as text or Markdown\n"
      "  coreinspect profile list|show|check       descriptions of frameworks\n"
      "  coreinspect modules [EXE] CORE            each module's build-id and file status\n"
      "  coreinspect shrink [EXE] CORE -o SMALL    a small core that gives the same report\n"
      "  coreinspect capture PID -o FILE           a core of a running process\n"
      "  coreinspect handle --dir DIR PID          the program for kernel.core_pattern\n"
      "  coreinspect score [EXE] CORE              how debuggable the core is\n"
      "  coreinspect bisect -o DIR -- CLANG...     the compiler pass behind a crash\n"
      "\n"
      "Exit status: 0 complete, 1 no result, 2 wrong usage, 3 printed but incomplete.\n",
      TAKES_CORE | TAKES_OUTPUT | TAKES_REPORT | TAKES_TIMEOUT | TAKES_THREAD | TAKES_PROFILES |
          TAKES_SOURCES}},
    {"print",
     {.on_core = command_print},
     {"[EXE] CORE -e EXPR...",
      "Prints the values of C expressions, one to a line. Nothing is hidden.", NULL,
      TAKES_CORE | TAKES_OUTPUT | TAKES_THREAD | TAKES_EXPRESSIONS | TAKES_TIMEOUT |
          TAKES_PROFILES}},
    {"shell",
     {.run = command_shell},
     {"[EXE] CORE", "Takes gdb's commands, from a terminal or a pipe. Nothing is hidden.", NULL,
      TAKES_CORE | TAKES_COLOR | TAKES_TIMEOUT | TAKES_PROFILES | TAKES_SOURCES}},
    {"heap",
     {.on_core = command_heap},
     {"[EXE] CORE", "Says what fills the heap, what leaked, and which block is damaged.", NULL,
      TAKES_CORE | TAKES_OUTPUT | TAKES_TIMEOUT | TAKES_HEAP}},
    {"batch",
     {.run = command_batch},
     {"PATH...", "Groups cores, stored JSON reports and folders of them by signature.", NULL,
      TAKES_SEARCH | TAKES_OUTPUT | TAKES_PROFILES | TAKES_TIMEOUT | TAKES_HIDE}},
    {"render",
     {.run = command_render},
     {"REPORT.json", "Prints a stored report as text or Markdown.", NULL,
      TAKES_OUTPUT | TAKES_HIDE | TAKES_FOLDING}},
    {"profile",
     {.run = command_profile},
     {"list | show NAME | check FILE [[EXE] CORE | BINARY]",
      "Lists the built-in profiles, prints one, or finds the mistakes in one.", NULL,
      TAKES_SEARCH | TAKES_PROFILES}},
    {"shrink",
     {.write_core = command_shrink},
     {"[EXE] CORE -o SMALL",
      "Writes a core that is small enough to attach, and gives the same report. It holds raw\n"
      "memory, secrets too.",
      NULL, TAKES_CORE | TAKES_TIMEOUT | TAKES_PROFILES | TAKES_SHRINK}},
    {"capture",
     {.write_core = command_capture},
     {"PID -o FILE", "Takes a small core of a running process, which then goes on.", NULL,
      TAKES_TIMEOUT | TAKES_PROFILES | TAKES_CAPTURE}},
    {"handle",
     {.write_core = command_handle},
     {"--dir DIR PID",
      "Leaves a report and a small core in DIR for the core on standard input, and reads no\n"
      "more of it than it must.",
      "As root, switch it on with:\n"
      "  sysctl kernel.core_pattern='|/usr/bin/coreinspect handle --dir /var/lib/coreinspect %P'\n",
      TAKES_PROFILES | TAKES_HANDLE}},
    {"score",
     {.on_core = command_score},
     {"[EXE] CORE", "Says how debuggable a core is, from 0 to 1, and what would raise that.",
      "Exit status: 0 complete, 1 no result, 2 wrong usage, 3 incomplete, 4 under --fail-under.\n",
      TAKES_CORE | TAKES_OUTPUT | TAKES_THREAD | TAKES_TIMEOUT | TAKES_SCORE}},
    {"bisect",
     {.run = command_bisect},
     {"-o DIR -- CLANG ARGS... [-- PROGRAM ARGS...]",
      "Finds the pass of clang that brings a crash or costs debuggability. It builds and runs\n"
      "the program many times.",
      NULL, TAKES_BISECT}},
    {"modules",
     {.on_core = command_modules},
     {"[EXE] CORE", "Lists each module's build-id and whether its file was found.", NULL,
      TAKES_CORE | TAKES_OUTPUT | TAKES_TIMEOUT}},
};

static const Command *find_command(const char *name) {
  for (size_t i = 1; i < G_N_ELEMENTS(commands); i++)
    if (g_strcmp0(name, commands[i].name) == 0) return &commands[i];
  return &commands[0];
}

int main(int argc, char **argv) {
  standard_streams_reserve();
  /* Only the character set: numbers and messages must not depend on the locale. */
  setlocale(LC_CTYPE, "C.UTF-8");
  const Command *command = find_command(argc > 1 ? argv[1] : NULL);
  g_autofree char *name = g_strjoin(" ", "coreinspect", command->name, NULL);
  g_set_prgname(name);

  g_autoptr(GError) error = NULL;
  g_auto(Options) options = {0};
  if (!options_parse(&options, &command->usage, argv + (command->name != NULL), &error))
    return complain(error);
  if (options.wants_version) return print_version() ? EXIT_COMPLETE : EXIT_NO_RESULT;
  /* A file-size limit must give an error, as a full disk does. */
  signal(SIGXFSZ, SIG_IGN);
  ExitStatus status = command->action.run ? command->action.run(&options, &error)
                      : command->action.write_core
                          ? command->action.write_core(&options, &error)
                          : run_contained(command->action.on_core, &options, &error);
  return (int)(error ? complain(error) : status);
}
