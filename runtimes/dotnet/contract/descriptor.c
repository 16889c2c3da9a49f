#include "runtimes/dotnet/contract/descriptor.h"

#include <jansson.h>

enum {
    LONGEST_TEXT = 1 << 20,
    MOST_CANDIDATES = 16,
};

struct descriptor_record {
    char magic[8];
    uint32_t flags;
    uint32_t text_size;
    uint64_t text;
    uint32_t pointer_count;
    uint64_t pointers;
};

struct reading {
    struct program *program;
    struct module *module;
    struct published *published;
    struct descriptor *descriptor;
    unsigned candidates;
};

// This is one descriptor, with its text parsed.
struct document {
    struct module *module;
    struct descriptor_record record;
    json_t *root;
};

static void document_deinit(struct document *document)
{
    json_decref(document->root);
}

// The root stays NULL if there is no descriptor at the address. A collector that is a library of
// its own has its descriptor there.
static struct error *load_document(const struct reading *reading, uint64_t address,
                                   struct document *document)
{
    struct target *target = program_target(reading->program);
    struct descriptor_record *record = &document->record;
    AUTO_TEXT struct text text = {0};
    document->module = modules_at(program_modules(reading->program), address);
    TRY(target_read(target, address, sizeof(*record), record));
    if (!document->module || memcmp(record->magic, DESCRIPTOR_MAGIC, sizeof(record->magic)) != 0)
        return NULL;
    TRY(target_read_string(target, record->text, min_u64(record->text_size, LONGEST_TEXT), &text));
    document->root = json_loads(text_string(&text), 0, NULL);
    return NULL;
}

// A value stands alone, or first in an array with the name of its type.
static const json_t *without_type(const json_t *value)
{
    return json_array_size(value) == 2 ? json_array_get(value, 0) : value;
}

// A variable is an array that holds an index among the descriptor's pointers. A constant is a
// number, which may be written as a string.
static bool evaluate(const struct document *document, const json_t *value, uint64_t *result)
{
    const json_t *index = json_array_get(without_type(value), 0);
    const char *digits = json_string_value(without_type(value));
    if (digits && string_starts_with(digits, "0x")) {
        *result = strtoull(digits, NULL, 16);
        return true;
    }
    if (!json_is_integer(index)) {
        *result = (uint64_t)json_integer_value(without_type(value));
        return json_is_integer(without_type(value));
    }
    uint64_t place = (uint64_t)json_integer_value(index);
    return place < document->record.pointer_count &&
           !error_consume(module_read_pointer(
               document->module, document->record.pointers + place * sizeof(*result), result));
}

// The type is NULL for the globals.
static struct error *publish_members(const struct reading *reading, const struct document *document,
                                     const char *type, json_t *members)
{
    const char *name;
    json_t *value;
    json_object_foreach(members, name, value)
    {
        uint64_t number;
        AUTO_TEXT struct text key = {0};
        text_format(&key, "%s%s%s", type ? type : "", type ? "." : "", name);
        if (evaluate(document, value, &number))
            TRY(published_put(reading->published, &key, number));
    }
    return NULL;
}

static struct error *publish(const struct reading *reading, const struct document *document)
{
    const char *type;
    json_t *fields;
    json_object_foreach(json_object_get(document->root, "types"), type, fields)
    {
        TRY(publish_members(reading, document, type, fields));
    }
    return publish_members(reading, document, NULL, json_object_get(document->root, "globals"));
}

// The runtime holds both collectors, and a variable points to the descriptor of the one in use.
static struct error *read_collector(const struct reading *reading, const struct document *runtime)
{
    CLEANUP(document_deinit) struct document collector = {0};
    const json_t *others = json_object_get(runtime->root, "subDescriptors");
    uint64_t address;
    if (!evaluate(runtime, json_object_get(others, "GC"), &address))
        return NULL;
    TRY(target_read_word(program_target(reading->program), address, &address));
    reading->descriptor->has_collector = address != 0;
    TRY(load_document(reading, address, &collector));
    return publish(reading, &collector);
}

static const char *global_text(const struct document *document, const char *name)
{
    const json_t *value = json_object_get(json_object_get(document->root, "globals"), name);
    const char *text = json_string_value(without_type(value));
    return text ? text : "";
}

// Of a module's descriptors, only the runtime's own has a contract for threads.
static struct error *consider(const struct reading *reading, uint64_t address)
{
    struct descriptor *descriptor = reading->descriptor;
    CLEANUP(document_deinit) struct document document = {0};
    TRY(error_keep_fatal(load_document(reading, address, &document)));
    if (!json_object_get(json_object_get(document.root, "contracts"), "Thread"))
        return NULL;
    descriptor->address = address;
    descriptor->is_native_aot = string_equal(global_text(&document, "RuntimeFlavor"), "NativeAot");
    snprintf(descriptor->version, sizeof(descriptor->version), "%s",
             global_text(&document, "RuntimeProductVersionString"));
    TRY(publish(reading, &document));
    TRY(error_keep_fatal(read_collector(reading, &document)));
    return error_stop();
}

static struct error *search_window(void *context, const struct window *window)
{
    struct reading *reading = context;
    for (size_t at = 0; at + sizeof(struct descriptor_record) <= window->bytes.size;
         at += sizeof(uint64_t)) {
        if (memcmp(window->bytes.data + at, DESCRIPTOR_MAGIC, sizeof(DESCRIPTOR_MAGIC)) == 0 &&
            reading->candidates++ < MOST_CANDIDATES)
            TRY(consider(reading, window->address + at));
    }
    return NULL;
}

// The search needs no symbols, so a whole dump needs no file.
struct error *descriptor_read(struct program *program, struct module *module,
                              struct published *published, struct descriptor *descriptor)
{
    struct reading reading = {program, module, published, descriptor, 0};
    *descriptor = (struct descriptor){0};
    return error_ignore(module_each_data_window(module, search_window, &reading), ERROR_STOP);
}

void descriptor_drop_unpublished(struct layout *layout)
{
    for (size_t section = 0; layout->sections[section]; section++) {
        for (size_t place = 0; place < layout->sections[section]->count; place++) {
            const struct layout_spec *spec = &layout->sections[section]->specs[place];
            bool is_published = false;
            uint64_t value;
            array_each (key, spec->published)
                is_published |=
                    *key && layout->sources.find_published(layout->sources.context, *key, &value);
            if (spec->published[0] && !is_published)
                layout_set(layout, section * LAYOUT_SECTION_ROWS + place, 0, SOURCE_NONE);
        }
    }
}
