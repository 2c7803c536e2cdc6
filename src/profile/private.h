#pragma once

#include "coreinspect/profile/frameworks.h"

typedef enum {
  BLOCK_PROFILE,
  BLOCK_DEFINE,
  BLOCK_TYPE,
  BLOCK_LAYOUT,
  BLOCK_CAUSE,
  BLOCK_FRAMES,
  BLOCK_LIST,
  BLOCK_VALUE,
  BLOCK_KINDS
} BlockKind;

/* Where a stretch of a value stands in the file; a value may go on over several lines. */
typedef struct {
  size_t offset;
  unsigned line, column;
} Stretch;

typedef struct {
  char *key;
  GString *text;
  GArray *stretches;
  bool is_member; /* of a [layout] */
  bool is_of_any_frame;
  Expr *expr;   /* of an expression or a template */
  char **words; /* of a list; for a definition, its parameters */
} Entry;

typedef struct {
  BlockKind kind;
  char **names;
  unsigned line;
  GPtrArray *entries;
} Block;

struct Profile {
  char *origin, *text;
  const char *built_in_text; /* NULL for a user's profile */
  GPtrArray *blocks;         /* the first is the [profile] */
  GPtrArray *definitions;    /* Binding; each sees those before it */
};

/* Of a built-in profile, only the first block is parsed until it is found to apply. */
void profile_read_rest(Profile *profile);

const Entry *block_entry(const Block *block, const char *key);
const char *block_text(const Block *block, const char *key);
bool block_says(const Block *block, const char *key, const char *word);

/* "origin:line:column: message", for the byte at `column` (from 1) of an entry's value. */
char *profile_message(const Profile *profile, const Entry *entry, size_t column,
                      const char *message);

/* The innermost of the profile's definitions, or NULL. */
const Binding *profile_bindings(const Profile *profile);

/* A new array of the modules that a profile was detected in, and those that its `modules` names. */
GPtrArray *profile_all_modules(const Profile *profile, const Process *process, GPtrArray *detected);

bool any_name_matches(char *const *patterns, const char *name);

/* True if the frame's function is one that the block lists. */
bool frames_block_matches(const Block *block, const Evaluation *evaluation);

/* For a frame without a name: the class whose virtual function in the block's `slot` the frame is
 * in, or NULL. Gives the reason if a frame of the block might go unnoticed. */
Absence frame_class_by_vtable(const Block *block, const Evaluation *evaluation, const char **name);

typedef struct {
  const Profile *profile;
  GPtrArray *modules;     /* that it was detected in; each may have its own state */
  GPtrArray *all_modules; /* those, and the ones that its `modules` names */
  bool has_resolved;
  bool has_laid; /* some layout has fitted where at() put it */
  char *first_mistake;
  Frameworks *frameworks;
  const char *version; /* of the layouts that were last recognised, or NULL */
  unsigned check_depth;
} Framework;

struct Frameworks {
  Inspector *inspector;
  const GPtrArray *profiles;
  GArray *detected;   /* Framework */
  GHashTable *blocks; /* the [type] blocks that cover each Type */
  GPtrArray *handles; /* the names of those that say `handle = yes` */
  GHashTable *layout_types, *layout_blocks, *recognitions;
  GHashTable *derived_classes; /* an array of DynamicClass, by block and module */
  unsigned depth;
  uint64_t steps_left;
  bool explains_frames;
  Incident incident;
  const Framework *explainer;
  const Block *explained_by;
};

/* An evaluation for a new row or value, with all its steps before it. */
Evaluation frameworks_begin(Frameworks *frameworks, const Framework *framework,
                            const FormatOptions *format);

void frameworks_install_type_hooks(Frameworks *frameworks);

Value crash_fact(const Evaluation *evaluation, const char *name);
