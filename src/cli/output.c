#include "output.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "child.h"
#include "coreinspect/base/error.h"
#include "coreinspect/base/sparse.h"

static bool write_stream(FILE *stream, const char *name, const GString *text, GError **error) {
  return (stream && fwrite(text->str, 1, text->len, stream) == text->len && fflush(stream) == 0) ||
         fail(error, "cannot write to %s: %s", name, g_strerror(errno));
}

static bool is_input(const Options *options, const struct stat *target) {
  struct stat input;
  for (char **operand = options->operands; operand && *operand; operand++)
    if ((strcmp(*operand, "-") ? stat(*operand, &input) : fstat(STDIN_FILENO, &input)) == 0 &&
        input.st_dev == target->st_dev && input.st_ino == target->st_ino)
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
         fail(error, "cannot set mode 0600 on %s, which will hold private data: %s", name,
              g_strerror(errno));
}

static bool is_stream(const char *path) {
  struct stat target;
  return !path || strcmp(path, "-") == 0 || (stat(path, &target) == 0 && !S_ISREG(target.st_mode));
}

static bool write_to_stream(const char *path, const GString *text, bool is_private,
                            GError **error) {
  if (!path || strcmp(path, "-") == 0)
    return (!is_private || keep_private(fileno(stdout), "standard output", error)) &&
           write_stream(stdout, "standard output", text, error);
  FILE *stream = fopen(path, "we");
  bool written = write_stream(stream, path, text, error);
  if (stream) fclose(stream);
  return written;
}

bool output_write(const Options *options, const char *path, const GString *text, GError **error) {
  if (options->parent) message_send(options->parent, "", 0);
  if (is_stream(path)) return write_to_stream(path, text, options->show, error);
  struct stat target;
  bool exists = stat(path, &target) == 0;
  if (exists && (is_input(options, &target) || may_be_core(path)))
    return fail(error, "%s is an input, a binary or a core; it will not be overwritten", path);
  g_autofree char *real = exists ? realpath(path, NULL) : NULL;
  mode_t mode = (exists ? target.st_mode & 0777 : 0666) & (options->show ? S_IRWXU : 0777);
  /* Later versions of GLib keep the mode of the file that they replace. */
  if (exists && options->show) chmod(path, mode);
  return g_file_set_contents_full(real ? real : path, text->str, (gssize)text->len,
                                  G_FILE_SET_CONTENTS_CONSISTENT, (int)mode, error);
}

/* Only a captured core has live facts and no signal. */
static bool is_earlier_output(const Options *options) {
  g_autoptr(Core) core =
      core_needs_unpacking(options->output) ? NULL : core_open(options->output, NULL, NULL);
  return core &&
         (core->is_shrunk || (options->small.pid && core->live.time && !core->signal.number));
}

bool output_check_for_core(const Options *options, GError **error) {
  const char *path = options->output;
  bool is_standard = strcmp(path, "-") == 0;
  struct stat target;
  if (is_standard && isatty(STDOUT_FILENO))
    return fail(error, "refusing to write a core to a terminal; use -o FILE");
  if (is_stream(path) && options->small.is_full)
    return fail(error, "--full needs a file, since a slow reader would keep the process stopped");
  if ((is_standard ? fstat(STDOUT_FILENO, &target) : stat(path, &target)) != 0 ||
      !S_ISREG(target.st_mode))
    return true;
  return (!is_input(options, &target) &&
          (is_standard || !may_be_core(path) || is_earlier_output(options))) ||
         fail(error, "%s is an input, a binary or another core; it will not be overwritten", path);
}

/* One without a name leaves nothing behind if this process is killed, but NFS and FAT have none. */
static int create_unfinished(char *name, bool *is_named) {
  g_autofree char *folder = g_path_get_dirname(name);
  int fd = open(folder, O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600);
  *is_named = fd < 0;
  return fd < 0 ? open(name, O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600) : fd;
}

bool output_fill_core(const Options *options, bool (*fill)(int fd, void *data, GError **error),
                      void *data, GError **error) {
  g_autofree char *real = realpath(options->output, NULL);
  const char *path = real ? real : options->output;
  g_autofree char *unfinished = g_strdup_printf("%s.%08x", path, g_random_int());
  bool is_named = false;
  int fd = create_unfinished(unfinished, &is_named);
  if (fd < 0) return fail(error, "cannot write to %s: %s", options->output, g_strerror(errno));
  g_autofree char *opened = g_strdup_printf("/proc/self/fd/%d", fd);
  bool is_filled = fill(fd, data, error);
  if (is_filled && !is_named)
    is_named = linkat(AT_FDCWD, opened, AT_FDCWD, unfinished, AT_SYMLINK_FOLLOW) == 0;
  bool is_done = close(fd) == 0 && is_filled && is_named && rename(unfinished, path) == 0;
  if (is_filled && !is_done)
    (void)fail(error, "cannot write to %s: %s", options->output, g_strerror(errno));
  if (is_named && !is_done) unlink(unfinished);
  return is_done;
}

static bool fill_with_text(int fd, void *text, GError **error) {
  return write_sparse_file(fd, text) || fail(error, "cannot write the core: %s", g_strerror(errno));
}

bool output_write_core(const Options *options, const GString *core, GError **error) {
  return is_stream(options->output)
             ? write_to_stream(options->output, core, true, error)
             : output_fill_core(options, fill_with_text, (void *)core, error);
}

RenderOptions output_render_options(const Options *options) {
  RenderOptions render = options->render;
  struct winsize window;
  if (render.format == FORMAT_TEXT && (!options->output || strcmp(options->output, "-") == 0) &&
      ioctl(STDOUT_FILENO, TIOCGWINSZ, &window) == 0)
    render.terminal_width = window.ws_col;
  return render;
}

bool output_deliver(const Options *options, Renderer render, const json_t *tree, GError **error) {
  g_autoptr(GString) text = g_string_new(NULL);
  if (options->json_output) {
    render(text, tree, &(RenderOptions){.format = FORMAT_JSON});
    if (!output_write(options, options->json_output, text, error)) return false;
  }
  RenderOptions chosen = output_render_options(options);
  render(g_string_truncate(text, 0), tree, &chosen);
  return output_write(options, options->output, text, error);
}
