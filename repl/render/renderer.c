#include "repl/render/renderer.h"

#define PARTIAL_COLUMNS(PUBLIC, SECRET, FOR_PEOPLE)                                                \
    PUBLIC(command, CELL_TEXT, 0)                                                                  \
    SECRET(cause, CELL_TEXT, 0)                                                                    \
    PUBLIC(address, CELL_ADDRESS, 0)                                                               \
    PUBLIC(bytes_skipped, CELL_SIZE, 0)                                                            \
    PUBLIC(places, CELL_COUNT, 0)
DEFINE_ROW(partial_row, PARTIAL_COLUMNS);

static const struct table partial_table = {
    .name = "partial",
    COLUMNS(PARTIAL_COLUMNS),
};

void renderer_init(struct renderer *renderer, struct output *output, const struct table *table)
{
    *renderer = (struct renderer){.output = output, .table = table};
}

void renderer_deinit(struct renderer *renderer)
{
    text_layout_destroy(TAKE(renderer->layout));
    free(TAKE(renderer->dashboard));
    text_deinit(&renderer->line);
}

static struct error *write_csv_header(struct renderer *renderer)
{
    const struct table *table = renderer->table;
    struct cell names[MOST_COLUMNS];
    for (size_t i = 0; i < table->column_count; i++)
        names[i] = cell_text(table->columns[i].name);
    text_truncate(&renderer->line, 0);
    append_csv_row(&renderer->line, table, names);
    return output_write(renderer->output, &renderer->line);
}

static struct error *write_row(struct renderer *renderer, const struct cell *cells)
{
    enum format format = renderer->output->format;
    if (format == FORMAT_TEXT)
        return text_layout_row(renderer, cells);
    if (format == FORMAT_CSV && renderer->rows == 0)
        TRY(write_csv_header(renderer));
    text_truncate(&renderer->line, 0);
    if (format == FORMAT_JSON)
        append_json_row(&renderer->line, renderer->table, cells);
    else
        append_csv_row(&renderer->line, renderer->table, cells);
    return output_write(renderer->output, &renderer->line);
}

struct error *renderer_row(struct renderer *renderer, const struct cell *cells)
{
    TRY(write_row(renderer, cells));
    renderer->rows++;
    return renderer->table->streams ? output_flush(renderer->output) : NULL;
}

struct error *renderer_end(struct renderer *renderer)
{
    enum format format = renderer->output->format;
    if (format == FORMAT_CSV && renderer->rows == 0 && renderer->table->column_count > 0)
        return write_csv_header(renderer);
    return format == FORMAT_TEXT ? text_layout_end(renderer) : NULL;
}

struct error *render_single(struct output *output, const struct table *table,
                            const struct cell *cells)
{
    AUTO_RENDERER struct renderer renderer;
    renderer_init(&renderer, output, table);
    TRY(renderer_row(&renderer, cells));
    return renderer_end(&renderer);
}

struct error *render_partial(struct output *output, const char *command,
                             const struct partial *partial)
{
    if (output->format != FORMAT_JSON || !is_partial(partial))
        return NULL;
    struct partial_row row = {
        .command = cell_text(command),
        .cause = cell_text(partial->cause),
        .address = cell_if(partial->address, cell_address(partial->address)),
        .bytes_skipped = cell_if(partial->bytes_skipped, cell_size(partial->bytes_skipped)),
        .places = cell_count(partial->places)};
    return render_single(output, &partial_table, row.cells);
}
