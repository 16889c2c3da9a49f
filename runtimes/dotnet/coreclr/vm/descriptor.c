#include "runtimes/dotnet/coreclr/vm/descriptor.h"

#include <jansson.h>

#define MAGIC "DNCCDAC"

enum {
    LONGEST_TEXT = 1 << 20
};

struct descriptor {
    char magic[8];
    uint32_t flags;
    uint32_t text_size;
    uint64_t text;
    uint32_t pointer_count;
    uint64_t pointers;
};

// A value stands alone, or first in an array with the name of its type.
static const json_t *without_type(const json_t *value)
{
    return json_array_size(value) == 2 ? json_array_get(value, 0) : value;
}

static struct error *publish_types(struct coreclr *clr, json_t *types)
{
    const char *type;
    const char *field;
    json_t *fields;
    json_t *value;
    json_object_foreach(types, type, fields)
    {
        json_object_foreach(fields, field, value)
        {
            const json_t *offset = without_type(value);
            AUTO_TEXT struct text key = {0};
            text_format(&key, "%s.%s", type, field);
            if (json_is_integer(offset))
                TRY(published_put(&clr->published, &key, (uint64_t)json_integer_value(offset)));
        }
    }
    return NULL;
}

// A variable is an array that holds an index among the descriptor's pointers.
static struct error *publish_variables(struct coreclr *clr, const struct descriptor *descriptor,
                                       json_t *globals)
{
    const char *name;
    json_t *value;
    json_object_foreach(globals, name, value)
    {
        const json_t *index = json_array_get(without_type(value), 0);
        uint64_t place = (uint64_t)json_integer_value(index);
        uint64_t address;
        AUTO_TEXT struct text key = {0};
        text_append(&key, name);
        if (json_is_integer(index) && place < descriptor->pointer_count &&
            !error_consume(module_read_pointer(
                clr->module, descriptor->pointers + place * sizeof(address), &address)))
            TRY(published_put(&clr->published, &key, address));
    }
    return NULL;
}

static struct error *search_window(void *context, const struct window *window)
{
    struct coreclr *clr = context;
    struct descriptor descriptor;
    size_t at = 0;
    while (at + sizeof(descriptor) <= window->bytes.size &&
           memcmp(window->bytes.data + at, MAGIC, sizeof(MAGIC)) != 0)
        at += sizeof(uint64_t);
    if (at + sizeof(descriptor) > window->bytes.size)
        return NULL;
    memcpy(&descriptor, window->bytes.data + at, sizeof(descriptor));

    AUTO_TEXT struct text text = {0};
    TRY(target_read_string(clr->target, descriptor.text,
                           min_u64(descriptor.text_size, LONGEST_TEXT), &text));
    json_t *root = json_loads(text_string(&text), 0, NULL);
    struct error *error = publish_types(clr, json_object_get(root, "types"));
    if (!error)
        error = publish_variables(clr, &descriptor, json_object_get(root, "globals"));
    json_decref(root);
    layout_set(&clr->layout, CLR_DESCRIPTOR, window->address + at, SOURCE_SEARCH);
    return error ? error : error_stop();
}

struct error *descriptor_read(struct coreclr *clr)
{
    clr->layout.sources.find_published = published_find;
    clr->layout.sources.context = &clr->published;
    return error_ignore(module_each_data_window(clr->module, search_window, clr), ERROR_STOP);
}
