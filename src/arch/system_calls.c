/* The names of Linux's system calls, by number. */
#include "system_calls.h"

#include <glib.h>
#include <string.h>

/* From this number on, all CPUs agree. */
enum { FIRST_SHARED = 424 };

/* clang-format off */
static const char *const of_x86_64[] = {
    "read", "write", "open", "close", "stat", "fstat", "lstat", "poll", "lseek", "mmap", "mprotect",
    "munmap", "brk", "rt_sigaction", "rt_sigprocmask", "rt_sigreturn", "ioctl", "pread64",
    "pwrite64", "readv", "writev", "access", "pipe", "select", "sched_yield", "mremap", "msync",
    "mincore", "madvise", "shmget", "shmat", "shmctl", "dup", "dup2", "pause", "nanosleep",
    "getitimer", "alarm", "setitimer", "getpid", "sendfile", "socket", "connect", "accept",
    "sendto", "recvfrom", "sendmsg", "recvmsg", "shutdown", "bind", "listen", "getsockname",
    "getpeername", "socketpair", "setsockopt", "getsockopt", "clone", "fork", "vfork", "execve",
    "exit", "wait4", "kill", "uname", "semget", "semop", "semctl", "shmdt", "msgget", "msgsnd",
    "msgrcv", "msgctl", "fcntl", "flock", "fsync", "fdatasync", "truncate", "ftruncate", "getdents",
    "getcwd", "chdir", "fchdir", "rename", "mkdir", "rmdir", "creat", "link", "unlink", "symlink",
    "readlink", "chmod", "fchmod", "chown", "fchown", "lchown", "umask", "gettimeofday",
    "getrlimit", "getrusage", "sysinfo", "times", "ptrace", "getuid", "syslog", "getgid", "setuid",
    "setgid", "geteuid", "getegid", "setpgid", "getppid", "getpgrp", "setsid", "setreuid",
    "setregid", "getgroups", "setgroups", "setresuid", "getresuid", "setresgid", "getresgid",
    "getpgid", "setfsuid", "setfsgid", "getsid", "capget", "capset", "rt_sigpending",
    "rt_sigtimedwait", "rt_sigqueueinfo", "rt_sigsuspend", "sigaltstack", "utime", "mknod",
    "uselib", "personality", "ustat", "statfs", "fstatfs", "sysfs", "getpriority", "setpriority",
    "sched_setparam", "sched_getparam", "sched_setscheduler", "sched_getscheduler",
    "sched_get_priority_max", "sched_get_priority_min", "sched_rr_get_interval", "mlock", "munlock",
    "mlockall", "munlockall", "vhangup", "modify_ldt", "pivot_root", "_sysctl", "prctl",
    "arch_prctl", "adjtimex", "setrlimit", "chroot", "sync", "acct", "settimeofday", "mount",
    "umount2", "swapon", "swapoff", "reboot", "sethostname", "setdomainname", "iopl", "ioperm",
    "create_module", "init_module", "delete_module", "get_kernel_syms", "query_module", "quotactl",
    "nfsservctl", "getpmsg", "putpmsg", "afs_syscall", "tuxcall", "security", "gettid", "readahead",
    "setxattr", "lsetxattr", "fsetxattr", "getxattr", "lgetxattr", "fgetxattr", "listxattr",
    "llistxattr", "flistxattr", "removexattr", "lremovexattr", "fremovexattr", "tkill", "time",
    "futex", "sched_setaffinity", "sched_getaffinity", "set_thread_area", "io_setup", "io_destroy",
    "io_getevents", "io_submit", "io_cancel", "get_thread_area", "lookup_dcookie", "epoll_create",
    "epoll_ctl_old", "epoll_wait_old", "remap_file_pages", "getdents64", "set_tid_address",
    "restart_syscall", "semtimedop", "fadvise64", "timer_create", "timer_settime", "timer_gettime",
    "timer_getoverrun", "timer_delete", "clock_settime", "clock_gettime", "clock_getres",
    "clock_nanosleep", "exit_group", "epoll_wait", "epoll_ctl", "tgkill", "utimes", "vserver",
    "mbind", "set_mempolicy", "get_mempolicy", "mq_open", "mq_unlink", "mq_timedsend",
    "mq_timedreceive", "mq_notify", "mq_getsetattr", "kexec_load", "waitid", "add_key",
    "request_key", "keyctl", "ioprio_set", "ioprio_get", "inotify_init", "inotify_add_watch",
    "inotify_rm_watch", "migrate_pages", "openat", "mkdirat", "mknodat", "fchownat", "futimesat",
    "newfstatat", "unlinkat", "renameat", "linkat", "symlinkat", "readlinkat", "fchmodat",
    "faccessat", "pselect6", "ppoll", "unshare", "set_robust_list", "get_robust_list", "splice",
    "tee", "sync_file_range", "vmsplice", "move_pages", "utimensat", "epoll_pwait", "signalfd",
    "timerfd_create", "eventfd", "fallocate", "timerfd_settime", "timerfd_gettime", "accept4",
    "signalfd4", "eventfd2", "epoll_create1", "dup3", "pipe2", "inotify_init1", "preadv", "pwritev",
    "rt_tgsigqueueinfo", "perf_event_open", "recvmmsg", "fanotify_init", "fanotify_mark",
    "prlimit64", "name_to_handle_at", "open_by_handle_at", "clock_adjtime", "syncfs", "sendmmsg",
    "setns", "getcpu", "process_vm_readv", "process_vm_writev", "kcmp", "finit_module",
    "sched_setattr", "sched_getattr", "renameat2", "seccomp", "getrandom", "memfd_create",
    "kexec_file_load", "bpf", "execveat", "userfaultfd", "membarrier", "mlock2", "copy_file_range",
    "preadv2", "pwritev2", "pkey_mprotect", "pkey_alloc", "pkey_free", "statx", "io_pgetevents",
    "rseq"};

static const char *const generic[] = {
    "io_setup", "io_destroy", "io_submit", "io_cancel", "io_getevents", "setxattr", "lsetxattr",
    "fsetxattr", "getxattr", "lgetxattr", "fgetxattr", "listxattr", "llistxattr", "flistxattr",
    "removexattr", "lremovexattr", "fremovexattr", "getcwd", "lookup_dcookie", "eventfd2",
    "epoll_create1", "epoll_ctl", "epoll_pwait", "dup", "dup3", "fcntl", "inotify_init1",
    "inotify_add_watch", "inotify_rm_watch", "ioctl", "ioprio_set", "ioprio_get", "flock",
    "mknodat", "mkdirat", "unlinkat", "symlinkat", "linkat", "renameat", "umount2", "mount",
    "pivot_root", "nfsservctl", "statfs", "fstatfs", "truncate", "ftruncate", "fallocate",
    "faccessat", "chdir", "fchdir", "chroot", "fchmod", "fchmodat", "fchownat", "fchown", "openat",
    "close", "vhangup", "pipe2", "quotactl", "getdents64", "lseek", "read", "write", "readv",
    "writev", "pread64", "pwrite64", "preadv", "pwritev", "sendfile", "pselect6", "ppoll",
    "signalfd4", "vmsplice", "splice", "tee", "readlinkat", "newfstatat", "fstat", "sync", "fsync",
    "fdatasync", "sync_file_range", "timerfd_create", "timerfd_settime", "timerfd_gettime",
    "utimensat", "acct", "capget", "capset", "personality", "exit", "exit_group", "waitid",
    "set_tid_address", "unshare", "futex", "set_robust_list", "get_robust_list", "nanosleep",
    "getitimer", "setitimer", "kexec_load", "init_module", "delete_module", "timer_create",
    "timer_gettime", "timer_getoverrun", "timer_settime", "timer_delete", "clock_settime",
    "clock_gettime", "clock_getres", "clock_nanosleep", "syslog", "ptrace", "sched_setparam",
    "sched_setscheduler", "sched_getscheduler", "sched_getparam", "sched_setaffinity",
    "sched_getaffinity", "sched_yield", "sched_get_priority_max", "sched_get_priority_min",
    "sched_rr_get_interval", "restart_syscall", "kill", "tkill", "tgkill", "sigaltstack",
    "rt_sigsuspend", "rt_sigaction", "rt_sigprocmask", "rt_sigpending", "rt_sigtimedwait",
    "rt_sigqueueinfo", "rt_sigreturn", "setpriority", "getpriority", "reboot", "setregid", "setgid",
    "setreuid", "setuid", "setresuid", "getresuid", "setresgid", "getresgid", "setfsuid",
    "setfsgid", "times", "setpgid", "getpgid", "getsid", "setsid", "getgroups", "setgroups",
    "uname", "sethostname", "setdomainname", "getrlimit", "setrlimit", "getrusage", "umask",
    "prctl", "getcpu", "gettimeofday", "settimeofday", "adjtimex", "getpid", "getppid", "getuid",
    "geteuid", "getgid", "getegid", "gettid", "sysinfo", "mq_open", "mq_unlink", "mq_timedsend",
    "mq_timedreceive", "mq_notify", "mq_getsetattr", "msgget", "msgctl", "msgrcv", "msgsnd",
    "semget", "semctl", "semtimedop", "semop", "shmget", "shmctl", "shmat", "shmdt", "socket",
    "socketpair", "bind", "listen", "accept", "connect", "getsockname", "getpeername", "sendto",
    "recvfrom", "setsockopt", "getsockopt", "shutdown", "sendmsg", "recvmsg", "readahead", "brk",
    "munmap", "mremap", "add_key", "request_key", "keyctl", "clone", "execve", "mmap", "fadvise64",
    "swapon", "swapoff", "mprotect", "msync", "mlock", "munlock", "mlockall", "munlockall",
    "mincore", "madvise", "remap_file_pages", "mbind", "get_mempolicy", "set_mempolicy",
    "migrate_pages", "move_pages", "rt_tgsigqueueinfo", "perf_event_open", "accept4", "recvmmsg",
    NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL, NULL,
    "wait4", "prlimit64", "fanotify_init", "fanotify_mark", "name_to_handle_at",
    "open_by_handle_at", "clock_adjtime", "syncfs", "setns", "sendmmsg", "process_vm_readv",
    "process_vm_writev", "kcmp", "finit_module", "sched_setattr", "sched_getattr", "renameat2",
    "seccomp", "getrandom", "memfd_create", "bpf", "execveat", "userfaultfd", "membarrier",
    "mlock2", "copy_file_range", "preadv2", "pwritev2", "pkey_mprotect", "pkey_alloc", "pkey_free",
    "statx", "io_pgetevents", "rseq", "kexec_file_load"};

static const char *const shared[] = {
    "pidfd_send_signal", "io_uring_setup", "io_uring_enter", "io_uring_register", "open_tree",
    "move_mount", "fsopen", "fsconfig", "fsmount", "fspick", "pidfd_open", "clone3", "close_range",
    "openat2", "pidfd_getfd", "faccessat2", "process_madvise", "epoll_pwait2", "mount_setattr",
    "quotactl_fd", "landlock_create_ruleset", "landlock_add_rule", "landlock_restrict_self",
    "memfd_secret", "process_mrelease", "futex_waitv", "set_mempolicy_home_node", "cachestat",
    "fchmodat2", "map_shadow_stack", "futex_wake", "futex_wait", "futex_requeue", "statmount",
    "listmount", "lsm_get_self_attr", "lsm_set_self_attr", "lsm_list_modules", "mseal"};

/* The other CPUs each have a table of their own. Here is what a thread may be found waiting in or
 * sending a signal with. The variants for wider times and offsets go by the plain name. */
static const struct {
  const char *name;
  int16_t numbers[OLD_TABLES];
} of_old_tables[] = {
    {"read", {3, 3, 3, 3}}, {"write", {4, 4, 4, 4}}, {"readv", {145, 145, 145, 145}},
    {"writev", {146, 146, 146, 146}}, {"pread64", {180, 180, 179, 180}},
    {"pwrite64", {181, 181, 180, 181}}, {"open", {5, 5, 5, 5}}, {"openat", {295, 322, 286, 288}},
    {"ioctl", {54, 54, 54, 54}}, {"fcntl", {55, 55, 55, 55}}, {"flock", {143, 143, 143, 143}},
    {"pause", {29, 29, 29, 29}}, {"poll", {168, 168, 167, 168}}, {"ppoll", {309, 336, 281, 302}},
    {"select", {82, -1, 82, 142}}, {"pselect6", {308, 335, 280, 301}},
    {"epoll_wait", {256, 252, 238, 251}}, {"epoll_pwait", {319, 346, 303, 312}},
    {"wait4", {114, 114, 114, 114}}, {"waitid", {284, 280, 272, 281}}, {"waitpid", {7, -1, 7, -1}},
    {"futex", {240, 240, 221, 238}}, {"nanosleep", {162, 162, 162, 162}},
    {"clock_nanosleep", {267, 265, 248, 262}}, {"restart_syscall", {0, 0, 0, 7}},
    {"rt_sigsuspend", {179, 179, 178, 179}}, {"rt_sigtimedwait", {177, 177, 176, 177}},
    {"msgrcv", {401, 302, 401, 401}}, {"semop", {-1, 298, -1, -1}},
    {"semtimedop", {-1, 312, 392, 392}}, {"ipc", {117, -1, 117, 117}},
    {"socketcall", {102, -1, 102, 102}}, {"accept", {-1, 285, 330, -1}},
    {"accept4", {364, 366, 344, 364}}, {"connect", {362, 283, 328, 362}},
    {"send", {-1, 289, 334, -1}}, {"sendto", {369, 290, 335, 369}},
    {"sendmsg", {370, 296, 341, 370}}, {"recv", {-1, 291, 336, -1}},
    {"recvfrom", {371, 292, 337, 371}}, {"recvmsg", {372, 297, 342, 372}},
    {"recvmmsg", {337, 365, 343, 357}}, {"io_getevents", {247, 245, 229, 245}},
    {"clone", {120, 120, 120, 120}}, {"fcntl", {221, 221, -1, -1}}, {"select", {142, 142, 142, -1}},
    {"futex", {422, 422, -1, -1}}, {"ppoll", {414, 414, -1, -1}}, {"pselect6", {413, 413, -1, -1}},
    {"clock_nanosleep", {407, 407, -1, -1}}, {"rt_sigtimedwait", {421, 421, -1, -1}},
    {"semtimedop", {420, 420, -1, -1}}, {"recvmmsg", {417, 417, -1, -1}},
    {"sendfile", {187, 187, 186, 187}}, {"sendfile", {239, 239, -1, -1}},
    {"sendmmsg", {345, 374, 349, 358}}, {"splice", {313, 340, 283, 306}},
    {"msgsnd", {400, 301, 400, 400}},
    {"kill", {37, 37, 37, 37}}, {"tkill", {238, 238, 208, 237}}, {"tgkill", {270, 268, 250, 241}},
    {"rt_sigqueueinfo", {178, 178, 177, 178}}, {"rt_tgsigqueueinfo", {335, 363, 322, 330}}};

static const char *const blocking[] = {
    "read", "write", "readv", "writev", "pread64", "pwrite64", "open", "openat", "ioctl", "fcntl",
    "flock", "pause", "poll", "ppoll", "select", "pselect6", "epoll_wait", "epoll_pwait", "wait4",
    "waitid", "waitpid", "futex", "nanosleep", "clock_nanosleep", "restart_syscall",
    "rt_sigsuspend", "rt_sigtimedwait", "msgrcv", "semop", "semtimedop", "ipc", "socketcall",
    "accept", "accept4", "connect", "send", "sendto", "sendmsg", "recv", "recvfrom", "recvmsg",
    "recvmmsg", "io_getevents", "clone", "io_uring_enter", "clone3", "epoll_pwait2", "msgsnd",
    "sendfile", "sendmmsg", "splice", "vmsplice", "tee", "pwritev", "pwritev2", "mq_timedsend",
    "mq_timedreceive", "futex_waitv", "io_pgetevents"};
/* clang-format on */

static const char *name_in(const char *const *names, uint64_t count, uint64_t number) {
  if (number < count) return names[number];
  return number - FIRST_SHARED < G_N_ELEMENTS(shared) ? shared[number - FIRST_SHARED] : NULL;
}

const char *x86_64_system_call_name(int64_t number) {
  return name_in(of_x86_64, G_N_ELEMENTS(of_x86_64), number);
}

const char *generic_system_call_name(int64_t number) {
  return name_in(generic, G_N_ELEMENTS(generic), number);
}

const char *old_system_call_name(OldTable table, int64_t number) {
  for (size_t i = 0; number >= 0 && i < G_N_ELEMENTS(of_old_tables); i++)
    if (of_old_tables[i].numbers[table] == number) return of_old_tables[i].name;
  return name_in(NULL, 0, number);
}

bool system_call_may_block(const char *name) {
  for (size_t i = 0; name && i < G_N_ELEMENTS(blocking); i++)
    if (strcmp(name, blocking[i]) == 0) return true;
  return false;
}
