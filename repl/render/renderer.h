// A renderer turns one table's rows into text, JSON Lines or CSV. Text from a dump stays inert in
// all three.
#pragma once

#include "core/base/partial.h"
#include "core/base/vector.h"
#include "repl/render/output.h"
#include "repl/render/table.h"

struct renderer {
    struct output *output;
    const struct table *table;
    struct text line;
    uint64_t rows;
    struct text_layout *layout;
    struct dashboard *dashboard;
};

void renderer_init(struct renderer *renderer, struct output *output, const struct table *table);
void renderer_deinit(struct renderer *renderer);

#define AUTO_RENDERER CLEANUP(renderer_deinit)

struct error *renderer_row(struct renderer *renderer, const struct cell *cells) MUST_CHECK;
struct error *renderer_end(struct renderer *renderer) MUST_CHECK;

// This renders a table of one row.
struct error *render_single(struct output *output, const struct table *table,
                            const struct cell *cells) MUST_CHECK;

// This writes the row that ends a partial result in JSON. It writes nothing in other formats, or
// for a whole result.
struct error *render_partial(struct output *output, const char *command,
                             const struct partial *partial) MUST_CHECK;

// The functions below are for renderer.c and for pages.
void append_json_string(struct text *line, const char *string);
void append_json_row(struct text *line, const struct table *table, const struct cell *cells);
void append_csv_row(struct text *line, const struct table *table, const struct cell *cells);
struct error *text_layout_row(struct renderer *renderer, const struct cell *cells) MUST_CHECK;
struct error *text_layout_end(struct renderer *renderer) MUST_CHECK;
struct error *dashboard_row(struct renderer *renderer, const struct cell *cells) MUST_CHECK;
void text_layout_destroy(struct text_layout *layout);
