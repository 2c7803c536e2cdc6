/* Directories that stand for /, such as a sysroot. */
#pragma once

/* Keeps this root open from now on, since /proc/PID/root goes with its process. NULL is none. */
void root_hold(const char *root);

/* As open(2), with the path and every link in it resolved inside `root`. */
int root_open(const char *root, const char *path, int flags);
