// A page is one HTML file that needs nothing else: it has the script and style of this folder, and
// the data of its sections as JSON. A zeroed page is empty.
#pragma once

#include "core/profile/retained.h"
#include "repl/language/command.h"

// A page is passed on to others, so by default it has only the public columns.
enum disclosure {
    DISCLOSE_PUBLIC,
    DISCLOSE_SHORT_NAMES, // The page also has as much of each thread's name as `ps` shows.
    DISCLOSE_ALL,
};

struct page {
    enum disclosure disclosure;
    struct text sections;
    uint64_t rows; // The open section has this many rows.
};

void page_deinit(struct page *page);

#define AUTO_PAGE CLEANUP(page_deinit)

// These add a section of rows. page.js says which kinds there are.
void page_begin_rows(struct page *page, const char *kind, const char *title);
void page_add_row(struct page *page, const struct table *table, const struct cell *cells);
void page_end_rows(struct page *page);
void page_end_rows_with(struct page *page, const char *note);

void page_add_note(struct page *page, const char *title, const char *text);

// If the result is partial, this puts a warning at the head of the latest section.
void page_add_partial(struct page *page, const struct partial *partial);

struct flames {
    const struct profile *profile;
    const char *counted; // This is a noun for what the weights count, such as "sample", or NULL.
    // With a weight for each node in an earlier profile, the graph is coloured by the change.
    const uint64_t *before;
    const retained_marks *marks; // Other sections may link to these frames. It may be NULL.
};

void page_add_flames(struct page *page, const char *title, struct flames flames);

// These serve a section of another shape. The first opens its object, which the caller must close,
// and the second appends the members of a flame graph, each after a comma.
void page_begin_section(struct page *page, const char *kind, const char *title);
void page_append_flames(struct page *page, struct flames flames);

// This says when a page was drawn and from which process, since its reader has no other way to
// know. The program may be NULL.
void text_append_origin(struct text *origin, const struct program *program);

// This fails unless a page could be written at the path. Call it before any long work.
struct error *page_check_path(struct session *session, const char *path) MUST_CHECK;

// The page is written as a result file. The program is the one that it describes, and may be NULL.
struct error *page_write(const struct page *page, struct session *session, const char *title,
                         const struct program *program, const char *path) MUST_CHECK;
