#include "coreinspect/base/sparse.h"

#include <errno.h>
#include <unistd.h>

enum { PAGE_SIZE = 4096 };

bool write_sparse(int fd, Bytes bytes, uint64_t offset) {
  for (size_t start = 0, end = 0; start < bytes.size; start = end + PAGE_SIZE) {
    for (end = start; !bytes_are_zero(bytes_slice(bytes, end, PAGE_SIZE));) end += PAGE_SIZE;
    Bytes run = bytes_slice(bytes, start, end - start);
    ssize_t written = run.size ? pwrite(fd, run.data, run.size, (off_t)(offset + start)) : 0;
    if (written == (ssize_t)run.size) continue;
    if (written >= 0) errno = ENOSPC;
    return false;
  }
  return true;
}

bool write_sparse_file(int fd, const GString *contents) {
  return write_sparse(fd, bytes_of_string(contents), 0) && ftruncate(fd, (off_t)contents->len) == 0;
}
