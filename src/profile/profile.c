#include <errno.h>
#include <stdio.h>

#include "coreinspect/base/error.h"
#include "coreinspect/debuginfo/spelling.h"
#include "coreinspect/profile/built_in.h"
#include "layouts.h"

Profile *profile_load(const char *path, GError **error) {
  g_autofree char *text = g_malloc(PROFILE_MAX_BYTES + 1);
  FILE *file = fopen(path, "rbe");
  size_t size = file ? fread(text, 1, PROFILE_MAX_BYTES + 1, file) : 0;
  int reason = !file || ferror(file) ? errno : 0;
  if (file) fclose(file);
  if (reason)
    (void)fail(error, "cannot read the profile %s: %s", path, g_strerror(reason));
  else if (size > PROFILE_MAX_BYTES)
    (void)fail(error, "%s is too large for a profile, which may have 1 MiB", path);
  else
    return profile_parse(path, text, size, error);
  return NULL;
}

void profile_destroy(Profile *profile) {
  g_ptr_array_unref(profile->definitions);
  g_ptr_array_unref(profile->blocks);
  g_free(profile->origin);
  g_free(profile->text);
  g_free(profile);
}

static const Block *head_of(const Profile *profile) { return profile->blocks->pdata[0]; }

const char *profile_name(const Profile *profile) { return head_of(profile)->names[0]; }
bool profile_is_built_in(const Profile *profile) { return profile->built_in_text; }
const char *profile_origin(const Profile *profile) { return profile->origin; }
const char *profile_text(const Profile *profile) {
  return profile->built_in_text ? profile->built_in_text : profile->text;
}

const char *profile_description(const Profile *profile) {
  const char *description = block_text(head_of(profile), "description");
  return description ? description : "";
}

static gboolean has_same_name(const void *a, const void *b) {
  return strcmp(profile_name(a), profile_name(b)) == 0;
}

GPtrArray *profiles_load(char *const *paths, GError **error) {
  g_autoptr(GPtrArray) profiles = g_ptr_array_new_with_free_func((GDestroyNotify)profile_destroy);
  for (; paths && *paths; paths++) {
    Profile *profile = profile_load(*paths, error);
    if (!profile) return NULL;
    g_ptr_array_add(profiles, profile);
  }
  for (const BuiltInProfile *source = built_in_profiles; source->text; source++) {
    const char *second_block = strstr(strstr(source->text, "[profile"), "\n[");
    g_autoptr(Profile) profile =
        profile_parse(source->origin, source->text, second_block - source->text, error);
    if (!profile) return NULL;
    profile->built_in_text = source->text;
    if (!g_ptr_array_find_with_equal_func(profiles, profile, has_same_name, NULL))
      g_ptr_array_add(profiles, g_steal_pointer(&profile));
  }
  return g_steal_pointer(&profiles);
}

void profile_read_rest(Profile *profile) {
  const char *text = profile->built_in_text;
  if (!text || profile->blocks->len > 1) return;
  g_autoptr(GError) error = NULL;
  g_autoptr(Profile) whole = profile_parse(profile->origin, text, strlen(text), &error);
  g_assert_no_error(error);
  Profile head = *profile;
  *profile = *whole;
  *whole = head;
  profile->built_in_text = text;
}

const Entry *block_entry(const Block *block, const char *key) {
  FOR_EACH_POINTER (const Entry, entry, block->entries)
    if (strcmp(entry->key, key) == 0) return entry;
  return NULL;
}

const char *block_text(const Block *block, const char *key) {
  const Entry *entry = block_entry(block, key);
  return entry ? entry->text->str : NULL;
}

bool block_says(const Block *block, const char *key, const char *word) {
  return g_strcmp0(block_text(block, key), word) == 0;
}

char *profile_message(const Profile *profile, const Entry *entry, size_t column,
                      const char *message) {
  size_t offset = CLAMP(column, 1, entry->text->len + 1) - 1;
  const Stretch *stretch = &g_array_index(entry->stretches, Stretch, entry->stretches->len - 1);
  while (stretch->offset > offset) stretch--;
  glong characters =
      g_utf8_strlen(entry->text->str + stretch->offset, (gssize)(offset - stretch->offset));
  return g_strdup_printf("%s:%u:%ld: %s", profile->origin, stretch->line,
                         stretch->column + characters, message);
}

const Binding *profile_bindings(const Profile *profile) {
  const GPtrArray *definitions = profile->definitions;
  return definitions->len ? definitions->pdata[definitions->len - 1] : NULL;
}

bool any_name_matches(char *const *patterns, const char *name) {
  for (; name && *patterns; patterns++)
    if (name_matches(*patterns, name)) return true;
  return false;
}
