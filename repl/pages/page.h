// A page is one HTML file that needs nothing else: it has the script and style of this folder, and
// the data of its sections as JSON. A zeroed page is empty.
#pragma once

#include "core/profile/profile.h"
#include "repl/language/command.h"

struct page {
    // Without this, a page has only the public columns, since it is passed on to others.
    bool shows_secrets;
    struct text sections;
    uint64_t rows; // The open section has this many rows.
};

void page_deinit(struct page *page);

#define AUTO_PAGE CLEANUP(page_deinit)

// These add a section of rows. page.js says which kinds there are.
void page_begin_rows(struct page *page, const char *kind, const char *title);
void page_add_row(struct page *page, const struct table *table, const struct cell *cells);
void page_end_rows(struct page *page);

void page_add_note(struct page *page, const char *title, const char *text);

// If the result is partial, this adds a warning that stands out.
void page_add_partial(struct page *page, const struct partial *partial);

// With `before`, which has a weight for each node, the flame graph is coloured by the change.
void page_add_flames(struct page *page, const char *title, const struct profile *profile,
                     const uint64_t *before);

// This fails unless a page could be written at the path. Call it before any long work.
struct error *page_check_path(struct session *session, const char *path) MUST_CHECK;

// The page is written as a result file. The program is the one that it describes, and may be NULL.
struct error *page_write(const struct page *page, struct session *session, const char *title,
                         const struct program *program, const char *path) MUST_CHECK;
