#include "runtimes/hotspot/vm/vm_structs.h"

enum {
    MOST_ENTRIES = 1 << 14,
    LONGEST_NAME = 256,
    MOST_COLUMNS = 5,
};

// A table is the variable gHotSpotVM<kind>s. More variables give its stride and its columns'
// offsets.
struct table {
    const char *kind;
    const char *columns[MOST_COLUMNS]; // The first is a name, which is null after the last entry.
    struct error *(*publish)(struct hotspot *jvm, const uint64_t *cells, struct text *key);
};

static struct error *append_name(struct hotspot *jvm, uint64_t cell, struct text *key)
{
    uint64_t name;
    TRY(target_read_word(jvm->target, cell, &name));
    return target_read_string(jvm->target, name, LONGEST_NAME, key);
}

static struct error *publish_member(struct hotspot *jvm, const uint64_t *cells, struct text *key)
{
    enum {
        TYPE,
        FIELD,
        IS_STATIC,
        OFFSET,
        ADDRESS
    };
    uint64_t is_static;
    uint64_t value;
    TRY(append_name(jvm, cells[TYPE], key));
    text_append(key, "::");
    TRY(append_name(jvm, cells[FIELD], key));
    TRY(target_read_unsigned(jvm->target, cells[IS_STATIC], sizeof(int32_t), &is_static));
    TRY(target_read_word(jvm->target, cells[is_static ? ADDRESS : OFFSET], &value));
    return published_put(&jvm->published, key, value);
}

static struct error *publish_value(struct hotspot *jvm, const uint64_t *cells, struct text *key,
                                   size_t size)
{
    uint64_t value;
    TRY(append_name(jvm, cells[0], key));
    TRY(target_read_unsigned(jvm->target, cells[1], size, &value));
    return published_put(&jvm->published, key, value);
}

static struct error *publish_size(struct hotspot *jvm, const uint64_t *cells, struct text *key)
{
    text_append(key, "sizeof ");
    return publish_value(jvm, cells, key, sizeof(uint64_t));
}

static struct error *publish_int(struct hotspot *jvm, const uint64_t *cells, struct text *key)
{
    return publish_value(jvm, cells, key, sizeof(int32_t));
}

static struct error *publish_long(struct hotspot *jvm, const uint64_t *cells, struct text *key)
{
    return publish_value(jvm, cells, key, sizeof(int64_t));
}

static const struct table tables[] = {
    {"Struct", {"TypeName", "FieldName", "IsStatic", "Offset", "Address"}, publish_member},
    {"Type", {"TypeName", "Size"}, publish_size},
    {"IntConstant", {"Name", "Value"}, publish_int},
    {"LongConstant", {"Name", "Value"}, publish_long},
};

static struct error *read_variable(struct hotspot *jvm, const char *name, uint64_t *value)
{
    struct symbol symbol;
    TRY(module_find_symbol(jvm->module, ALLOCATED(name), &symbol));
    return target_read_word(jvm->target, symbol.address, value);
}

static struct error *read_table(struct hotspot *jvm, const struct table *table)
{
    AUTO_ARENA struct arena names = {0};
    uint64_t first;
    uint64_t stride;
    uint64_t cells[MOST_COLUMNS] = {0};
    TRY(read_variable(jvm, arena_format(&names, "gHotSpotVM%ss", table->kind), &first));
    TRY(read_variable(jvm, arena_format(&names, "gHotSpotVM%sEntryArrayStride", table->kind),
                      &stride));
    for (size_t i = 0; i < MOST_COLUMNS && table->columns[i]; i++) {
        TRY(read_variable(
            jvm, arena_format(&names, "gHotSpotVM%sEntry%sOffset", table->kind, table->columns[i]),
            &cells[i]));
        cells[i] += first;
    }
    AUTO_TEXT struct text key = {0};
    for (unsigned passed = 0; passed < MOST_ENTRIES; passed++) {
        uint64_t name;
        TRY(target_read_word(jvm->target, cells[0], &name));
        if (!name)
            break;
        text_truncate(&key, 0);
        TRY(table->publish(jvm, cells, &key));
        array_each (cell, cells)
            *cell += stride;
    }
    return NULL;
}

struct error *vm_structs_read(struct hotspot *jvm, const struct layout_section *const *sections)
{
    TRY(module_require_binary(jvm->module));
    array_each (table, tables)
        TRY(error_wrap(read_table(jvm, table), "cannot read the JVM's description of itself"));
    struct layout_sources sources = {
        .find_published = published_find, .context = &jvm->published, .module = jvm->module};
    return layout_init(&jvm->layout, sections, &sources);
}

struct error *jvm_find_member(struct hotspot *jvm, uint64_t base, size_t published, size_t distance,
                              uint64_t *address)
{
    uint64_t offset;
    TRY(layout_get(&jvm->layout, published, address));
    TRY(layout_get(&jvm->layout, distance, &offset));
    *address += base + offset;
    return NULL;
}
