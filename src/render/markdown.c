#include "markdown.h"

#include <string.h>

#include "coreinspect/base/text.h"

/* Kept free for the blocks that a ticket cannot do without, and for the closing notes. */
enum { ROOM_FOR_ESSENTIALS = 10, ROOM_FOR_NOTES = 400, LONGEST_HEADING = 300 };

/* Backticks, one more than the longest run in `text`, and at least `fewest`. */
static char *fence_for(const char *text, size_t fewest) {
  size_t length = fewest;
  for (const char *at = text; (at = strchr(at, '`')); at += strspn(at, "`"))
    length = MAX(length, strspn(at, "`") + 1);
  return g_strnfill(length, '`');
}

static char *shortened(const char *text) {
  char *safe = text_escape(text);
  if (g_utf8_strlen(safe, -1) > LONGEST_HEADING)
    *g_utf8_offset_to_pointer(safe, LONGEST_HEADING) = '\0';
  return safe;
}

void markdown_title(Page *page, const char *text) {
  markdown_end_block(page);
  g_autofree char *safe = shortened(text);
  g_autofree char *fence = fence_for(safe, 1);
  const char *pad = fence[1] ? " " : "";
  g_string_append_printf(page->out, "### %s%s%s%s%s\n", fence, pad, safe, pad, fence);
  markdown_begin_block(page, NULL, BLOCK_OPEN);
}

void markdown_begin_block(Page *page, const char *heading, BlockRank rank) {
  markdown_end_block(page);
  page->document = page->out;
  page->out = g_string_new(NULL);
  page->heading = heading ? shortened(heading) : NULL;
  page->rank = rank;
}

/* Cuts whole lines off the end, to leave at most `room` bytes. */
static void cut_to_fit(Page *page, GString *block, size_t room) {
  if (block->len <= room) return;
  const char *end = g_strrstr_len(block->str, (gssize)room, "\n");
  size_t kept = end ? end - block->str + 1 : 0;
  for (size_t i = kept; i < block->len; i++) page->lines_left_out += block->str[i] == '\n';
  g_string_append(g_string_truncate(block, kept), kept ? "...\n" : "");
}

void markdown_end_block(Page *page) {
  enum { MARKUP = 80 };
  if (!page->document) return;
  g_autoptr(GString) block = page->out;
  g_autofree char *heading = g_steal_pointer(&page->heading);
  GString *out = page->out = g_steal_pointer(&page->document);
  g_autofree char *label = heading ? g_markup_escape_text(heading, -1) : g_strdup("");
  g_autofree char *fence = fence_for(block->str, 3);
  size_t limit = page->options->max_characters;
  size_t used = out->len + strlen(label) + 2 * strlen(fence) + MARKUP + ROOM_FOR_NOTES +
                (page->rank == BLOCK_ESSENTIAL ? 0 : limit / ROOM_FOR_ESSENTIALS);
  /* The summary leaves half of the room to the crashed thread. */
  size_t room = limit > used ? (limit - used) / (heading ? 1 : 2) : 0;
  if (limit && block->len > room && page->rank == BLOCK_COLLAPSED) {
    page->blocks_left_out++;
    return;
  }
  if (limit) cut_to_fit(page, block, room);
  if (!block->len) return;
  if (heading)
    g_string_append_printf(out, "\n<details%s><summary><code>%s</code></summary>\n",
                           page->rank == BLOCK_OPEN ? " open" : "", label);
  g_string_append_printf(out, "\n%stext\n%s%s\n%s", fence, block->str, fence,
                         heading ? "\n</details>\n" : "");
}

void markdown_note(Page *page, const char *text) {
  markdown_end_block(page);
  g_string_append_printf(page->out, "\n%s\n", text);
}
