#include "runtimes/hotspot/jfr/recording.h"

enum {
    EVENTS_BETWEEN_CHECKS = 1 << 14,
    BYTES_PER_RARE_EVENT = 256,
};

#define COMMON_ROLES                                                                               \
    (ROLES(OTHER) | ROLES(EXECUTION_SAMPLE) | ROLES(CPU_TIME_SAMPLE) | ROLES(WALL_SAMPLE) |        \
     ROLES(ALLOCATION_SAMPLE) | ROLES(NEW_BUFFER) | ROLES(BESIDE_BUFFER))

#define DAMAGED_EVENTS "the recording is damaged, so some of its events cannot be read"

// Reading may go a little past the record, so that its integers need no checks of their own.
static inline __attribute__((always_inline)) bool take_event(const struct jfr_chunk *chunk,
                                                             const struct jfr_record_head *head,
                                                             const struct jfr_class *class,
                                                             struct jfr_record *event)
{
    if (class->is_all_words &&
        class->field_count * JFR_LONGEST_INTEGER <= chunk->bytes.size - head->body) {
        const uint8_t *next = chunk->bytes.data + head->body;
        const struct jfr_field *end = class->fields + class->field_count;
        event->class = class;
        event->offset = head->body;
        for (const struct jfr_field *field = class->fields; field < end; field++)
            event->slots[field->member] = jfr_integer_at(&next);
        return next <= chunk->bytes.data + head->end;
    }
    struct cursor cursor = {
        .bytes = {chunk->bytes.data, min_u64(head->end + JFR_LONGEST_INTEGER, chunk->bytes.size)},
        .offset = head->body};
    jfr_take_record(&cursor, class, event);
    return !cursor.overrun && cursor.offset <= head->end;
}

struct pass {
    struct jfr_recording *recording;
    const struct jfr_walk *walk;
    struct jfr_chunk *chunk;
    const bool *visited;
    struct jfr_reader *reader;
    struct partial *partial;
};

static inline __attribute__((always_inline)) struct error *
visit_event(const struct pass *pass, const struct jfr_record_head *head,
            const struct jfr_class *class)
{
    struct jfr_record event;
    if (UNLIKELY(!take_event(pass->chunk, head, class, &event))) {
        partial_add(pass->partial, 0, head->end - head->body, DAMAGED_EVENTS);
        return NULL;
    }
    TRY(pass->walk->visit(pass->walk->context, pass->reader, &event));
    return UNLIKELY(pass->reader->failure) ? TAKE(pass->reader->failure) : NULL;
}

static struct error *list_rare_event(struct jfr_chunk *chunk, size_t offset)
{
    if (offset <= UINT32_MAX && chunk->rare_events.count < chunk->bytes.size / BYTES_PER_RARE_EVENT)
        return vector_push(&chunk->rare_events, (uint32_t)offset);
    vector_deinit(&chunk->rare_events);
    chunk->has_rare_events = false;
    return NULL;
}

static struct error *visit_all_events(const struct pass *pass)
{
    struct jfr_chunk *chunk = pass->chunk;
    struct jfr_record_head head;
    uint64_t places = pass->partial->places;
    uint64_t roles = 0;
    size_t offset = JFR_HEADER_SIZE;
    bool is_first = !chunk->is_flawless;
    if (is_first) {
        chunk->rare_events.count = 0;
        chunk->has_rare_events = true;
    }
    // Samples come in runs of one class, and what is known of the first holds for the rest.
    const struct jfr_class *class = NULL;
    bool is_common = false;
    bool is_visited = false;
    for (size_t count = 0; jfr_chunk_record(chunk, offset, &head); offset = head.end) {
        if (count++ % EVENTS_BETWEEN_CHECKS == 0)
            TRY(program_check_interrupt(pass->recording->program));
        if (!is_common || head.id != class->id) {
            if (head.id <= RECORD_CHECKPOINT)
                continue;
            is_common = false;
            class = jfr_schema_find(chunk->schema, head.id);
            if (UNLIKELY(!class || !class->is_event)) {
                partial_add(pass->partial, 0, head.end - offset,
                            "some events are of a type that the recording does not describe");
                continue;
            }
            roles |= ROLE_BIT(class->role);
            is_visited = pass->visited[class->index];
            is_common = ROLE_BIT(class->role) & COMMON_ROLES;
            if (!is_common && is_first && chunk->has_rare_events)
                TRY(list_rare_event(chunk, offset));
        }
        if (is_visited)
            TRY(visit_event(pass, &head, class));
    }
    if (offset < chunk->bytes.size)
        partial_add(pass->partial, 0, chunk->bytes.size - offset, DAMAGED_EVENTS);
    chunk->roles = roles;
    chunk->is_flawless = pass->partial->places == places;
    return NULL;
}

static struct error *visit_rare_events(const struct pass *pass)
{
    vector_each (offset, &pass->chunk->rare_events) {
        struct jfr_record_head head;
        const struct jfr_class *class = jfr_chunk_record(pass->chunk, *offset, &head)
                                            ? jfr_schema_find(pass->chunk->schema, head.id)
                                            : NULL;
        if (class && pass->visited[class->index])
            TRY(visit_event(pass, &head, class));
    }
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
    uint64_t wanted = 0;
    vector_each (class, &schema->classes)
        wanted |= visited[class->index] ? chunk->roles & ROLE_BIT(class->role) : 0;
    if (chunk->is_flawless && !wanted)
        return NULL;

    CLEANUP(jfr_reader_deinit) struct jfr_reader reader = {0};
    struct pass pass = {recording, walk, chunk, visited, &reader, partial};
    TRY(jfr_reader_init(&reader, chunk, walk->skips_stacks, partial));
    TRY(chunk->is_flawless && chunk->has_rare_events && !(wanted & COMMON_ROLES)
            ? visit_rare_events(&pass)
            : visit_all_events(&pass));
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
