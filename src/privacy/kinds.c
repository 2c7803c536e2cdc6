#include "coreinspect/privacy/kinds.h"

const PrivateKind private_kinds[] = {{PRIVATE_ARGS, "args", "command line"},
                                     {PRIVATE_ENV, "env", "environment"},
                                     {PRIVATE_STRINGS, "strings", "strings"},
                                     {PRIVATE_REGISTERS, "registers", "registers"},
                                     {PRIVATE_HOME, "home", "user names"},
                                     {PRIVATE_MESSAGES, "messages", "messages"},
                                     {0}};
