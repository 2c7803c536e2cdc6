#include "builder.h"
#include "coreinspect/base/text.h"

bool builder_may_show(Builder *builder, PrivateData data) { return builder->options->shown & data; }

static void hide_user_names(Builder *builder, GString *text) {
  static const char *const homes[] = {"/home/", "/Users/"};
  for (size_t i = 0; i < G_N_ELEMENTS(homes); i++) {
    for (const char *home = text->str; (home = strstr(home, homes[i]));) {
      gssize name = (home - text->str) + (gssize)strlen(homes[i]);
      size_t length = strcspn(text->str + name, "/\"");
      if (length && !builder_may_show(builder, PRIVATE_HOME)) {
        g_string_erase(text, name, (gssize)length);
        g_string_insert(text, name, "USER");
      }
      home = text->str + name;
    }
  }
}

json_t *builder_text(Builder *builder, const char *text) {
  if (!text) return json_null();
  g_autoptr(GString) safe = g_string_new(NULL);
  text_append_escaped(safe, text, strlen(text), 0);
  hide_user_names(builder, safe);
  return json_stringn_nocheck(safe->str, safe->len);
}

json_t *builder_name(Builder *builder, const char *name) {
  if (!name) return json_null();
  json_t *string = g_hash_table_lookup(builder->names, name);
  if (!string)
    g_hash_table_insert(builder->names, (void *)name, string = builder_text(builder, name));
  return json_incref(string);
}

bool builder_may_show_number(Builder *builder, uint64_t number) {
  /* An address that the process had mapped reads as text only by chance. */
  return !bytes_read_as_text(&number, sizeof number) ||
         process_is_mapped(builder->process, number) || builder_may_show(builder, PRIVATE_STRINGS);
}

json_t *builder_address(Builder *builder, uint64_t address) {
  return builder_may_show_number(builder, address) ? json_hex(address) : json_null();
}

json_t *build_hidden(const Builder *builder) {
  static const char *const names[] = {"args", "env", "strings", "registers", "home", "messages"};
  json_t *hidden = json_array();
  for (size_t i = 0; i < G_N_ELEMENTS(names); i++)
    if (!(builder->options->shown & 1U << i)) json_array_append_new(hidden, json_string(names[i]));
  return hidden;
}
