#include "runtimes/hotspot/hprof/file/stretches.h"

#include <inttypes.h>
#include <stdatomic.h>

enum {
    LONGEST_SPAN = 1 << 20,
    MARK_SPACING = 1 << 9,
    LARGEST_CHUNK = 1 << 28,
};

// This is all that the loop needs of a class, and what it counts there.
struct class_slot {
    uint64_t id;
    uint32_t number; // It is 0 in an empty slot.
    uint32_t size;
    uint32_t element_size;
    uint32_t values_size; // An array has the code of its elements here instead.
    struct hprof_tally tally;
};

struct reading {
    struct program *program;
    const struct hprof_records *records;
    const struct hprof_classes *classes;
    const struct hprof_layout *layout;
    atomic_size_t next_segment;
    struct hprof_stretches *by_worker;

    // A virtual thread's frames are in an object of this class, which has their size in a field.
    const struct hprof_class *chunks;
    uint32_t chunk_size_offset;

    uint32_t class_value_maps; // This is the number of their class, or 0.
};

// This is the last object of the stretch that is being made.
struct last_object {
    struct class_slot *slot; // It is NULL if there is no such stretch.
    uint64_t address;
    uint64_t size;
    uint64_t length;
    uint64_t values; // Its values are at this offset in the file.
};

struct reader {
    const struct reading *reading;
    struct hprof_stretches *found;
    struct class_slot *slots; // They are in the places of the classes' own table.
    struct window window;
    struct last_object last;
    uint64_t next_mark; // The first object from this address on gets a mark.
};

static void reader_deinit(struct reader *reader)
{
    free(reader->slots);
    window_deinit(&reader->window);
}

void hprof_stretches_deinit(struct hprof_stretches *stretches)
{
    vector_deinit(&stretches->all);
    vector_deinit(&stretches->marks);
    vector_deinit(&stretches->roots);
    vector_deinit(&stretches->class_value_maps);
    free(stretches->tallies);
    *stretches = (struct hprof_stretches){0};
}

// A chunk's stack is followed by a bit for each place in it that could hold a reference.
static uint32_t chunk_extra_size(const struct reading *reading, uint64_t values)
{
    uint64_t words = load_big_endian(
        reading->records->file.data + values + reading->chunk_size_offset, sizeof(uint32_t));
    uint64_t bytes = min_u64(words * sizeof(uint64_t), LARGEST_CHUNK);
    return (uint32_t)align_up(bytes +
                                  align_up(bytes / reading->layout->reference_size, 64) / CHAR_BIT,
                              reading->layout->alignment);
}

static void end_stretch(struct reader *reader)
{
    const struct reading *reading = reader->reading;
    struct last_object *last = &reader->last;
    if (!last->slot)
        return;
    struct stretch *stretch = vector_last(&reader->found->all);
    bool is_chunk = reading->chunks && last->slot->number == reading->chunks->number;
    stretch->span = (uint32_t)(last->address - stretch->address);
    stretch->mark_count = (uint16_t)(reader->found->marks.count - stretch->first_mark);
    stretch->last_class = last->slot->number;
    stretch->last_length =
        is_chunk ? chunk_extra_size(reading, last->values) : (uint32_t)last->length;
    last->slot = NULL;
}

// The object is the first that does not follow the last, or else the first that needs a mark.
static struct error *note_place(struct reader *reader, uint64_t address, uint64_t offset,
                                bool follows)
{
    struct hprof_stretches *found = reader->found;
    reader->next_mark = address + MARK_SPACING;
    if (follows && address - vector_last(&found->all)->address < LONGEST_SPAN) {
        const struct stretch *stretch = vector_last(&found->all);
        return vector_push(&found->marks,
                           (struct stretch_mark){(uint32_t)(address - stretch->address),
                                                 (uint32_t)(offset - stretch->offset)});
    }
    end_stretch(reader);
    return vector_push(&found->all, (struct stretch){.address = address,
                                                     .offset = offset & (UINT64_MAX >> 16),
                                                     .first_mark = (uint32_t)found->marks.count});
}

// This moves `offset` past the objects whose headers are in the window, up to any other record and
// any doubtful one. The bytes may be a padded copy of the last few.
__attribute__((always_inline)) static inline struct error *
read_objects(struct reader *reader, unsigned id_size, struct bytes bytes, uint64_t end,
             uint64_t *offset)
{
    const struct hprof_layout *layout = reader->reading->layout;
    const uint64_t slack = layout->is_guess ? 0 : hprof_smallest_object(layout);
    const uint64_t rounding = layout->alignment - 1;
    const unsigned shift = reader->reading->classes->shift;
    const uint32_t class_value_maps = reader->reading->class_value_maps;
    const uint64_t start = *offset;
    const uint64_t limit = min_u64(bytes.size - HPROF_LONGEST_OBJECT_HEADER + 1, end - start);
    struct class_slot *const slots = reader->slots;
    struct last_object last = reader->last;
    struct hprof_object object;
    uint64_t id_bits = 0;
    uint64_t at = 0;
    while (at < limit && hprof_parse_object(bytes.data + at, id_size, &object)) {
        size_t place = hash_number(object.class) >> shift;
        while (UNLIKELY(slots[place].id != object.class) && slots[place].number)
            place = (place + 1) & (UINT64_MAX >> shift);
        struct class_slot *slot = &slots[place];
        uint64_t values = start + at + object.header_size;
        bool agrees = object.is_array
                          ? slot->element_size && (bytes.data[at] == HPROF_OBJECT_ARRAY) ==
                                                      (slot->values_size == HPROF_REFERENCE)
                          : !slot->element_size && slot->values_size == object.values_size;
        if (UNLIKELY(!slot->number || !agrees || values + object.values_size > end))
            break;
        bool follows = last.slot && object.id - last.address - last.size < slack;
        if (LIKELY(follows))
            hprof_note_room(&last.slot->tally.room,
                            (struct hprof_room){(uint32_t)(object.id - last.address), false});
        if (UNLIKELY(!follows || object.id >= reader->next_mark)) {
            reader->last = last;
            TRY(note_place(reader, object.id, start + at, follows));
        }
        uint64_t size = (slot->size + object.length * slot->element_size + rounding) & ~rounding;
        if (UNLIKELY(slot->number == class_value_maps))
            TRY(vector_push(&reader->found->class_value_maps, object.id));
        slot->tally.count++;
        slot->tally.array_bytes += size;
        id_bits |= object.id;
        last = (struct last_object){slot, object.id, size, object.length, values};
        at += object.header_size + object.values_size;
    }
    reader->last = last;
    reader->found->id_bits |= id_bits;
    *offset = start + at;
    return NULL;
}

static struct error *read_window(struct reader *reader, uint64_t end, uint64_t *offset)
{
    const struct reading *reading = reader->reading;
    struct window *window = &reader->window;
    uint8_t padded[2 * HPROF_LONGEST_OBJECT_HEADER] = {0};
    if (!window_at(window, *offset, HPROF_LONGEST_OBJECT_HEADER))
        TRY(target_file_window(program_target(reading->program), *offset,
                               end - *offset + HPROF_LONGEST_OBJECT_HEADER, window));
    struct bytes bytes = bytes_slice(window->bytes, *offset - window->address, SIZE_MAX);
    if (bytes.size < HPROF_LONGEST_OBJECT_HEADER)
        bytes = (struct bytes){memcpy(padded, bytes.data, bytes.size), sizeof(padded)};
    return reading->records->id_size == sizeof(uint64_t)
               ? read_objects(reader, sizeof(uint64_t), bytes, end, offset)
               : read_objects(reader, sizeof(uint32_t), bytes, end, offset);
}

static struct error *read_segment(struct reader *reader, struct address_range segment)
{
    const struct hprof_records *records = reader->reading->records;
    struct cursor cursor = cursor_at(bytes_slice(records->file, 0, segment.end), segment.start);
    while (cursor_has_more(&cursor)) {
        uint64_t offset = cursor.offset;
        TRY(read_window(reader, segment.end, &offset));
        uint64_t passed = offset - cursor.offset;
        cursor.offset = offset;
        if (passed > 0) {
            TRY(program_advance(reader->reading->program, passed));
            continue;
        }
        end_stretch(reader);
        struct hprof_record record;
        if (!hprof_take_record(&cursor, records->id_size, &record))
            break;
        if (record.kind == RECORD_OF_OBJECT)
            partial_add(&reader->found->omission, record.object.id, record.object.values_size,
                        "an object does not agree with any class of the heap dump");
        if (record.kind == RECORD_OF_ROOT && record.root.object)
            TRY(vector_push(&reader->found->roots, record.root));
    }
    end_stretch(reader);
    // The end of a file that was cut off has been reported.
    if (cursor.offset < segment.end &&
        !(segment.end == records->file.size && is_partial(&records->omission)))
        partial_add(&reader->found->omission, 0, segment.end - cursor.offset,
                    "the heap dump is damaged at its byte %zu, and the rest of that segment is "
                    "left out",
                    cursor.offset);
    return NULL;
}

static struct error *fill_slots(struct reader *reader, size_t count)
{
    const struct reading *reading = reader->reading;
    reader->slots = ALLOCATED(calloc(count, sizeof(*reader->slots)));
    for (size_t place = 0; place < count; place++) {
        const struct hprof_class *class = reading->classes->slots[place].class;
        if (class)
            reader->slots[place] = (struct class_slot){
                .id = reading->classes->slots[place].id,
                .number = class->number,
                .size = class->size,
                .element_size = hprof_value_size(class->element, reading->layout->reference_size),
                .values_size = class->element
                                   ? class->element
                                   : hprof_extent_size(class->instance, reading->records->id_size),
                .tally.room.least = UINT32_MAX};
    }
    return NULL;
}

static struct error *allocate_tallies(struct hprof_stretches *stretches, size_t count)
{
    stretches->tallies = ALLOCATED(calloc(count, sizeof(*stretches->tallies)));
    for (size_t i = 0; i < count; i++)
        stretches->tallies[i].room.least = UINT32_MAX;
    return NULL;
}

static void add_tally(struct hprof_tally *sum, const struct hprof_tally *tally)
{
    sum->count += tally->count;
    sum->array_bytes += tally->array_bytes;
    hprof_note_room(&sum->room, tally->room);
}

static struct error *run_reader(void *context, unsigned worker)
{
    struct reading *reading = context;
    const struct hprof_records *records = reading->records;
    CLEANUP(reader_deinit)
    struct reader reader = {
        .reading = reading, .found = &reading->by_worker[worker], .window.is_streamed = true};
    size_t slot_count = (UINT64_MAX >> reading->classes->shift) + 1;
    TRY(allocate_tallies(reader.found, reading->classes->all.count));
    TRY(fill_slots(&reader, slot_count));
    for (size_t i; (i = atomic_fetch_add(&reading->next_segment, 1)) < records->segments.count;)
        TRY(read_segment(&reader, records->segments.items[i]));
    for (const struct class_slot *slot = reader.slots; slot < reader.slots + slot_count; slot++) {
        if (slot->number)
            add_tally(&reader.found->tallies[slot->number], &slot->tally);
    }
    return NULL;
}

#define vector_append_all(to, from)                                                                \
    do {                                                                                           \
        TRY(vector_reserve(to, (to)->count + (from)->count));                                      \
        vector_each (item, from)                                                                   \
            (to)->items[(to)->count++] = *item;                                                    \
    } while (0)

static struct error *merge(struct hprof_stretches *whole, struct hprof_stretches *part,
                           size_t class_count)
{
    if (whole->marks.count + part->marks.count > UINT32_MAX)
        return error_create(
            ERROR_UNSUPPORTED,
            "the heap dump has more than coredig's limit of 2 TiB of small objects");
    vector_each (stretch, &part->all)
        stretch->first_mark += (uint32_t)whole->marks.count;
    vector_append_all(&whole->all, &part->all);
    vector_append_all(&whole->marks, &part->marks);
    vector_append_all(&whole->roots, &part->roots);
    vector_append_all(&whole->class_value_maps, &part->class_value_maps);
    for (size_t i = 0; i < class_count; i++)
        add_tally(&whole->tallies[i], &part->tallies[i]);
    whole->id_bits |= part->id_bits;
    partial_merge(&whole->omission, &part->omission);
    return NULL;
}

static void find_chunk_size(struct reading *reading)
{
    const struct hprof_class *class =
        map_get_name(&reading->classes->by_descriptor, "jdk/internal/vm/StackChunk");
    uint32_t offset = 0;
    for (size_t i = 0; class && i < class->fields.count; i++) {
        const struct hprof_field *field = &class->fields.items[i];
        unsigned size = hprof_value_size(field->code, reading->records->id_size);
        if (string_equal(field->name, "size") && size == sizeof(uint32_t)) {
            reading->chunks = class;
            reading->chunk_size_offset = offset;
        }
        offset += size;
    }
}

struct error *hprof_stretches_init(struct hprof_stretches *stretches, struct program *program,
                                   const struct hprof_records *records,
                                   const struct hprof_classes *classes,
                                   const struct hprof_layout *layout)
{
    unsigned workers = (unsigned)min_u64(program_workers(program), records->segments.count);
    AUTO_FREE struct hprof_stretches *by_worker = ALLOCATED(calloc(workers, sizeof(*by_worker)));
    struct reading reading = {program, records, classes, layout, .by_worker = by_worker};
    const struct hprof_class *maps =
        map_get_name(&classes->by_descriptor, "java/lang/ClassValue$ClassValueMap");
    reading.class_value_maps = maps ? maps->number : 0;
    find_chunk_size(&reading);
    struct error *error = program_work(program, "reading the heap dump", records->file.size,
                                       workers, run_reader, &reading);
    *stretches = by_worker[0];
    for (unsigned i = 1; i < workers; i++) {
        error = error ? error : merge(stretches, &by_worker[i], classes->all.count);
        hprof_stretches_deinit(&by_worker[i]);
    }
    return error;
}
