#include "runtimes/hotspot/jfr/chunks.h"

#include <inttypes.h>

#define LATEST_TIME (UINT64_C(1) << 62)
#define LARGEST_CHUNK (UINT64_C(1) << 48)

enum {
    KNOWN_MAJOR = 2,
    MOST_CHUNKS = 1 << 20,
};

bool jfr_matches(struct bytes start)
{
    return bytes_start_with(start, (struct bytes){(const uint8_t *)"FLR", sizeof("FLR")});
}

static struct error *check_version(struct cursor *header)
{
    unsigned major = (unsigned)jfr_big_endian(header, sizeof(uint16_t));
    unsigned minor = (unsigned)jfr_big_endian(header, sizeof(uint16_t));
    if (major == KNOWN_MAJOR || header->overrun)
        return NULL;
    if (major < KNOWN_MAJOR)
        return error_create(ERROR_UNSUPPORTED,
                            "this recording is in the older format of Oracle's JDK 7 to 10 (JFR "
                            "%u.%u), and coredig reads that of OpenJDK; open it with JDK Mission "
                            "Control",
                            major, minor);
    return error_create(ERROR_UNSUPPORTED,
                        "this recording is in format %u.%u of JFR, and coredig reads format %d; "
                        "open it with the jfr tool of the JDK that made it",
                        major, minor, KNOWN_MAJOR);
}

// A chunk that is still being written has a header as of its last flush. Before JDK 14, and from
// async-profiler, it has none of the offsets until it is finished. JDK 8 and 11 leave whatever was
// in their buffer in place of those, and of the times.
static void read_header(struct jfr_chunks *chunks, struct cursor *header, struct jfr_chunk *chunk)
{
    uint64_t size = jfr_big_endian(header, sizeof(uint64_t));
    chunk->checkpoint = jfr_big_endian(header, sizeof(uint64_t));
    chunk->metadata = jfr_big_endian(header, sizeof(uint64_t));
    chunk->start_ns = jfr_big_endian(header, sizeof(uint64_t)) % LATEST_TIME;
    chunk->end_ns = chunk->start_ns + jfr_big_endian(header, sizeof(uint64_t)) % LATEST_TIME;
    chunk->clock = (struct jfr_clock){chunk->start_ns, jfr_big_endian(header, sizeof(uint64_t)), 0};
    uint64_t frequency = jfr_big_endian(header, sizeof(uint64_t));
    if (frequency)
        chunk->clock.ns_per_tick = (double)NS_PER_SECOND / (double)frequency;
    bool is_open = cursor_unsigned(header, 1) != 0;

    uint64_t present = header->bytes.size;
    if (size > LARGEST_CHUNK && (chunk->metadata < JFR_HEADER_SIZE || chunk->metadata >= present))
        chunk->checkpoint = chunk->metadata = chunk->start_ns = chunk->end_ns = 0;
    bool has_size = chunk->metadata && size > JFR_HEADER_SIZE;
    chunk->bytes = bytes_slice(header->bytes, 0, has_size ? size : present);
    chunk->is_whole = has_size && !is_open && size <= present;
    if (is_open || !has_size)
        partial_add(&chunks->damage, 0, 0,
                    "the recorder had not finished a chunk, so its latest events are missing");
    else if (size > present)
        partial_add(&chunks->damage, 0, size - present,
                    "the recording was cut off, so some of the events of its last chunk are "
                    "missing, and others lack names and stacks; copy it again");
}

// This finds the next header after damage. The checkpoints of JDK 14 and later have copies of their
// chunk's header, which are told by its time.
static size_t find_header(const struct jfr_chunks *chunks, struct bytes file, size_t from)
{
    enum {
        START_OFFSET = 32
    };
    static const uint8_t magic[] = {'F', 'L', 'R', 0, 0, KNOWN_MAJOR, 0};
    for (; from < file.size; from++) {
        const uint8_t *found = memmem(file.data + from, file.size - from, magic, sizeof(magic));
        if (!found)
            break;
        from = (size_t)(found - file.data);
        struct cursor start = cursor_at(file, from + START_OFFSET);
        if (!chunks->list.count ||
            jfr_big_endian(&start, sizeof(uint64_t)) != vector_last(&chunks->list)->start_ns)
            return from;
    }
    return file.size;
}

static struct error *add_file(struct jfr_chunks *chunks, struct bytes file)
{
    for (size_t offset = 0; offset < file.size;) {
        struct bytes rest = bytes_slice(file, offset, SIZE_MAX);
        struct cursor header = cursor_at(rest, sizeof("FLR"));
        if (jfr_matches(rest))
            TRY(check_version(&header));
        if (!jfr_matches(rest) || rest.size < JFR_HEADER_SIZE) {
            size_t next = find_header(chunks, file, offset + 1);
            partial_add(&chunks->damage, 0, next - offset,
                        "the recording is cut off or damaged at offset %zu, where a chunk should "
                        "begin",
                        offset);
            offset = next;
            continue;
        }
        if (chunks->list.count == MOST_CHUNKS)
            return jfr_limit_passed("chunks", MOST_CHUNKS);
        struct jfr_chunk chunk = {0};
        read_header(chunks, &header, &chunk);
        // A header without a time is that of the newest chunk.
        if (!chunk.start_ns)
            chunk.start_ns = UINT64_MAX;
        TRY(vector_push(&chunks->list, chunk));
        offset += chunk.bytes.size;
    }
    return NULL;
}

// Two dumps of one recording have chunks in common, which must not count twice.
static void sort_and_drop_copies(struct jfr_chunks *chunks)
{
    size_t kept = 0;
    vector_sort_by_key(&chunks->list);
    vector_each (chunk, &chunks->list) {
        struct jfr_chunk *previous = kept ? &chunks->list.items[kept - 1] : NULL;
        if (!previous || previous->start_ns != chunk->start_ns)
            chunks->list.items[kept++] = *chunk;
        else if (chunk->bytes.size > previous->bytes.size)
            *previous = *chunk;
    }
    chunks->list.count = kept;
}

struct error *jfr_chunks_init(struct jfr_chunks *chunks, const struct target *target)
{
    *chunks = (struct jfr_chunks){0};
    size_t count = target_file_count(target);
    for (size_t i = 0; i < count; i++) {
        struct bytes file = target_file_at(target, i);
        if (file.size == 0)
            partial_add(&chunks->damage, 0, 0,
                        "the recorder had not finished a chunk, so its latest events are missing");
        TRY(add_file(chunks, file));
    }
    if (count > 1)
        sort_and_drop_copies(chunks);
    return NULL;
}

void jfr_chunks_deinit(struct jfr_chunks *chunks)
{
    vector_each (schema, &chunks->schemas)
        jfr_schema_destroy(*schema);
    vector_deinit(&chunks->schemas);
    map_deinit(&chunks->schemas_by_hash);
    vector_each (chunk, &chunks->list)
        vector_deinit(&chunk->rare_events);
    vector_deinit(&chunks->list);
}

// The result is false if the chunk has none. Each metadata record replaces those before it.
static bool find_metadata(const struct jfr_chunk *chunk, struct jfr_record_head *metadata)
{
    if (chunk->metadata >= JFR_HEADER_SIZE && jfr_chunk_record(chunk, chunk->metadata, metadata) &&
        metadata->id == RECORD_METADATA)
        return true;
    bool is_found = false;
    struct jfr_record_head head = {.end = JFR_HEADER_SIZE};
    while (jfr_chunk_record(chunk, head.end, &head)) {
        if (head.id == RECORD_METADATA) {
            *metadata = head;
            is_found = true;
        }
    }
    return is_found;
}

static struct error *read_schema(struct jfr_chunks *chunks, struct jfr_chunk *chunk)
{
    enum {
        LEADING_INTEGERS = 3 // They are a time, a duration and a serial number.
    };
    struct jfr_record_head head;
    if (!find_metadata(chunk, &head))
        return error_create(ERROR_CORRUPT, "it ends before its description of its events");
    struct cursor cursor = cursor_at(bytes_slice(chunk->bytes, 0, head.end), head.body);
    for (size_t i = 0; i < LEADING_INTEGERS; i++)
        jfr_integer(&cursor);
    struct bytes source = bytes_slice(cursor.bytes, cursor.offset, SIZE_MAX);
    uint64_t hash = hash_bytes(source.data, source.size);
    struct jfr_schema *schema = map_get(&chunks->schemas_by_hash, hash);
    if (!schema || !bytes_equal(schema->source, source)) {
        TRY(vector_reserve(&chunks->schemas, chunks->schemas.count + 1));
        TRY(jfr_schema_create(source, &schema));
        chunks->schemas.items[chunks->schemas.count++] = schema;
        TRY(map_put(&chunks->schemas_by_hash, hash, schema));
    }
    chunk->schema = schema;
    return NULL;
}

// A JVM keeps its ids and its clock from one chunk to the next.
static void borrow_from_previous(struct jfr_chunk *chunk, const struct jfr_chunk *previous)
{
    bool has_time = chunk->start_ns != UINT64_MAX;
    bool follows = !has_time || (chunk->start_ns + NS_PER_SECOND >= previous->end_ns &&
                                 chunk->start_ns <= previous->end_ns + NS_PER_SECOND);
    if (!follows)
        return;
    if (!chunk->schema)
        chunk->schema = previous->schema;
    if (!has_time || chunk->clock.ns_per_tick == 0) {
        chunk->clock = previous->clock;
        chunk->start_ns = chunk->end_ns = previous->end_ns;
    }
}

struct error *jfr_chunks_describe(struct jfr_chunks *chunks, struct jfr_chunk *chunk)
{
    if (chunk->is_described)
        return NULL;
    AUTO_ERROR struct error *error = read_schema(chunks, chunk);
    if (error && error->code != ERROR_CORRUPT)
        return TAKE(error);
    chunk->is_described = true;
    if (chunk > chunks->list.items && chunk[-1].schema && !chunk->is_whole)
        borrow_from_previous(chunk, &chunk[-1]);
    if (chunk->start_ns == UINT64_MAX || chunk->clock.ns_per_tick == 0)
        chunk->schema = NULL;
    if (!chunk->schema)
        partial_add(&chunks->damage, 0, chunk->bytes.size, "chunk %zu cannot be read: %s",
                    (size_t)(chunk - chunks->list.items) + 1,
                    error ? error->message : "its header has no time");
    return NULL;
}
