#include "runtimes/hotspot/hprof/file/records.h"

#include <inttypes.h>

#define TAKE_ANOTHER "copy it again, or see that the disk has room and take another"

enum {
    SERIAL_SIZE = sizeof(uint32_t),
    RECORDS_BETWEEN_CHECKS = 1 << 12,
};

bool hprof_matches(struct bytes start)
{
    return bytes_start_with(start,
                            (struct bytes){(const uint8_t *)HPROF_MAGIC, strlen(HPROF_MAGIC)});
}

void hprof_records_deinit(struct hprof_records *records)
{
    map_deinit(&records->strings);
    map_deinit(&records->names);
    vector_deinit(&records->serials);
    vector_deinit(&records->frames);
    vector_deinit(&records->traces);
    vector_deinit(&records->segments);
}

static struct error *read_header(struct hprof_records *records, struct cursor *cursor)
{
    const char *format = cursor_string(cursor);
    records->id_size = (unsigned)cursor_big_endian(cursor, sizeof(uint32_t));
    cursor_take(cursor, sizeof(uint64_t));
    if (cursor->overrun)
        return error_create(ERROR_CORRUPT, "the heap dump is cut off in its header; " TAKE_ANOTHER);
    if (string_equal(format, HPROF_MAGIC "3"))
        return error_create(ERROR_UNSUPPORTED,
                            "the heap dump is Android's; convert it with hprof-conv");
    if (!string_equal(format, HPROF_MAGIC "1") && !string_equal(format, HPROF_MAGIC "2"))
        return error_create(ERROR_UNSUPPORTED,
                            "coredig reads HPROF 1.0.1 and 1.0.2, and the heap dump has another "
                            "version; open it with the tools of the JDK that wrote it");
    if (records->id_size != sizeof(uint32_t) && records->id_size != sizeof(uint64_t))
        return error_create(ERROR_CORRUPT,
                            "the heap dump's ids take %u bytes, and not 4 or 8, so it is damaged; "
                            "copy it again, as a binary file",
                            records->id_size);
    return NULL;
}

static struct error *too_many(const char *what, unsigned limit)
{
    return error_create(ERROR_REFUSED,
                        "the heap dump has more than %u %s, which is coredig's limit; it is most "
                        "likely damaged, so take another",
                        limit, what);
}

static struct error *note_place(const struct hprof_records *records, hprof_places *places,
                                struct bytes body, size_t key_size)
{
    struct hprof_place place = {load_big_endian(body.data, key_size),
                                (uint64_t)(body.data - records->file.data) + key_size};
    return vector_push(places, place);
}

static struct error *note_class(struct hprof_records *records, struct bytes body)
{
    const uint8_t *id = body.data + SERIAL_SIZE;
    if (records->serials.count == 2 * (size_t)HPROF_MOST_CLASSES)
        return too_many("classes", HPROF_MOST_CLASSES);
    TRY(note_place(records, &records->serials, body, SERIAL_SIZE));
    TRY(map_put(&records->names, load_big_endian(id, records->id_size),
                (void *)(id + records->id_size + SERIAL_SIZE)));
    return records->names.count < HPROF_MOST_CLASSES - HPROF_CODE_COUNT
               ? NULL
               : too_many("classes", HPROF_MOST_CLASSES);
}

// A record that is too short for its kind is passed over, and what needs it fails.
static struct error *note_record(struct hprof_records *records, unsigned tag, struct bytes body)
{
    size_t id_size = records->id_size;
    if (tag == HPROF_STRING && body.size >= id_size)
        return records->strings.count == HPROF_MOST_STRINGS
                   ? too_many("names", HPROF_MOST_STRINGS)
                   : map_put(&records->strings, load_big_endian(body.data, id_size),
                             (void *)(body.data - sizeof(uint32_t)));
    if (tag == HPROF_LOAD_CLASS && body.size >= 2 * (SERIAL_SIZE + id_size))
        return note_class(records, body);
    if (tag == HPROF_FRAME && body.size >= 4 * id_size + 2 * (size_t)SERIAL_SIZE)
        return note_place(records, &records->frames, body, id_size);
    if (tag == HPROF_TRACE && body.size >= 3 * (size_t)SERIAL_SIZE)
        return note_place(records, &records->traces, body, SERIAL_SIZE);
    return NULL;
}

static void note_cut(struct hprof_records *records)
{
    partial_add(&records->omission, 0, 0,
                "the heap dump is cut off after %zu bytes, so objects, threads and roots may be "
                "missing; " TAKE_ANOTHER,
                records->file.size);
}

// JDK 8 and older write a segment's length after its contents, so it is 0 if they never finished.
static bool is_unfinished(const struct cursor *cursor, uint64_t length)
{
    if (length > 0 || !cursor_has_more(cursor))
        return false;
    uint8_t next = cursor->bytes.data[cursor->offset];
    return next >= HPROF_CLASS && next <= HPROF_PRIMITIVE_ARRAY;
}

static struct error *read_records(struct hprof_records *records, struct program *program,
                                  struct cursor *cursor)
{
    bool has_ended = false;
    for (size_t count = 0; cursor_has_more(cursor); count++) {
        if (count % RECORDS_BETWEEN_CHECKS == 0)
            TRY(program_check_interrupt(program));
        unsigned tag = (unsigned)cursor_big_endian(cursor, 1);
        cursor_take(cursor, sizeof(uint32_t));
        uint64_t length = cursor_big_endian(cursor, sizeof(uint32_t));
        bool is_heap = !cursor->overrun && (tag == HPROF_SEGMENT || tag == HPROF_WHOLE_HEAP);
        if (is_heap && has_ended) {
            partial_add(&records->omission, 0, 0,
                        "the file has more than one heap dump, and only the first is read");
            return NULL;
        }
        bool runs_on = is_heap && is_unfinished(cursor, length);
        struct address_range body = {cursor->offset, cursor->offset + length};
        if (is_heap)
            TRY(vector_push(&records->segments,
                            (struct address_range){
                                body.start, runs_on ? records->file.size
                                                    : min_u64(body.end, records->file.size)}));
        const uint8_t *bytes = cursor_take(cursor, length);
        if (!bytes || runs_on)
            break;
        has_ended |= tag == HPROF_WHOLE_HEAP || tag == HPROF_END;
        TRY(note_record(records, tag, (struct bytes){bytes, length}));
    }
    if (!has_ended)
        note_cut(records);
    return NULL;
}

struct error *hprof_records_init(struct hprof_records *records, struct program *program,
                                 struct bytes file)
{
    struct cursor cursor = cursor_at(file, 0);
    records->file = file;
    TRY(read_header(records, &cursor));
    TRY(read_records(records, program, &cursor));
    if (records->segments.count == 0)
        return error_create(ERROR_CORRUPT,
                            "the file ends after %zu bytes, before any of its heap; " TAKE_ANOTHER,
                            file.size);
    vector_sort_by_key(&records->serials);
    vector_sort_by_key(&records->frames);
    vector_sort_by_key(&records->traces);
    return NULL;
}

struct bytes hprof_string(const struct hprof_records *records, uint64_t id)
{
    const uint8_t *length = map_get(&records->strings, id);
    if (!length)
        return (struct bytes){0};
    uint64_t size = load_big_endian(length, sizeof(uint32_t)) - records->id_size;
    return (struct bytes){length + sizeof(uint32_t) + records->id_size,
                          min_u64(size, HPROF_LONGEST_NAME)};
}

struct bytes hprof_class_name(const struct hprof_records *records, uint64_t class)
{
    const uint8_t *name = map_get(&records->names, class);
    return name ? hprof_string(records, load_big_endian(name, records->id_size))
                : (struct bytes){0};
}

// The cursor has overrun if no record has the key.
static struct cursor find_record(const struct hprof_records *records, const hprof_places *places,
                                 uint64_t key)
{
    const struct hprof_place *place = vector_floor(places, key);
    return cursor_at(records->file, place && place->key == key ? place->offset : SIZE_MAX);
}

struct bytes hprof_trace(const struct hprof_records *records, uint64_t serial)
{
    struct cursor cursor = find_record(records, &records->traces, serial);
    cursor_take(&cursor, SERIAL_SIZE);
    uint64_t count = min_u64(cursor_big_endian(&cursor, sizeof(uint32_t)), HPROF_MOST_FRAMES);
    const uint8_t *ids = cursor_take(&cursor, count * records->id_size);
    return (struct bytes){ids, ids ? count * records->id_size : 0};
}

struct error *hprof_find_frame(const struct hprof_records *records, uint64_t id,
                               struct hprof_frame *frame)
{
    struct cursor cursor = find_record(records, &records->frames, id);
    frame->method = cursor_big_endian(&cursor, records->id_size);
    cursor_take(&cursor, records->id_size); // This is the id of the method's signature.
    frame->file = cursor_big_endian(&cursor, records->id_size);
    struct cursor class =
        find_record(records, &records->serials, cursor_big_endian(&cursor, SERIAL_SIZE));
    frame->class = cursor_big_endian(&class, records->id_size);
    frame->line = (int32_t)cursor_big_endian(&cursor, sizeof(int32_t));
    return cursor.overrun
               ? error_create(ERROR_CORRUPT, "the heap dump lacks the frame 0x%" PRIx64, id)
               : NULL;
}
