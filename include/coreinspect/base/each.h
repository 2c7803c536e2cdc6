/* Loops over GLib's arrays, which must not grow or shrink meanwhile. */
#pragma once

#include <glib.h>

/* NOLINTBEGIN(bugprone-macro-parentheses): the arguments are a type and a name to declare. */
#define FOR_EACH_ELEMENT(Type, item, array) \
  for (Type *item = (void *)(array)->data;  \
       item && item != (Type *)(void *)(array)->data + (array)->len; item++)

#define FOR_EACH_POINTER(Type, item, array)                                    \
  for (Type * item, **item##_slot = (Type **)(array)->pdata;                   \
       item##_slot && (void **)item##_slot != (array)->pdata + (array)->len && \
       (item = *item##_slot, 1);                                               \
       item##_slot++)
/* NOLINTEND(bugprone-macro-parentheses) */
