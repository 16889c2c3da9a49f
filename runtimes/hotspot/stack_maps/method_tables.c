#include "runtimes/hotspot/stack_maps/method_tables.h"

#include "runtimes/hotspot/stack_maps/rows.h"

enum {
    HAS_GENERIC_SIGNATURE = 0x10,
    HAS_ANNOTATIONS = 0x780, // Each of these four bits adds a pointer.
};

// The tables are listed from the last to the first, and each is followed by its length.
static const struct {
    enum method_table table;
    size_t item_size;
} tables[] = {
    {TABLE_PARAMETERS, 2 * sizeof(uint16_t)},
    {TABLE_CHECKED_EXCEPTIONS, sizeof(uint16_t)},
    {TABLE_HANDLERS, sizeof(struct handler)},
    {TABLE_VARIABLES, sizeof(struct declared_variable)},
};

struct error *method_find_table(struct hotspot *jvm, uint64_t constant, enum method_table wanted,
                                uint64_t *start, uint64_t *count)
{
    uint64_t flags;
    uint64_t words;
    *count = 0;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_FLAGS, constant, sizeof(uint16_t), &flags));
    if (!(flags & wanted))
        return NULL;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_WORDS, constant, sizeof(int32_t), &words));
    words -= (uint64_t)__builtin_popcountll(flags & HAS_ANNOTATIONS);
    *start = constant + words * sizeof(uint64_t);
    if (flags & HAS_GENERIC_SIGNATURE)
        *start -= sizeof(uint16_t);
    array_each (each, tables) {
        if (!(flags & each->table))
            continue;
        *start -= sizeof(uint16_t);
        TRY(target_read_unsigned(jvm->target, *start, sizeof(uint16_t), count));
        *start -= *count * each->item_size;
        if (each->table == wanted)
            break;
    }
    return NULL;
}
