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

static bool is_input(const Options *options, const struct stat *target) {
  struct stat input;
  for (char **operand = options->operands; operand && *operand; operand++)
    if (stat(*operand, &input) == 0 && input.st_dev == target->st_dev &&
        input.st_ino == target->st_ino)
      return true;
  return false;
}

/* A core names many more inputs, and a report replaces only text: every program, core and
 * compressed stream has control bytes near its start. apport alone writes a core as text. */
static bool may_be_core(const char *path) {
  enum { EXAMINED = 4096 };
  static const char apport_core[] = "CoreDump: base64";
  g_autoptr(GMappedFile) file = g_mapped_file_new(path, FALSE, NULL);
  if (!file) return true;
  const char *bytes = g_mapped_file_get_contents(file);
  size_t size = g_mapped_file_get_length(file);
  for (size_t i = 0; i < MIN(size, EXAMINED); i++)
    if (g_ascii_iscntrl(bytes[i]) && !g_ascii_isspace(bytes[i]) && bytes[i] != '\033') return true;
  const char *found = size ? memmem(bytes, size, apport_core, strlen(apport_core)) : NULL;
  return found && (found == bytes || found[-1] == '\n');
}

/* The file may be there already, or the shell may have made it. */
static bool keep_private(int fd, const char *name, GError **error) {
  struct stat file;
  return fstat(fd, &file) != 0 || !S_ISREG(file.st_mode) || !(file.st_mode & (S_IRWXG | S_IRWXO)) ||
         fchmod(fd, file.st_mode & S_IRWXU) == 0 ||
         fail(error, "cannot make %s private, as --show requires: %s", name, g_strerror(errno));
}

bool output_write(const Options *options, const char *path, const GString *text, GError **error) {
  if (options->parent) message_send(options->parent, "", 0);
  if (!path || strcmp(path, "-") == 0)
    return (!options->show || keep_private(fileno(stdout), "standard output", error)) &&
           write_stream(stdout, "standard output", text, error);
  struct stat target;
  bool exists = stat(path, &target) == 0;
  if (exists && !S_ISREG(target.st_mode)) {
    FILE *stream = fopen(path, "we");
    bool written = write_stream(stream, path, text, error);
    if (stream) fclose(stream);
    return written;
  }
  if (exists && (is_input(options, &target) || may_be_core(path)))
    return fail(error, "%s is an input, a binary or a core; it will not be overwritten", path);
  g_autofree char *real = exists ? realpath(path, NULL) : NULL;
  mode_t mode = (exists ? target.st_mode & 0777 : 0666) & (options->show ? S_IRWXU : 0777);
  /* Later versions of GLib keep the mode of the file that they replace. */
  if (exists && options->show) chmod(path, mode);
  return g_file_set_contents_full(real ? real : path, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, (int)mode, error);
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
