// One HTML file that needs nothing else: the script and style of this folder, and the data of its
// sections as JSON. A zeroed page is empty.
#pragma once

#include "core/profile/profile.h"
#include "repl/language/command.h"

struct page {
    bool shows_secrets; // A page is passed on, so otherwise it has only the public columns.
    struct text sections;
    uint64_t rows; // of the open section
};

void page_deinit(struct page *page);

#define AUTO_PAGE CLEANUP(page_deinit)

// A section of rows. page.js says which kinds there are.
void page_begin_rows(struct page *page, const char *kind, const char *title);
void page_add_row(struct page *page, const struct table *table, const struct cell *cells);
void page_end_rows(struct page *page);

void page_add_note(struct page *page, const char *title, const char *text);

// A warning that stands out, if the result is partial.
void page_add_partial(struct page *page, const struct partial *partial);

// With `before`, which has a weight for each node, it is coloured by the change.
void page_add_flames(struct page *page, const char *title, const struct profile *profile,
                     const uint64_t *before);

// Fails unless a page could be written there. Call it before any long work.
struct error *page_check_path(struct session *session, const char *path) MUST_CHECK;

// As a result file. The program is what the page is of, and may be NULL.
struct error *page_write(const struct page *page, struct session *session, const char *title,
                         const struct program *program, const char *path) MUST_CHECK;
