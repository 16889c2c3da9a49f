#include "runtimes/hotspot/stack_maps/constants.h"

#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    TAG_INTEGER = 3,
    TAG_FLOAT = 4,
    TAG_DYNAMIC = 17,
    TAG_DYNAMIC_IN_ERROR = 106,
};

static const struct {
    size_t array;
    size_t first;
    size_t stride;
    size_t pool_index;
} tables[] = {
    [MEMBER_FIELD] = {JVM_CACHE_FIELDS, JVM_FIELD_ENTRIES, JVM_FIELD_ENTRY_SIZE,
                      JVM_FIELD_ENTRY_INDEX},
    [MEMBER_METHOD] = {JVM_CACHE_METHODS, JVM_METHOD_ENTRIES, JVM_METHOD_ENTRY_SIZE,
                       JVM_METHOD_ENTRY_INDEX},
    [MEMBER_CALL_SITE] = {JVM_CACHE_CALL_SITES, JVM_CALL_SITE_ENTRIES, JVM_CALL_SITE_ENTRY_SIZE,
                          JVM_CALL_SITE_ENTRY_INDEX},
};

// Older JVMs have one table for all kinds of members, right after the cache's header.
static struct error *find_pool_index(struct hotspot *jvm, uint64_t pool, enum member_table table,
                                     uint64_t entry, uint64_t *index)
{
    struct layout *layout = &jvm->layout;
    uint64_t base;
    uint64_t first;
    uint64_t stride;
    TRY(layout_read_word(layout, JVM_POOL_CACHE, pool, &base));
    bool is_separate = !error_consume(layout_get(layout, tables[table].array, &first));
    if (is_separate)
        TRY(layout_read_word(layout, tables[table].array, base, &base));
    TRY(layout_get(layout, is_separate ? tables[table].first : JVM_CACHE_SIZE, &first));
    TRY(layout_get(layout, is_separate ? tables[table].stride : JVM_CACHE_ENTRY_SIZE, &stride));
    return layout_read(layout, is_separate ? tables[table].pool_index : JVM_CACHE_ENTRY_INDEX,
                       base + first + entry * stride, sizeof(uint16_t), index);
}

// A member has its NameAndType as the second of two indices, and that has the descriptor likewise.
static struct error *follow_second_index(struct hotspot *jvm, uint64_t pool, uint64_t *index)
{
    uint64_t second = pool + *index * sizeof(uint64_t) + sizeof(uint16_t);
    return layout_read(&jvm->layout, JVM_POOL_SIZE, second, sizeof(uint16_t), index);
}

struct error *constants_append_descriptor(struct hotspot *jvm, uint64_t pool,
                                          enum member_table table, uint32_t operand,
                                          struct text *descriptor)
{
    // JDK 17 and 21 store the complement of a call site's index.
    uint32_t entry = (int32_t)operand < 0 ? ~operand : operand;
    uint64_t index;
    TRY(find_pool_index(jvm, pool, table, entry, &index));
    TRY(follow_second_index(jvm, pool, &index));
    TRY(follow_second_index(jvm, pool, &index));
    TRY(pool_append_symbol(jvm, pool, (uint32_t)index, descriptor));
    return text_check(descriptor);
}

// A dynamic constant that is a reference is loaded by an instruction of the JVM's own.
struct error *constants_is_reference(struct hotspot *jvm, uint64_t pool, uint32_t index,
                                     bool *is_reference)
{
    uint64_t tags;
    uint64_t tag;
    TRY(layout_read_word(&jvm->layout, JVM_POOL_TAGS, pool, &tags));
    TRY(layout_read(&jvm->layout, JVM_BYTE_ARRAY_DATA, tags + index, 1, &tag));
    *is_reference =
        tag != TAG_INTEGER && tag != TAG_FLOAT && tag != TAG_DYNAMIC && tag != TAG_DYNAMIC_IN_ERROR;
    return NULL;
}
