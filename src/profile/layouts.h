/* Structures that a profile declares, for builds that have no DWARF. Nothing is read through one
 * before its `check` has held. */
#pragma once

#include "private.h"

/* False, with the mistake, if `text` is not "TYPE" or "TYPE @ OFFSET" with a type that is known. */
bool layout_check_member(const Profile *profile, const char *text, char **mistake);

/* The layout with this name in one version (which may be NULL), or NULL. */
Type *layout_type(Frameworks *frameworks, Framework *framework, Module *module, const char *name,
                  const char *version);

bool layout_starts_with_vector(Type *layout);

/* The block that a type was built from, or NULL. */
const Block *layout_block_of(const Frameworks *frameworks, Type *type);

extern const LayoutHooks layout_hooks;
