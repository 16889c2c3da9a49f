// This file reads the descriptions of types and of threads, which last as long as their reader.

#include "runtimes/dotnet/eventpipe/nettrace_blocks.h"

#define MOST_DESCRIPTION_BYTES (64 * MIB)

// Version 6 tags the details of a type and of a thread with these.
enum {
    TYPE_OPCODE = 1,
    TYPE_KEYWORDS = 3,
    TYPE_MESSAGE,
    TYPE_DESCRIPTION,
    TYPE_KEY_AND_VALUE,
    TYPE_PROVIDER_GUID,
    TYPE_LEVEL,
    TYPE_VERSION,
};

enum {
    THREAD_NAME = 1,
    THREAD_PID,
    THREAD_ID,
    THREAD_KEY_AND_VALUE,
};

static struct error *spend(struct nettrace_reader *reader, uint64_t bytes)
{
    reader->type_bytes += bytes + NETTRACE_ENTRY_COST;
    return reader->type_bytes > MOST_DESCRIPTION_BYTES
               ? nettrace_damaged("its descriptions of events and threads take more than 64 MiB")
               : NULL;
}

static struct error *add_type(struct nettrace_reader *reader, uint64_t key,
                              struct nettrace_type *type, uint64_t record_size)
{
    TRY(spend(reader, 2 * record_size + sizeof(*type) + type->schema.bytes));
    type->ordinal = reader->described.count;
    TRY(vector_push(&reader->described, type));
    return map_put(&reader->types, key, type);
}

struct error *nettrace_add_type_v4(struct nettrace_reader *reader, struct bytes record)
{
    struct arena *arena = &reader->type_arena;
    struct cursor rest = cursor_at(record, 0);
    struct nettrace_type *type = ALLOCATED(arena_new(arena, struct nettrace_type, 1));
    uint64_t key = cursor_unsigned(&rest, sizeof(uint32_t));
    type->provider = ALLOCATED(nettrace_keep_string(&rest, arena));
    type->id = (uint32_t)cursor_unsigned(&rest, sizeof(uint32_t));
    type->name = ALLOCATED(nettrace_keep_string(&rest, arena));
    cursor_take(&rest, sizeof(uint64_t)); // These are its keywords.
    type->version = (uint32_t)cursor_unsigned(&rest, sizeof(uint32_t));
    cursor_take(&rest, sizeof(uint32_t)); // This is its level.
    if (rest.overrun)
        return nettrace_damaged("the description of an event is cut off");
    struct bytes all = bytes_slice(record, sizeof(uint32_t), SIZE_MAX);
    type->description =
        (struct bytes){ALLOCATED(arena_copy(arena, all.data, all.size, 1)), all.size};
    TRY(payload_schema_read_v4(&type->schema, &rest, arena));
    return add_type(reader, key, type, record.size);
}

static void skip_strings(struct cursor *cursor, unsigned count)
{
    for (; count > 0; count--)
        cursor_take(cursor, cursor_varint(cursor));
}

// Nothing says how long a detail of an unknown kind is, so that ends them.
static uint32_t find_version(struct cursor details)
{
    while (cursor_has_more(&details)) {
        uint64_t kind = cursor_unsigned(&details, 1);
        if (kind == TYPE_VERSION)
            return (uint32_t)cursor_unsigned(&details, 1);
        if (kind == TYPE_OPCODE || kind == TYPE_LEVEL)
            cursor_take(&details, 1);
        else if (kind == TYPE_KEYWORDS || kind == TYPE_PROVIDER_GUID)
            cursor_take(&details, (kind == TYPE_KEYWORDS ? 1 : 2) * sizeof(uint64_t));
        else if (kind >= TYPE_MESSAGE && kind <= TYPE_KEY_AND_VALUE)
            skip_strings(&details, kind == TYPE_KEY_AND_VALUE ? 2 : 1);
        else
            break;
    }
    return NETTRACE_VERSION_UNKNOWN;
}

struct error *nettrace_read_types_v6(struct nettrace_reader *reader, struct cursor *block)
{
    struct arena *arena = &reader->type_arena;
    nettrace_take_row(block); // This is room for a header.
    while (cursor_has_more(block)) {
        struct cursor row = nettrace_take_row(block);
        struct nettrace_type *type = ALLOCATED(arena_new(arena, struct nettrace_type, 1));
        uint64_t key = cursor_varint(&row);
        type->provider = ALLOCATED(nettrace_keep_string_v6(&row, arena));
        type->id = (uint32_t)cursor_varint(&row);
        type->name = ALLOCATED(nettrace_keep_string_v6(&row, arena));
        if (row.overrun)
            return nettrace_damaged("the description of an event is cut off");
        TRY(payload_schema_read_v6(&type->schema, &row, arena));
        type->version = find_version(nettrace_take_row(&row));
        TRY(add_type(reader, key, type, row.bytes.size));
    }
    return NULL;
}

static struct error *read_thread(struct cursor *row, struct arena *arena,
                                 struct nettrace_thread *thread)
{
    while (cursor_has_more(row)) {
        uint64_t kind = cursor_unsigned(row, 1);
        if (kind == THREAD_NAME)
            thread->name = ALLOCATED(nettrace_keep_string_v6(row, arena));
        else if (kind == THREAD_PID)
            thread->pid = cursor_varint(row);
        else if (kind == THREAD_ID)
            thread->id = cursor_varint(row);
        else if (kind == THREAD_KEY_AND_VALUE)
            skip_strings(row, 2);
        else
            break;
    }
    return NULL;
}

struct error *nettrace_read_threads(struct nettrace_reader *reader, struct cursor *block)
{
    while (cursor_has_more(block)) {
        struct cursor row = nettrace_take_row(block);
        uint64_t key = cursor_varint(&row);
        TRY(spend(reader, row.bytes.size + sizeof(struct nettrace_thread)));
        struct nettrace_thread *thread =
            ALLOCATED(arena_new(&reader->type_arena, struct nettrace_thread, 1));
        TRY(read_thread(&row, &reader->type_arena, thread));
        block->overrun |= row.overrun;
        TRY(map_put(&reader->threads, key, thread));
    }
    return NULL;
}
