#include "coreinspect/privacy/key_pieces.h"

#include <float.h>

enum { KEY_BITS = 128, ADDRESS_BITS = 48, BITS_TO_NAME_A_PATTERN = 3 };

static unsigned width_of(uint64_t number) { return number ? g_bit_storage(number) : 0; }

static uint64_t distance(uint64_t a, uint64_t b) { return MIN(a - b, b - a); }

/* What it takes to say which of its bits are set. */
static unsigned bits_as_flags(uint64_t number) {
  unsigned width = width_of(number);
  unsigned set = __builtin_popcountll(number);
  double choices = 1;
  for (unsigned i = 0; i < MIN(set, width - set); i++) choices = choices * (width - i) / (i + 1);
  return width_of((uint64_t)choices);
}

unsigned bits_to_describe(uint64_t number) {
  if (!number) return 0;
  uint64_t leading = number;
  while (leading % 10 == 0) leading /= 10;
  unsigned as_round = MIN(width_of(leading), width_of(number >> __builtin_ctzll(number)));
  unsigned as_pattern = MIN(as_round, bits_as_flags(number));
  /* Small negative numbers, and poison such as 0xdeadbeefdeadbeef plus an offset. */
  as_pattern = MIN(as_pattern, width_of(-number));
  unsigned as_halves = width_of(number >> 32) + width_of(distance(number >> 32, (uint32_t)number));
  as_pattern = MIN(as_pattern, as_halves);
  return MIN(width_of(number), as_pattern + BITS_TO_NAME_A_PATTERN);
}

bool number_is_random(uint64_t number) {
  return number >> ADDRESS_BITS && -number >> ADDRESS_BITS &&
         bits_to_describe(number) > ADDRESS_BITS;
}

static uint64_t value_of(const KeyPiece *piece) {
  return piece->is_negative ? -piece->magnitude : piece->magnitude;
}

/* A repeat, a number near the one before it (if wide, near any) and a constant step add little. */
static unsigned bits_added_by(KeyPiece *const *pieces, size_t index, bool has_sign) {
  enum { REMEMBERED = 16, WIDE = 24 };
  uint64_t value = value_of(pieces[index]);
  uint64_t last = index ? value_of(pieces[index - 1]) : 0;
  uint64_t nearest = distance(value, last);
  if (index > 1) nearest = MIN(nearest, distance(value, 2 * last - value_of(pieces[index - 2])));
  for (size_t i = index - MIN(index, REMEMBERED); i < index; i++)
    if (value_of(pieces[i]) == value || pieces[index]->magnitude >> WIDE)
      nearest = MIN(nearest, distance(value, value_of(pieces[i])));
  return MIN(bits_to_describe(pieces[index]->magnitude) + has_sign,
             width_of(nearest) + BITS_TO_NAME_A_PATTERN);
}

/* One way to cut up a key. Random pieces average a bit or two under their width; the limits lie
 * some four standard deviations below that. */
typedef struct {
  unsigned width;
  unsigned in_whole_key, in_half_key; /* the bits that so many pieces must add up to */
  unsigned narrowest_hidden;
} Cut;

static bool fits(const KeyPiece *piece, const Cut *cut) {
  return !piece->is_hidden && !piece->digits &&
         width_of(piece->magnitude - piece->is_negative) + piece->is_negative <= cut->width;
}

static unsigned sum_of_largest(const unsigned *histogram, unsigned width, unsigned count) {
  unsigned sum = 0;
  for (unsigned bits = width; bits && count; bits--) {
    sum += bits * MIN(count, histogram[bits]);
    count -= MIN(count, histogram[bits]);
  }
  return sum;
}

static void hide_integers(KeyPiece *const *pieces, size_t count, const Cut *cut,
                          bool are_some_missing) {
  unsigned needed = (KEY_BITS + cut->width - 1) / cut->width;
  if (count < (needed + 1) / 2) return;
  size_t negatives = 0;
  for (size_t i = 0; i < count; i++)
    negatives += pieces[i]->is_negative && pieces[i]->magnitude > 1;
  unsigned histogram[ADDRESS_BITS + 1] = {0};
  for (size_t i = 0; i < count; i++) {
    if (!fits(pieces[i], cut)) continue;
    unsigned bits = bits_added_by(pieces, i, negatives > 1 || pieces[i]->is_negative);
    histogram[MIN(bits, cut->width)]++;
  }
  bool is_half = sum_of_largest(histogram, cut->width, (needed + 1) / 2) >= cut->in_half_key;
  bool is_whole = sum_of_largest(histogram, cut->width, needed) >= cut->in_whole_key;
  if (!is_whole && !(is_half && are_some_missing)) return;
  for (size_t i = 0; i < count; i++)
    pieces[i]->is_hidden |=
        fits(pieces[i], cut) && bits_to_describe(pieces[i]->magnitude) >= cut->narrowest_hidden;
}

/* Random bits make long fractions of every size; measurements lie near 1. A float's exponent often
 * does so by chance, but seldom do several lie near each other too. */
static void hide_fractions(KeyPiece *const *pieces, size_t count) {
  enum { FARTHEST_ORDINARY = 11, WIDEST_SPREAD = 7, DIGITS_IN_HALF_A_KEY = 14, SEVERAL = 3 };
  int least = G_MAXINT / 2;
  int most = G_MININT / 2;
  size_t digits = 0;
  size_t floats = 0;
  for (size_t i = 0; i < count; i++) {
    if (!pieces[i]->digits) continue;
    least = MIN(least, pieces[i]->exponent);
    most = MAX(most, pieces[i]->exponent);
    digits += pieces[i]->digits;
    floats += pieces[i]->digits <= FLT_DECIMAL_DIG;
  }
  bool is_wild =
      MAX(most, -least) > FARTHEST_ORDINARY || (floats >= SEVERAL && most - least > WIDEST_SPREAD);
  for (size_t i = 0; i < count && is_wild && digits >= DIGITS_IN_HALF_A_KEY; i++)
    pieces[i]->is_hidden |= pieces[i]->digits > 0;
}

void hide_key_pieces(KeyPiece *const *pieces, size_t count, unsigned narrowest,
                     bool are_some_missing) {
  static const Cut cuts[] = {{8, 78, 48, 4}, {16, 94, 52, 9}, {32, 100, 56, 22}, {48, 108, 80, 34}};
  for (const Cut *cut = cuts; cut < cuts + G_N_ELEMENTS(cuts); cut++)
    if (cut->width >= narrowest) hide_integers(pieces, count, cut, are_some_missing);
  if (narrowest == cuts->width) hide_fractions(pieces, count);
}

static bool splits_list(KeyPiece *const *pieces, size_t count, size_t at) {
  return at && at < count && pieces[at]->list && pieces[at]->list == pieces[at - 1]->list;
}

/* Any numbers add up to a key in the end, so these must stand in a row, with lists whole. A random
 * piece falls short of its width by a bit or so. */
void hide_mixed_pieces(KeyPiece *const *pieces, size_t count, bool are_some_missing) {
  enum { MOST_PIECES = 11, IN_WHOLE_KEY = 108, FEW = 5, IN_PART = 76 };
  for (size_t first = 0, end = 0, narrowest = 0; first < count; first++) {
    size_t most = splits_list(pieces, count, first) ? 0 : MIN(MOST_PIECES, count - first);
    for (size_t n = 1, bits = 0; n <= most; n++) {
      const KeyPiece *last = pieces[first + n - 1];
      if (!fits(last, &(Cut){.width = ADDRESS_BITS})) break;
      bits += bits_added_by(pieces + first, n - 1, last->is_negative);
      size_t needed = are_some_missing && n <= FEW ? IN_PART : IN_WHOLE_KEY;
      if (splits_list(pieces, count, first + n) || bits > KEY_BITS || bits + n * 5 / 4 < needed)
        continue;
      end = MAX(end, first + n);
      narrowest = n > FEW + 2 ? 4 : 9; /* as for pieces of 8 and of 16 bits */
    }
    pieces[first]->is_hidden |=
        first < end && bits_to_describe(pieces[first]->magnitude) >= narrowest;
  }
}

bool number_may_be_secret(const Process *process, uint64_t number) {
  return number_reads_as_text(process, &number, sizeof number) ||
         (number_is_random(number) && !number_is_address(process, number));
}
