/* A profile: a text file that describes a framework. docs/profiles.md is its reference. */
#pragma once

#include "coreinspect/expr/expr.h"

enum { PROFILE_MAX_BYTES = 1 << 20 };

typedef struct Profile Profile;

/* `origin` names the text in messages, which have the form "origin:line:column: mistake". */
Profile *profile_parse(const char *origin, const char *text, size_t size, GError **error);
Profile *profile_load(const char *path, GError **error);
void profile_destroy(Profile *profile);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(Profile, profile_destroy)

const char *profile_name(const Profile *profile);
const char *profile_description(const Profile *profile);
bool profile_is_built_in(const Profile *profile);
const char *profile_origin(const Profile *profile);
const char *profile_text(const Profile *profile);

/* The files, and then each built-in profile that none of them replaces by having its name. */
GPtrArray *profiles_load(char *const *paths, GError **error);

/* Resolves every name against a core or a binary. Appends one message for each that fails, and
 * returns how many expressions and patterns were checked. */
unsigned profile_check(Profile *profile, Inspector *inspector, GPtrArray *messages);
