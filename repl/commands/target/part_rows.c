#include "repl/commands/target/part_rows.h"

#include "core/target/own_file.h"

struct level {
    struct part_rows *rows;
    const char *path; // The path names the value that is being opened.
    struct cell offset;
    uint64_t depth;
    struct text field;
    struct text buffer;
};

static struct error *emit_display(struct part_rows *rows, struct cell offset, const char *field,
                                  struct value value, const struct display *display)
{
    if (rows->describe)
        rows->describe(rows, value, display);
    return emit(rows->call, part_row, .offset = offset, .field = cell_text(field),
                .type = cell_text(display->type), .value = display->value,
                .shown_value = display->for_people, .number = display->number,
                .address = display->points_to, .type_id = display->type_id,
                .added = {rows->extra[0], rows->extra[1]});
}

struct error *emit_whole(struct part_rows *rows, struct value value)
{
    AUTO_TEXT struct text buffer = {0};
    struct display display;
    TRY(display_value(rows->call->program, value, rows->depth ? DISPLAY_BRIEF : DISPLAY_FULL,
                      &buffer, &display));
    return emit_display(rows, cell_unknown(), NULL, value, &display);
}

struct error *display_or_skip(struct call *call, struct value value, struct text *buffer,
                              struct display *display)
{
    AUTO_ERROR struct error *error =
        display_value(call->program, value, DISPLAY_BRIEF, buffer, display);
    if (error_is_fatal(error))
        return TAKE(error);
    if (error) {
        *display = (struct display){.type = value.type->name};
        partial_add(&call->partial, error->address,
                    error->code == ERROR_FAULT ? value.type->size : 0, "%s", error->message);
    }
    return NULL;
}

static struct error *open_level(struct level level, struct value value);

static bool is_past_count(const struct part_rows *rows)
{
    return rows->count.kind != CELL_UNKNOWN && rows->seen > rows->skip &&
           rows->seen - rows->skip > rows->count.bits;
}

static struct error *emit_part(void *context, const struct part *part)
{
    struct level *level = context;
    struct part_rows *rows = level->rows;
    if (!level->path[0] && rows->seen++ < rows->skip)
        return NULL;
    if (!level->path[0] && is_past_count(rows))
        return error_stop();
    struct display display;
    TRY(display_or_skip(level->rows->call, part->value, &level->buffer, &display));
    text_truncate(&level->field, 0);
    text_append(&level->field, level->path);
    text_append(&level->field, level->path[0] && part->name[0] != '[' ? "." : "");
    text_append(&level->field, part->name);
    TRY(text_check(&level->field));

    // An offset is from the start of the outermost value, so there is none beyond a pointer.
    bool inside = level->offset.kind != CELL_UNKNOWN && part->offset.kind != CELL_UNKNOWN;
    struct cell offset = cell_if(inside, cell_unsigned(level->offset.bits + part->offset.bits));
    TRY(emit_display(level->rows, offset, level->field.data, part->value, &display));
    if (level->depth <= 1 || part->is_static)
        return NULL;
    struct level inner = {level->rows,
                          level->field.data,
                          cell_if(!type_is_address(part->value.type), offset),
                          level->depth - 1,
                          {0},
                          {0}};
    struct error *error = open_level(inner, part->value);
    if (error && (error->code == ERROR_FAULT || error->code == ERROR_CORRUPT)) {
        partial_add(&level->rows->call->partial, error->address, 0, "%s", error->message);
        error_destroy(TAKE(error));
    }
    return error;
}

static struct error *open_level(struct level level, struct value value)
{
    struct error *error =
        value_each_part(level.rows->call->program, value, level.rows->options, emit_part, &level);
    text_deinit(&level.field);
    text_deinit(&level.buffer);
    return error;
}

struct error *emit_parts(struct part_rows *rows, struct value value)
{
    // A file of objects does not say where their fields were.
    const struct program *program = rows->call->program;
    bool has_offsets = !program || !target_is_own_file(program->target);
    struct level top = {.rows = rows,
                        .path = "",
                        .offset = cell_if(has_offsets, cell_unsigned(0)),
                        .depth = min_u64(rows->depth, DEEPEST_TYPE)};
    struct error *error = rows->depth > 0 ? open_level(top, value) : NULL;
    return is_past_count(rows) ? error_ignore(error, ERROR_STOP) : error;
}
