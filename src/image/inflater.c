#include "inflater.h"

Inflater *inflater_create(Bytes stream, bool is_zstd) {
  Inflater *inflater = g_new(Inflater, 1);
  inflater->input = cursor_over(stream);
  inflater->zstd = is_zstd ? ZSTD_createDStream() : NULL;
  isal_inflate_init(&inflater->deflate);
  return inflater;
}

void inflater_destroy(Inflater *inflater) {
  ZSTD_freeDStream(inflater->zstd);
  g_free(inflater);
}

static bool fill_from_zstd(Inflater *inflater, ZSTD_outBuffer out) {
  while (out.pos < out.size) {
    ZSTD_inBuffer in = {inflater->input.at, inflater->input.left, 0};
    size_t before = out.pos;
    if (ZSTD_isError(ZSTD_decompressStream(inflater->zstd, &out, &in))) return false;
    if (in.pos == 0 && out.pos == before) return false;
    cursor_take(&inflater->input, in.pos);
  }
  return true;
}

bool inflater_fill(Inflater *inflater, uint8_t *out, size_t size) {
  if (inflater->zstd) return fill_from_zstd(inflater, (ZSTD_outBuffer){out, size, 0});
  struct inflate_state *state = &inflater->deflate;
  uint32_t offered = MIN(inflater->input.left, UINT32_MAX);
  state->next_in = (uint8_t *)inflater->input.at;
  state->avail_in = offered;
  state->next_out = out;
  state->avail_out = size;
  int result = isal_inflate(state);
  cursor_take(&inflater->input, offered - state->avail_in);
  return result == ISAL_DECOMP_OK && state->avail_out == 0;
}
