// Holds the 16 bytes of its input in many forms, beside ordinary numbers.
#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <map>
#include <vector>

union Block {
  uint8_t bytes[16];
  uint16_t shorts[8];
  uint32_t ints[4];
  int32_t signed_ints[4];
  uint64_t words[2];
  float floats[4];
  double doubles[2];
  void *pointers[2];
  unsigned __int128 wide;
  long long simd __attribute__((vector_size(16)));
};

struct Schedule {
  uint32_t a, b, c, d;
  int rounds;
};

static Block key;

static void use(uint64_t *wild, size_t size, int fd, unsigned flags, long count, Block *block) {
  *wild = size + fd + flags + count + !block;
}

static void as_bytes(uint8_t a, uint8_t b, uint8_t c, uint8_t d, uint8_t e, uint8_t f, uint8_t g,
                     uint8_t h, uint8_t i, uint8_t j, uint8_t k, uint8_t l, uint8_t m, uint8_t n,
                     uint8_t o, uint8_t p, int port) {
  use(static_cast<uint64_t *>(key.pointers[0]), 5368709123, 7, 0x80000401, 123456789, &key);
}

static void as_shorts(uint16_t a, uint16_t b, uint16_t c, uint16_t d, uint16_t e, uint16_t f,
                      uint16_t g, uint16_t h) {
  const uint8_t *k = key.bytes;
  as_bytes(k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7], k[8], k[9], k[10], k[11], k[12], k[13],
           k[14], k[15], 143);
}

static void as_ints(uint32_t a, uint32_t b, uint32_t c, uint32_t d, uint32_t rows, long total) {
  const uint16_t *k = key.shorts;
  as_shorts(k[0], k[1], k[2], k[3], k[4], k[5], k[6], k[7]);
}

static void second_half(int32_t c, int32_t d) {
  as_ints(key.ints[0], key.ints[1], key.ints[2], key.ints[3], 1234567, 987654321);
}

static void first_half(int32_t a, int32_t b) {
  second_half(key.signed_ints[2], key.signed_ints[3]);
}

static void as_objects(Block block, const Schedule &schedule, uint64_t low, uint64_t high) {
  std::vector<int> codes(key.bytes, key.bytes + 16);
  std::vector<uint16_t> shorts(key.shorts, key.shorts + 8);
  std::vector<double> reals(key.ints, key.ints + 4);
  std::map<int, uint32_t> by_index;
  for (int i = 0; i < 4; i++) by_index[i] = key.ints[i];
  std::array<int, 4> shape = {64, 3, 224, 224};
  first_half(key.signed_ints[0], key.signed_ints[1]);
}

int main() {
  if (fread(&key, sizeof key, 1, stdin) != 1) return 1;
  Block copy = key;
  as_objects(copy, {key.ints[0], key.ints[1], key.ints[2], key.ints[3], 10}, key.words[0],
             key.words[1]);
}
