#include "runtimes/hotspot/hprof/file/classes.h"

#include <inttypes.h>

#include "runtimes/hotspot/hprof/file/segments.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    SLOTS_PER_CLASS = 4,
    LARGEST_INSTANCE = 1 << 24,
    RECORDS_BETWEEN_CHECKS = 1 << 16,
};

struct class_reading {
    struct hprof_classes *classes;
    const struct hprof_records *records;
    VECTOR(uint64_t) parents; // It has the id of each class's parent, at its number.
    struct map names;         // Many fields have the same name, so each is kept once.
};

static void class_reading_deinit(struct class_reading *reading)
{
    vector_deinit(&reading->parents);
    map_deinit(&reading->names);
}

void hprof_classes_deinit(struct hprof_classes *classes)
{
    vector_deinit(&classes->all);
    free(classes->slots);
    map_deinit(&classes->by_descriptor);
    arena_deinit(&classes->arena);
}

static void add_slot(struct hprof_classes *classes, uint64_t id, struct hprof_class *class)
{
    size_t place = hash_number(id) >> classes->shift;
    while (classes->slots[place].class)
        place = (place + 1) & (UINT64_MAX >> classes->shift);
    classes->slots[place] = (struct hprof_class_slot){id, class};
}

// The result is 0 if the letter is no primitive's.
static uint8_t code_of_letter(char letter)
{
    const char *found = letter ? strchr(HPROF_PRIMITIVES, letter) : NULL;
    return found ? (uint8_t)(HPROF_FIRST_PRIMITIVE + (found - HPROF_PRIMITIVES)) : 0;
}

// The JDK's old agent spells names as Java does, as in "java.lang.String[]".
static void append_descriptor(struct text *text, struct bytes name)
{
    size_t dimensions = 0;
    for (; name.size > 2 && memcmp(name.data + name.size - 2, "[]", 2) == 0; name.size -= 2)
        dimensions++;
    text_repeat(text, '[', dimensions);
    for (const char *letter = HPROF_PRIMITIVES; dimensions > 0 && *letter; letter++) {
        const char *primitive = descriptor_primitive(letter)->name;
        if (bytes_equal(name, (struct bytes){(const uint8_t *)primitive, strlen(primitive)})) {
            text_append_char(text, *letter);
            return;
        }
    }
    text_append(text, dimensions > 0 ? "L" : "");
    for (size_t i = 0; i < name.size; i++)
        text_append_char(text, (char)(name.data[i] == '.' ? '/' : name.data[i]));
    text_append(text, dimensions > 0 ? ";" : "");
}

static struct error *add_class(struct class_reading *reading, struct bytes name, uint64_t loader,
                               uint64_t parent, struct hprof_class **result)
{
    struct hprof_classes *classes = reading->classes;
    AUTO_TEXT struct text text = {0};
    append_descriptor(&text, name);
    struct hprof_class *class = ALLOCATED(arena_new(&classes->arena, struct hprof_class, 1));
    class->number = (uint32_t)classes->all.count;
    class->loader = loader;
    class->descriptor = ALLOCATED(text_keep(&text, &classes->arena));
    if (class->descriptor[0] == '[') {
        uint8_t primitive = code_of_letter(class->descriptor[1]);
        class->element = primitive ? primitive : HPROF_REFERENCE;
    }
    if (!loader)
        TRY(map_put_name(&classes->by_descriptor, class->descriptor, class));
    *result = class;
    TRY(vector_push(&reading->parents, parent));
    return vector_push(&classes->all, class);
}

static struct error *keep_name(struct class_reading *reading, uint64_t id, const char **result)
{
    *result = map_get(&reading->names, id);
    if (*result)
        return NULL;
    struct bytes name = hprof_string(reading->records, id);
    char *kept = ALLOCATED(
        name.size ? arena_substring(&reading->classes->arena, (const char *)name.data, name.size)
                  : arena_format(&reading->classes->arena, "field_%" PRIx64, id));
    *result = kept;
    return map_put(&reading->names, id, kept);
}

static struct error *read_fields(struct class_reading *reading, struct cursor list, bool has_values,
                                 struct hprof_fields *fields, struct hprof_extent *extent)
{
    unsigned id_size = reading->records->id_size;
    fields->items =
        ALLOCATED(arena_new(&reading->classes->arena, struct hprof_field, fields->count));
    for (struct hprof_field *field = fields->items; field < fields->items + fields->count;
         field++) {
        TRY(keep_name(reading, cursor_big_endian(&list, id_size), &field->name));
        field->code = (uint8_t)cursor_big_endian(&list, 1);
        if (has_values)
            field->value = cursor_big_endian(&list, hprof_value_size(field->code, id_size));
        if (has_values && hprof_field_is_added(field))
            continue;
        extent->references += field->code == HPROF_REFERENCE;
        extent->primitive_bytes += hprof_value_size(field->code, 0);
    }
    return NULL;
}

// A class that the file has not named is left out, and its objects then make the index partial.
static struct error *read_class(struct class_reading *reading,
                                const struct hprof_class_record *record)
{
    struct hprof_class *class;
    struct bytes name = hprof_class_name(reading->records, record->id);
    if (name.size == 0 || record->id < HPROF_CODE_COUNT ||
        hprof_find_class(reading->classes, record->id))
        return NULL;
    TRY(add_class(reading, name, record->loader, record->parent, &class));
    class->id = record->id;
    class->signers = record->signers;
    class->domain = record->domain;
    class->statics.count = record->static_count;
    class->fields.count = class->element ? 0 : record->field_count;
    add_slot(reading->classes, class->id, class);
    TRY(read_fields(reading, record->statics, true, &class->statics, &class->static_extent));
    return read_fields(reading, record->fields, false, &class->fields, &class->instance);
}

// The classes come first in most files, so the search ends once it has all that were named.
static struct error *find_classes(struct class_reading *reading, struct program *program)
{
    const struct hprof_records *records = reading->records;
    size_t count = 0;
    vector_each (segment, &records->segments) {
        struct cursor cursor =
            cursor_at(bytes_slice(records->file, 0, segment->end), segment->start);
        struct hprof_record record;
        while (hprof_take_record(&cursor, records->id_size, &record)) {
            if (++count % RECORDS_BETWEEN_CHECKS == 0)
                TRY(program_check_interrupt(program));
            if (record.kind == RECORD_OF_CLASS)
                TRY(read_class(reading, &record.class));
            if (reading->classes->all.count > records->names.count)
                return NULL;
        }
    }
    return NULL;
}

// The dumps of old JDKs do not list the classes of arrays of primitives.
static struct error *require_class(struct class_reading *reading, const char *descriptor,
                                   struct hprof_class **class)
{
    *class = map_get_name(&reading->classes->by_descriptor, descriptor);
    return *class ? NULL
                  : add_class(reading,
                              (struct bytes){(const uint8_t *)descriptor, strlen(descriptor)}, 0, 0,
                              class);
}

static struct error *malformed(const struct hprof_class *class)
{
    return error_create(ERROR_CORRUPT,
                        "the heap dump is damaged: the class 0x%" PRIx64
                        " has too many ancestors or fields; take another",
                        class->id);
}

static struct error *inherit(struct class_reading *reading)
{
    struct hprof_classes *classes = reading->classes;
    AUTO_FREE struct hprof_extent *sums = ALLOCATED(calloc(classes->all.count, sizeof(*sums)));
    hprof_each_class (class, classes) {
        uint64_t parent = reading->parents.items[class->number];
        class->parent = parent >= HPROF_CODE_COUNT ? hprof_find_class(classes, parent) : NULL;
    }
    hprof_each_class (class, classes) {
        struct hprof_extent *sum = &sums[class->number];
        unsigned depth = 0;
        for (const struct hprof_class *each = class; each; each = each->parent) {
            sum->references += class->element ? 0 : each->instance.references;
            sum->primitive_bytes += class->element ? 0 : each->instance.primitive_bytes;
            if (++depth > HPROF_DEEPEST_CLASS ||
                hprof_extent_size(*sum, sizeof(uint64_t)) > LARGEST_INSTANCE)
                return malformed(class);
        }
    }
    hprof_each_class (class, classes)
        class->instance = sums[class->number];
    return NULL;
}

struct error *hprof_classes_init(struct hprof_classes *classes, struct program *program,
                                 const struct hprof_records *records)
{
    CLEANUP(class_reading_deinit)
    struct class_reading reading = {.classes = classes, .records = records};
    classes->shift =
        (unsigned)__builtin_clzll((records->names.count + HPROF_CODE_COUNT) * SLOTS_PER_CLASS);
    classes->slots = ALLOCATED(calloc((UINT64_MAX >> classes->shift) + 1, sizeof(*classes->slots)));
    TRY(vector_push(&classes->all, NULL));
    TRY(vector_push(&reading.parents, 0));
    TRY(find_classes(&reading, program));
    for (const char *letter = HPROF_PRIMITIVES; *letter; letter++) {
        struct hprof_class *class;
        TRY(require_class(&reading, (char[]){'[', *letter, '\0'}, &class));
        add_slot(classes, class->element, class);
    }
    TRY(require_class(&reading, "java/lang/Class", &classes->mirrors));
    return inherit(&reading);
}
