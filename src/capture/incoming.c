#include "coreinspect/capture/incoming.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include "coreinspect/base/error.h"
#include "coreinspect/base/sparse.h"
#include "coreinspect/capture/live_memory.h"
#include "coreinspect/image/root.h"

enum {
  FIRST_READ = 4096,
  CHUNK = 1 << 20,
  /* The kernel finishes a core, and lets its process go, once the rest fits in the pipe. */
  SMALL_REST = 1 << 20,
  LARGEST_IN_MEMORY = 256 << 20
};

/* Appends until `text` has this size or the input ends; false in that case. */
static bool read_up_to(GString *text, uint64_t size) {
  for (ssize_t got = 1; text->len < size && got > 0;) {
    size_t start = text->len;
    g_string_set_size(text, MIN(size, start + CHUNK));
    got = TEMP_FAILURE_RETRY(read(STDIN_FILENO, text->str + start, text->len - start));
    g_string_truncate(text, start + MAX(got, 0));
  }
  return text->len >= size;
}

static CoreExtent read_head(GString *head) {
  read_up_to(head, FIRST_READ);
  CoreExtent extent = core_extent(bytes_of_string(head));
  while (extent.head > head->len && extent.head <= LARGEST_IN_MEMORY &&
         read_up_to(head, extent.head))
    extent = core_extent(bytes_of_string(head));
  return extent;
}

/* The auxiliary vector has the addresses that were drawn for the program when it started. Only the
 * children that it forked share them, and those have other ids. */
static bool is_core_of(const Core *core, const LiveProcess *live) {
  return core && live && core->pid == live_process_inner_pid(live) && core->auxv.size &&
         bytes_equal(core->auxv, bytes_of_shared(live->auxv));
}

static bool stands_still(const LiveProcess *live) {
  return status_number(live->status, "CoreDumping", 10) ||
         g_ascii_toupper(*status_field(live->status, "State")) == 'T';
}

static void read_rest(Incoming *incoming, const GString *head, uint64_t whole) {
  int fd = whole <= LARGEST_IN_MEMORY ? memfd_create("core", MFD_CLOEXEC)
                                      : core_create_scratch(&incoming->problem);
  g_autoptr(GString) chunk = g_string_new_len(head->str, (gssize)head->len);
  uint64_t size = 0;
  bool is_written = fd >= 0;
  for (; is_written && chunk->len; read_up_to(g_string_truncate(chunk, 0), CHUNK)) {
    is_written = write_sparse(fd, bytes_of_string(chunk), size);
    size += chunk->len;
  }
  if (is_written && ftruncate(fd, (off_t)size) == 0) {
    g_autoptr(GMappedFile) file = g_mapped_file_new_from_fd(fd, FALSE, NULL);
    g_bytes_unref(incoming->taken);
    incoming->taken = file ? g_mapped_file_get_bytes(file) : NULL;
    incoming->core = core_from_file("-", fd, STREAM_WHOLE, &incoming->problem);
  } else if (!incoming->problem) {
    g_clear_pointer(&incoming->taken, g_bytes_unref);
    (void)fail(&incoming->problem, "cannot store the core while it is read: %s; set TMPDIR",
               g_strerror(errno));
  }
  if (fd >= 0) close(fd);
}

bool incoming_open(Incoming *incoming, pid_t pid, GError **error) {
  if (isatty(STDIN_FILENO)) return fail(error, "standard input is a terminal, not a core");
  /* All of this comes before the first read, which may let a small process go. */
  g_autoptr(LiveProcess) live = live_process_open(pid, NULL);
  g_autoptr(GString) head = g_string_new(NULL);
  if (live) root_hold(live->root);

  CoreExtent extent = read_head(head);
  if (!extent.head)
    return fail(error, "standard input is %s", head->len ? "not a core" : "empty, not a core");
  incoming->taken = g_bytes_new(head->str, head->len);
  g_autoptr(Core) core = live ? live_core_open(live, g_string_new_len(head->str, (gssize)head->len),
                                               extent.whole, NULL)
                              : NULL;
  if (is_core_of(core, live)) live_process_hold_files(live, core);
  incoming->reads_live =
      is_core_of(core, live) && stands_still(live) && extent.whole > head->len + SMALL_REST;
  if (incoming->reads_live)
    incoming->core = g_steal_pointer(&core);
  else
    read_rest(incoming, head, extent.whole);
  /* A core that cannot be read cannot prove whose it is. */
  bool may_be_its = live && (!incoming->core || is_core_of(incoming->core, live));
  const char *program = may_be_its       ? live_process_thread(live, live->pid)->name
                        : incoming->core ? incoming->core->command
                                         : NULL;
  incoming->program = g_strdup(program ? program : "unknown");
  incoming->forbids_cores = may_be_its && live->forbids_cores;
  if (!may_be_its || !incoming->core) return true;
  GString *facts = g_string_new(NULL);
  live_process_append_facts(live, incoming->core->arch->platform, facts);
  core_add_notes(incoming->core, g_string_free_to_bytes(facts));
  incoming->live = g_steal_pointer(&live);
  return true;
}

void incoming_close(Incoming *incoming) {
  g_clear_pointer(&incoming->core, core_close);
  g_clear_pointer(&incoming->live, live_process_close);
  g_clear_pointer(&incoming->taken, g_bytes_unref);
  g_clear_error(&incoming->problem);
  g_free(incoming->program);
}

G_DEFINE_AUTOPTR_CLEANUP_FUNC(ZSTD_CCtx, ZSTD_freeCCtx)

bool incoming_save_whole(const Incoming *incoming, int fd, uint64_t most, GError **error) {
  if (!incoming->taken) return fail(error, "the start of the core could not be buffered");
  g_autoptr(ZSTD_CCtx) packer = ZSTD_createCCtx();
  ZSTD_CCtx_setParameter(packer, ZSTD_c_compressionLevel, 1);
  ZSTD_CCtx_setParameter(packer, ZSTD_c_checksumFlag, true);
  ZSTD_CCtx_setParameter(packer, ZSTD_c_nbWorkers, (int)MIN(g_get_num_processors(), 8));
  g_autoptr(GString) chunk = g_string_new(NULL);
  g_autofree uint8_t *packed = g_malloc(CHUNK);
  ZSTD_inBuffer in = {0};
  in.src = g_bytes_get_data(incoming->taken, &in.size);
  for (uint64_t size = 0, left = 1; in.size || left;) {
    if (in.size && in.pos == in.size) {
      read_up_to(g_string_truncate(chunk, 0), CHUNK);
      in = (ZSTD_inBuffer){chunk->str, chunk->len, 0};
    }
    ZSTD_outBuffer out = {packed, CHUNK, 0};
    left = ZSTD_compressStream2(packer, &out, &in, in.size ? ZSTD_e_continue : ZSTD_e_end);
    if (ZSTD_isError(left)) return fail(error, "%s", ZSTD_getErrorName(left));
    if (size + out.pos > most) return fail(error, "there is no room for it");
    if (!write_sparse(fd, bytes_of(packed, out.pos), size) ||
        ftruncate(fd, (off_t)(size += out.pos)) != 0)
      return fail(error, "%s", g_strerror(errno));
  }
  return true;
}

void incoming_release(void) {
  close(STDIN_FILENO);
  open("/", O_RDONLY | O_CLOEXEC);
}
