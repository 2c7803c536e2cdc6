/* Tells the pieces of a random key from ordinary numbers, by how many bits it takes to describe
 * them. Ordinary numbers are small, round, sparse or near their neighbours; random ones are not. */
#pragma once

#include "coreinspect/value/format.h"

typedef struct {
  uint64_t magnitude;
  bool is_negative;
  unsigned digits;  /* of a long fraction, which has no magnitude; else 0 */
  int exponent;     /* of that, in powers of ten */
  const char *list; /* where its list starts, if it is an element and not a named member */
  bool is_hidden;
} KeyPiece;

unsigned bits_to_describe(uint64_t number);

/* True if the number is too long and irregular to be a quantity, an address or a set of flags. */
bool number_is_random(uint64_t number);

/* Hides those of `pieces` that could make up a key of 128 bits, in parts of at least
 * `narrowest` bits. If some are missing from the list, half a key is enough. */
void hide_key_pieces(KeyPiece *const *pieces, size_t count, unsigned narrowest,
                     bool are_some_missing);

/* The same, for neighbours of any widths. */
void hide_mixed_pieces(KeyPiece *const *pieces, size_t count, bool are_some_missing);

/* True for a lone number or wild address that may be a piece of text or of a key. */
bool number_may_be_secret(const Process *process, uint64_t number);
