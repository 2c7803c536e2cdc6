// Copies its argument, a secret, into everything that a report might print.
#include <array>
#include <cstdint>
#include <cstring>
#include <deque>
#include <map>
#include <string>
#include <vector>

#include "expect.h"

struct Spelled {
  char a, b, c, d, e, f, g, h;
};

struct Copies {
  char text[24];
  unsigned char bytes[24];
  uint16_t shorts[12];
  uint32_t ints[6];
  double reals[3];
  Spelled spelled;
  int codes[12];
  wchar_t wide[24];
};

enum class Token : uint64_t {};

NOINLINE void handle(const char *text, std::string owned, std::string_view view, uint64_t number,
                     void *pointer, Token token, const std::vector<char> &buffer,
                     const char *constant, int plain) {
  Copies copies = {};
  for (size_t i = 0; i < sizeof copies.text && text[i]; i++) {
    copies.wide[i] = copies.bytes[i] = copies.text[i] = text[i];
    copies.codes[i % 12] = copies.text[i % 12];
  }
  memcpy(copies.shorts, copies.text, sizeof copies.shorts);
  memcpy(copies.ints, copies.text, sizeof copies.ints);
  memcpy(copies.reals, copies.text, sizeof copies.reals);
  memcpy(&copies.spelled, copies.text, sizeof copies.spelled);
  std::map<std::string, std::string> headers = {{owned, owned}};
  std::deque<uint8_t> queue(buffer.begin(), buffer.end());
  uint64_t swapped = __builtin_bswap64(number);
  ESCAPE(copies);
  ESCAPE(headers);
  ESCAPE(queue);
  ESCAPE(swapped);
  ESCAPE(view);
  ESCAPE(token);
  ESCAPE(constant);
  ESCAPE(plain);
  ESCAPE(pointer);
  reinterpret_cast<void (*)()>(number >> 24)();
  ESCAPE(copies);
}

int main(int argc, char **argv) {
  const char *secret = argv[argc - 1];
  uint64_t number = 0;
  memcpy(&number, secret, sizeof number);
  handle(secret, secret, secret, number, reinterpret_cast<void *>(number), Token{number},
         {secret, secret + strlen(secret)}, "a constant", 1234567);
}
