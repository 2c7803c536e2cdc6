/* Tests for a signed overflow by letting it happen, so the optimizer may drop the test. */
int *volatile table;

int measure(int length) {
  if (length + 1 < length) return 0;
  return table[0];
}
