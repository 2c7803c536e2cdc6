#include "output.h"

#include <errno.h>
#include <stdio.h>
#include <sys/stat.h>

#include "child.h"
#include "coreinspect/base/error.h"

static bool write_stream(FILE *stream, const char *name, const GString *text, GError **error) {
  return (stream && fwrite(text->str, 1, text->len, stream) == text->len && fflush(stream) == 0) ||
         fail(error, "cannot write to %s: %s", name, g_strerror(errno));
}

static bool is_input(const Options *options, const char *path, const struct stat *target) {
  struct stat input;
  for (char **operand = options->operands; operand && *operand; operand++)
    if (stat(*operand, &input) == 0 && input.st_dev == target->st_dev &&
        input.st_ino == target->st_ino)
      return true;
  /* A core names many more inputs, and a report is never meant to replace a binary or a core. */
  char magic[SELFMAG] = {0};
  FILE *existing = fopen(path, "rbe");
  if (!existing) return false;
  size_t size = fread(magic, 1, sizeof magic, existing);
  fclose(existing);
  return size == SELFMAG && memcmp(magic, ELFMAG, SELFMAG) == 0;
}

bool output_write(const Options *options, const char *path, const GString *text, GError **error) {
  if (options->parent) message_send(options->parent, "", 0);
  if (!path || strcmp(path, "-") == 0) return write_stream(stdout, "standard output", text, error);
  struct stat target;
  bool exists = stat(path, &target) == 0;
  if (exists && !S_ISREG(target.st_mode)) {
    FILE *stream = fopen(path, "we");
    bool written = write_stream(stream, path, text, error);
    if (stream) fclose(stream);
    return written;
  }
  if (exists && is_input(options, path, &target))
    return fail(error, "%s is an input, a binary or a core; it will not be overwritten", path);
  g_autofree char *real = exists ? realpath(path, NULL) : NULL;
  return g_file_set_contents_full(real ? real : path, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT,
                                  exists ? (int)(target.st_mode & 0777) : 0666, error);
}

bool output_deliver(const Options *options, Renderer render, const json_t *tree, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (options->json_output) {
    render(text, tree, &(RenderOptions){.format = FORMAT_JSON});
    if (!output_write(options, options->json_output, text, error)) return false;
  }
  render(g_string_truncate(text, 0), tree, &options->render);
  return output_write(options, options->output, text, error);
}
