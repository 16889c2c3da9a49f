#include "runtimes/hotspot/jfr/recording.h"

enum {
    EVENTS_BETWEEN_CHECKS = 1 << 14
};

#define DAMAGED_EVENTS "the recording is damaged, so some of its events cannot be read"

// The cursor may go a little past the record, so that its last integers are read the quick way.
static bool take_event(const struct jfr_chunk *chunk, const struct jfr_record_head *head,
                       const struct jfr_class *class, struct jfr_record *event)
{
    struct cursor cursor = {
        .bytes = {chunk->bytes.data, min_u64(head->end + JFR_LONGEST_INTEGER, chunk->bytes.size)},
        .offset = head->body};
    jfr_take_record(&cursor, class, event);
    return !cursor.overrun && cursor.offset <= head->end;
}

static struct error *visit_events(struct jfr_recording *recording, const struct jfr_walk *walk,
                                  struct jfr_chunk *chunk, const bool *visited,
                                  struct jfr_reader *reader, struct partial *partial)
{
    struct jfr_record event;
    struct jfr_record_head head;
    uint64_t roles = 0;
    size_t offset = JFR_HEADER_SIZE;
    for (size_t count = 0; jfr_chunk_record(chunk, offset, &head); offset = head.end) {
        if (count++ % EVENTS_BETWEEN_CHECKS == 0)
            TRY(program_check_interrupt(recording->program));
        if (head.id <= RECORD_CHECKPOINT)
            continue;
        const struct jfr_class *class = jfr_schema_find(chunk->schema, head.id);
        if (UNLIKELY(!class || !class->is_event)) {
            partial_add(partial, 0, head.end - offset,
                        "some events are of a type that the recording does not describe");
            continue;
        }
        roles |= ROLE_BIT(class->role);
        if (!visited[class->index])
            continue;
        if (UNLIKELY(!take_event(chunk, &head, class, &event))) {
            partial_add(partial, 0, head.end - offset, DAMAGED_EVENTS);
            continue;
        }
        TRY(walk->visit(walk->context, reader, &event));
        if (UNLIKELY(reader->failure))
            return TAKE(reader->failure);
    }
    if (offset < chunk->bytes.size)
        partial_add(partial, 0, chunk->bytes.size - offset, DAMAGED_EVENTS);
    chunk->roles = roles;
    return NULL;
}

static struct error *walk_chunk(struct jfr_recording *recording, const struct jfr_walk *walk,
                                struct jfr_chunk *chunk, struct partial *partial)
{
    const struct jfr_schema *schema = chunk->schema;
    AUTO_FREE bool *visited = ALLOCATED(calloc(schema->classes.count, sizeof(*visited)));
    vector_each (class, &schema->classes)
        visited[class->index] = walk->roles & ROLE_BIT(class->role);
    if (walk->begin_chunk)
        TRY(walk->begin_chunk(walk->context, chunk, visited));

    // A chunk that has none of the events may still have lost some, unless it is free of damage.
    bool is_wanted = !chunk->is_flawless;
    vector_each (class, &schema->classes)
        is_wanted |= visited[class->index] && chunk->roles & ROLE_BIT(class->role);
    if (!is_wanted)
        return NULL;

    uint64_t places = partial->places;
    CLEANUP(jfr_reader_deinit) struct jfr_reader reader = {0};
    TRY(jfr_reader_init(&reader, chunk, partial));
    TRY(visit_events(recording, walk, chunk, visited, &reader, partial));
    chunk->is_flawless = partial->places == places;
    if (walk->end_chunk)
        TRY(walk->end_chunk(walk->context, &reader));
    return TAKE(reader.failure);
}

struct error *jfr_walk(struct jfr_recording *recording, const struct jfr_walk *walk,
                       struct partial *partial)
{
    size_t walked = 0;
    vector_each (chunk, &recording->chunks.list) {
        TRY(program_check_interrupt(recording->program));
        TRY(jfr_chunks_describe(&recording->chunks, chunk));
        if (!chunk->schema)
            continue;
        TRY(walk_chunk(recording, walk, chunk, partial));
        if (++walked == walk->most_chunks)
            break;
    }
    return NULL;
}

struct error *jfr_intern(struct jfr_recording *recording, const char *text, const char **result)
{
    *result = text ? map_get_name(&recording->texts, text) : NULL;
    if (*result || !text)
        return NULL;
    char *copy = ALLOCATED(arena_string(&recording->arena, text));
    *result = copy;
    return map_put_name(&recording->texts, copy, copy);
}
