#pragma once

#include "coreinspect/base/cursor.h"

/* As pwrite, but pages of zeros are passed over, to stay holes. False with errno set. */
bool write_sparse(int fd, Bytes bytes, uint64_t offset);
/* The same for all of an empty file. */
bool write_sparse_file(int fd, const GString *contents);
