// Dies with a message that holds a secret: messages HOW [ARGUMENT...] <MESSAGE
#include <fcntl.h>
#include <sys/mman.h>

#include <cassert>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <stdexcept>
#include <string>

int main(int argc, char **argv) {
  std::string how = argv[1];
  std::string input;
  std::getline(std::cin, input, '\0');
  char *token = argc > 2 ? argv[argc - 1] : nullptr;
  if (how == "assert") assert(token != NULL && argc == 3);
  if (how == "mapping")
    *static_cast<char *>(mmap(0, 1, PROT_READ, MAP_SHARED, open(input.c_str(), O_RDONLY), 0)) = 1;
  if (how == "unsetenv") unsetenv("LOGIN");
  if (how == "setenv") setenv("LATER", input.substr(input.rfind(' ') + 1).c_str(), 1);
  if (how == "wipe") memset(token, 'x', strlen(token));
  if (how == "forget") argv[argc - 1] = nullptr;
  // Makes two mappings of the stack, between the arguments and the end of the environment.
  if (how == "split") madvise(token - reinterpret_cast<size_t>(token) % 4096, 4096, MADV_DONTFORK);
  throw std::runtime_error(input);
}
