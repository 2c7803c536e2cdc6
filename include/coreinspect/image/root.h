/* Directories that stand for /, such as a sysroot. */
#pragma once

/* Keeps this root open from now on, since /proc/PID/root goes with its process. NULL is none. */
void root_hold(const char *root);

/* From now on, `path` in the root that is held is this open file, which it takes over. A process
 * keeps the files that it has mapped even if they are deleted, or outside its chroot. */
void root_hold_file(const char *path, int fd);

/* As open(2), with the path and every link in it resolved inside `root`. */
int root_open(const char *root, const char *path, int flags);
