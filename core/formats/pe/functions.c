// This file reads a table of runtime functions. A compiler may cut a function into pieces, each
// with an entry whose unwind data are chained to those of an earlier one.

#include <inttypes.h>

#include "core/formats/pe/pe.h"

enum {
    IS_INDIRECT = 1, // With this bit, an entry has the address of another in place of its data's.
    MOST_PIECES = 1 << 12,
};

struct function_table pe_function_table(const struct pe_image *image)
{
    struct pe_directory directory = image->directories[PE_FUNCTIONS];
    return (struct function_table){image->memory, image->base, image->base + directory.address,
                                   directory.size / sizeof(struct runtime_function)};
}

static struct error *read_entry(const struct function_table *table, uint64_t address,
                                struct runtime_function *function)
{
    return table->memory.read(table->memory.context, address, sizeof(*function), function);
}

struct error *function_table_find(const struct function_table *table, uint64_t address,
                                  struct runtime_function *function, uint64_t *index)
{
    uint64_t offset = address - table->base;
    for (uint64_t low = 0, high = table->count; low < high;) {
        *index = low + (high - low) / 2;
        TRY(read_entry(table, table->first + *index * sizeof(*function), function));
        if (offset < function->start)
            high = *index;
        else if (offset >= function->end)
            low = *index + 1;
        else
            return NULL;
    }
    *function = (struct runtime_function){0};
    *index = table->count;
    return NULL;
}

struct error *function_table_read_header(const struct function_table *table,
                                         struct runtime_function *function,
                                         struct unwind_data *data)
{
    if (function->unwind_data & IS_INDIRECT)
        TRY(read_entry(table, table->base + function->unwind_data - IS_INDIRECT, function));
    return table->memory.read(table->memory.context, table->base + function->unwind_data,
                              sizeof(*data), data);
}

// The steps are padded to an even count of units only if a handler or an entry follows them.
static uint64_t end_of_steps(const struct function_table *table,
                             const struct runtime_function *function,
                             const struct unwind_data *data)
{
    return table->base + function->unwind_data + sizeof(*data) +
           align_up(data->unit_count, data->flags ? 2 : 1) * sizeof(uint16_t);
}

struct error *function_table_follow_chain(const struct function_table *table,
                                          const struct unwind_data *data,
                                          struct runtime_function *function)
{
    return read_entry(table, end_of_steps(table, function, data), function);
}

static struct error *move_to_first(const struct function_table *table,
                                   struct runtime_function *function, struct unwind_data *data)
{
    for (unsigned passed = 0; passed < LONGEST_UNWIND_CHAIN; passed++) {
        TRY(function_table_read_header(table, function, data));
        if (!(data->flags & UNWIND_IS_CHAINED))
            return NULL;
        TRY(function_table_follow_chain(table, data, function));
    }
    return error_create(ERROR_CORRUPT, "the unwind data for 0x%" PRIx64 " go round in a circle",
                        table->base + function->start);
}

struct error *function_table_find_first(const struct function_table *table, uint64_t address,
                                        struct runtime_function *first)
{
    uint64_t index;
    struct unwind_data data;
    TRY(function_table_find(table, address, first, &index));
    return first->end ? move_to_first(table, first, &data) : NULL;
}

// The piece is zeros unless the address is in one of the function that begins with `first`.
static struct error *find_piece_of(const struct function_table *table,
                                   const struct runtime_function *first, uint64_t address,
                                   struct runtime_function *piece)
{
    uint64_t index;
    struct runtime_function its_first;
    *piece = (struct runtime_function){0};
    TRY(function_table_find_first(table, address, &its_first));
    return its_first.end && its_first.start == first->start
               ? function_table_find(table, address, piece, &index)
               : NULL;
}

struct error *function_table_find_extent(const struct function_table *table, uint64_t address,
                                         struct function_extent *extent)
{
    struct runtime_function first;
    struct runtime_function piece;
    struct unwind_data data;
    *extent = (struct function_extent){0};
    TRY(function_table_find_first(table, address, &first));
    if (!first.end)
        return NULL;
    TRY(function_table_read_header(table, &first, &data));
    *extent =
        (struct function_extent){address, address,
                                 end_of_steps(table, &first, &data) +
                                     (data.flags & UNWIND_HAS_HANDLER ? sizeof(uint32_t) : 0)};
    for (unsigned count = 0; count < MOST_PIECES; count++) {
        TRY(find_piece_of(table, &first, extent->end, &piece));
        if (!piece.end)
            break;
        extent->start = min_u64(extent->start, table->base + piece.start);
        extent->end = table->base + piece.end;
    }
    for (unsigned count = 0; count < MOST_PIECES && extent->start != table->base + first.start;
         count++) {
        TRY(find_piece_of(table, &first, extent->start - 1, &piece));
        if (!piece.end)
            break;
        extent->start = table->base + piece.start;
    }
    return NULL;
}
