/* C's types, as globals, and expressions over them. */
#include <complex.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <wchar.h>

#include "expect.h"

enum color { RED, GREEN = 5, BLUE = -2 };
enum access { READ = 1, WRITE = 2, EXECUTE = 4 };

struct packet {
  unsigned version : 3;
  int offset : 7;
  uint64_t sequence : 40;
  bool urgent : 1;
  enum color tint : 4;
  union {
    uint32_t word;
    struct {
      uint16_t low, high;
    };
  };
  struct packet *next;
};

struct __attribute__((packed)) wire {
  char kind;
  int length;
  unsigned tail : 13;
};

struct blob {
  int length;
  short items[];
};

typedef struct {
  int x, y;
} point_t;

struct opaque;
struct opaque *make_opaque(void);
int other_file_count(void);

int answer = 1;
KEPT static int count = 11;
signed char tiny = -5;
uint8_t byte = 200;
char letter = 'A';
unsigned short narrow = 65535;
unsigned wide = 4000000000U;
long long least = INT64_MIN;
__int128 huge;
float tenth = 0.1F;
double third = 1.0 / 3;
long double extended = 2.5L;
double complex wave = 1.5 + 2 * I;
bool ready = true;
enum color paint = BLUE, unnamed = (enum color)77;
enum access mode = READ | EXECUTE;
int grid[2][3] = {{1, 2, 3}, {4, 5, 6}};
char name[16] = "tab\there \"q\"";
char binary[4] = {0, 1, 2, 0};
wchar_t wide_name[] = L"größe";
const char *greeting = "hello";
point_t corners[2] = {{1, 2}, {3, 4}};
struct packet second = {.version = 1};
struct packet packet = {5, -33, 0xabcdef0123, true, BLUE, {0x20001}, &second};
struct wire wire = {'w', -7, 4097};
struct blob *blob;
struct opaque *handle;
int (*callback)(void) = other_file_count;
point_t *nothing;

NOINLINE int next_ticket(void) {
  static int tickets = 100;
  return ++tickets;
}

NOINLINE void show_types(void) {
  EXPECT_TEXT("letter", "65 'A'");
  EXPECT_TEXT("huge", "-18446744073709551616");
  EXPECT_TEXT("third", "0.3333333333333333");
  EXPECT_TEXT("tenth", "0.1");
  EXPECT_TEXT("wave", "1.5 + 2i");
  EXPECT_TEXT("paint", "BLUE");
  EXPECT_TEXT("packet.tint", "BLUE");
  EXPECT_TEXT("unnamed", "77");
  EXPECT_TEXT("mode", "READ | EXECUTE");
  EXPECT_TEXT("grid", "{{1, 2, 3}, {4, 5, 6}}");
  EXPECT_TEXT("name", "\"tab\\there \\\"q\\\"\"");
  EXPECT_TEXT("binary", "\"\\x00\\x01\\x02\"");
  EXPECT_TEXT("wide_name", "\"größe\"");
  EXPECT_TEXT("corners", "{{x = 1, y = 2}, {x = 3, y = 4}}");
  EXPECT_TEXT("*handle", "{serial = 808}");
  EXPECT_TEXT("nothing->y", "<null pointer>");
  EXPECT_TEXT("nothing->y ?? 9", "9");
  EXPECT_TEXT("next_ticket::tickets", "101");
  EXPECT_TEXT("(enum color)5", "GREEN");
  EXPECT_TEXT("typename(callback)", "int (*)()");
  EXPECT_TEXT("typename(&grid[0])", "int (*)[3]");
  EXPECT_TEXT("greeting == \"hello\"", "true");
  EXPECT_AS("callback", "%p <other_file_count>", (void *)callback);
  EXPECT_AS("'other_file.c'::count", "%d", other_file_count());
  EXPECT_STRING(greeting);
  EXPECT_STRING(greeting + 2);
  EXPECT_INT(answer);
  EXPECT_INT(count);
  EXPECT_INT(byte);
  EXPECT_INT(least);
  EXPECT_UNSIGNED(wide);
  EXPECT_REAL(extended);
  EXPECT_BOOL(ready);
  EXPECT_INT(packet.version);
  EXPECT_INT(packet.offset);
  EXPECT_INT(packet.sequence);
  EXPECT_BOOL(packet.urgent);
  EXPECT_INT(packet.high);
  EXPECT_INT(packet.next->version);
  EXPECT_INT(wire.length);
  EXPECT_INT(wire.tail);
  EXPECT_INT(blob->items[2]);
}

NOINLINE void show_arithmetic(void) {
  EXPECT_INT(tiny * 3 + byte);
  EXPECT_INT(narrow + 1);
  EXPECT_UNSIGNED(wide + wide);
  EXPECT_UNSIGNED(tiny + wide);
  EXPECT_INT(tiny / 2);
  EXPECT_INT(tiny % 3);
  EXPECT_INT(tiny >> 1);
  EXPECT_INT(-answer + ~answer);
  /* NOLINTNEXTLINE(clang-diagnostic-shift-op-parentheses): precedence is what is tested */
  EXPECT_INT(1 + 2 * 3 - 4 / 2 << 1 | 0x100);
  EXPECT_INT(answer > 40 ? grid[1][2] : grid[0][0]);
  EXPECT_INT(*(*(grid + 1) + 1));
  EXPECT_INT(&corners[1] - corners);
  EXPECT_INT((uint8_t)-answer);
  EXPECT_INT((int)(third * 100));
  EXPECT_INT((answer)-2);
  EXPECT_INT(((point_t *)grid)[1].y);
  EXPECT_INT(((struct packet *)&packet)->low);
  EXPECT_INT(sizeof(struct packet) + sizeof wire + sizeof(point_t *));
  EXPECT_INT(GREEN + 'a');
  EXPECT_REAL(answer / 8.0);
  EXPECT_BOOL(paint == BLUE && !nothing);
  EXPECT_BOOL(nothing && nothing->x);
  EXPECT_POINTER(&packet.next);
  show_types();
}

int main(void) {
  answer = 42;
  huge = -((__int128)1 << 64);
  blob = calloc(1, sizeof *blob + 3 * sizeof(short));
  blob->items[2] = -9;
  handle = make_opaque();
  ESCAPE(count);
  next_ticket();
  show_arithmetic();
  CRASH();
}
