/* The Markdown primitives behind page.h. Text from a core is only ever inside a code fence, a code
 * span or an HTML code element, where it cannot link, mention anyone or change the layout. */
#pragma once

#include "page.h"

void markdown_title(Page *page, const char *text);
/* `heading` may be NULL. It ends the block before it. */
void markdown_begin_block(Page *page, const char *heading, BlockRank rank);
void markdown_end_block(Page *page);
void markdown_note(Page *page, const char *text);
