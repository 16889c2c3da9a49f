#include "runtimes/dotnet/coreclr/vm/method_table.h"

#include "runtimes/dotnet/coreclr/vm/loaded.h"

#include <inttypes.h>

#define HAS_COMPONENT_SIZE UINT32_C(0x80000000)

enum {
    // The low half of the flags is the component size, if there is one.
    GENERICS_MASK = 0x30,
    CATEGORY_MASK = 0xc0000,
    CATEGORY_VALUE_TYPE = 0x40000,
    CATEGORY_ARRAY = 0x80000,
    IS_VECTOR = 0x20000,
    HAS_REFERENCES = 0x01000000,

    POINTS_TO_CANONICAL = 3, // The tag is 2 on .NET 6, and 1 later.
};

// Before .NET 9, a bit of the second flags stands for each of five slots that a type may have. The
// first two that it has are in the table itself, and the rest follow the pointers to its vtable.
enum {
    SLOTS_BEFORE_MODULE = 0x0f,
    HAS_MODULE_SLOT = 0x10,
    ALL_SLOTS = 0x1f,
    SLOTS_IN_TABLE = 2,
    VIRTUALS_PER_POINTER = 8,
};

static struct error *no_type(uint64_t address)
{
    return error_create(ERROR_CORRUPT, "0x%" PRIx64 " is not a type", address);
}

static struct error *read_u32(struct coreclr *clr, size_t row, uint64_t base, uint32_t *value)
{
    uint64_t bits;
    TRY(layout_read(&clr->layout, row, base, sizeof(*value), &bits));
    *value = (uint32_t)bits;
    return NULL;
}

static struct error *find_class(struct coreclr *clr, struct clr_table *table)
{
    uint64_t owner;
    table->canonical = table->address;
    TRY(layout_read_word(&clr->layout, CLR_TYPE_CLASS, table->address, &table->class));
    if (table->class & POINTS_TO_CANONICAL) {
        table->canonical = table->class & ~(uint64_t)POINTS_TO_CANONICAL;
        TRY(layout_read_word(&clr->layout, CLR_TYPE_CLASS, table->canonical, &table->class));
    }
    TRY(layout_read_word(&clr->layout, CLR_CLASS_TYPE, table->class, &owner));
    uint64_t shared;
    table->is_continuation =
        !clr_is_before_11(clr) &&
        !error_consume(clr_read_global(clr, CLR_CONTINUATION_CLASS, &shared)) &&
        shared == table->class;
    return owner == table->canonical || table->is_continuation ? NULL : no_type(table->address);
}

struct error *clr_table_read(struct coreclr *clr, uint64_t address, struct clr_table *table)
{
    uint64_t row_shift;
    uint64_t collectible;
    *table = (struct clr_table){.address = address};
    if (address % sizeof(address))
        return no_type(address);
    TRY(read_u32(clr, CLR_TYPE_FLAGS, address, &table->flags));
    TRY(read_u32(clr, CLR_TYPE_MORE_FLAGS, address, &table->more_flags));
    TRY(read_u32(clr, CLR_TYPE_BASE_SIZE, address, &table->base_size));
    if (table->flags & HAS_COMPONENT_SIZE) {
        table->component_size = (uint16_t)table->flags;
        table->flags -= table->component_size;
    }
    if (address == clr->free_type)
        return NULL;
    TRY(find_class(clr, table));
    TRY(layout_read_word(&clr->layout, CLR_TYPE_PARENT, address, &table->parent));
    TRY(layout_get(&clr->layout, CLR_TYPE_ROW_SHIFT, &row_shift));
    TRY(layout_get(&clr->layout, CLR_FLAG_COLLECTIBLE, &collectible));
    table->row = table->more_flags >> row_shift;
    table->is_array = (table->flags & CATEGORY_MASK) == CATEGORY_ARRAY;
    table->is_vector = table->is_array && (table->flags & IS_VECTOR);
    table->is_value_type = (table->flags & CATEGORY_MASK) == CATEGORY_VALUE_TYPE;
    table->is_generic = table->flags & GENERICS_MASK;
    table->is_collectible = table->flags & collectible;
    return NULL;
}

static struct error *locate_slot(struct coreclr *clr, const struct clr_table *table, uint64_t index,
                                 uint64_t *address)
{
    uint64_t first;
    uint64_t virtuals = 0;
    TRY(layout_get(&clr->layout, CLR_TYPE_ARGUMENTS, &first));
    if (index >= SLOTS_IN_TABLE)
        TRY(layout_read(&clr->layout, CLR_TYPE_VIRTUALS, table->address, sizeof(uint16_t),
                        &virtuals));
    index += align_up(virtuals, VIRTUALS_PER_POINTER) / VIRTUALS_PER_POINTER;
    *address = table->address + first + index * sizeof(uint64_t);
    return NULL;
}

struct error *clr_table_optional_members(struct coreclr *clr, const struct clr_table *table,
                                         uint64_t *address)
{
    uint64_t slots = (uint64_t)__builtin_popcount(table->more_flags & ALL_SLOTS);
    return locate_slot(clr, table, max_u64(slots, SLOTS_IN_TABLE), address);
}

// Before .NET 9 the table's own member is the module that the type was loaded into, which need not
// be the one that defines it.
struct error *clr_table_module(struct coreclr *clr, const struct clr_table *table, uint64_t *module)
{
    if (!clr_is_before_9(clr))
        return layout_read_word(&clr->layout, CLR_TYPE_MODULE, table->address, module);
    struct clr_table canonical;
    TRY(clr_table_read(clr, table->canonical, &canonical));
    if (!(canonical.more_flags & HAS_MODULE_SLOT))
        return layout_read_word(&clr->layout, CLR_TYPE_MODULE, canonical.address, module);
    uint64_t slot;
    uint64_t index = (uint64_t)__builtin_popcount(canonical.more_flags & SLOTS_BEFORE_MODULE);
    TRY(locate_slot(clr, &canonical, index, &slot));
    return target_read_word(clr->target, slot, module);
}

unsigned clr_table_rank(const struct clr_table *table)
{
    return table->is_vector ? 1 : dotnet_array_rank(table->base_size);
}

// A type has a dictionary for each generic class that it derives from, and last its own, which
// begins with its arguments.
struct error *clr_table_arguments(struct coreclr *clr, const struct clr_table *table,
                                  uint64_t *arguments, uint64_t *count)
{
    struct {
        uint16_t dictionaries;
        uint16_t arguments;
    } counts;
    uint64_t dictionaries;
    TRY(layout_read_word(&clr->layout, CLR_TYPE_ARGUMENTS, table->address, &dictionaries));
    TRY(target_read(clr->target, dictionaries - sizeof(counts), sizeof(counts), &counts));
    if (counts.dictionaries == 0)
        return no_type(table->address);
    *count = counts.arguments;
    return target_read_word(
        clr->target, dictionaries + (counts.dictionaries - 1U) * sizeof(uint64_t), arguments);
}

struct error *clr_table_count_fields(struct coreclr *clr, const struct clr_table *table,
                                     struct field_counts *counts)
{
    struct layout *layout = &clr->layout;
    if (!clr_is_before_9(clr)) {
        TRY(layout_read(layout, CLR_CLASS_INSTANCE_COUNT, table->class, sizeof(uint16_t),
                        &counts->instance));
        return layout_read(layout, CLR_CLASS_STATIC_COUNT, table->class, sizeof(uint16_t),
                           &counts->statics);
    }
    struct {
        uint32_t instance_fields;
        uint32_t methods;
        uint32_t static_fields;
    } trailing;
    uint64_t place;
    TRY(layout_read(layout, CLR_CLASS_COUNTS_PLACE, table->class, sizeof(uint8_t), &place));
    TRY(target_read(clr->target, table->class + place, sizeof(trailing), &trailing));
    *counts =
        (struct field_counts){(uint16_t)trailing.instance_fields, (uint16_t)trailing.static_fields};
    return NULL;
}

struct error *clr_table_loader(struct coreclr *clr, const struct clr_table *table, uint64_t *object)
{
    uint64_t address;
    if (clr_is_before_9(clr)) {
        TRY(layout_read_word(&clr->layout, CLR_TYPE_MODULE, table->address, &address));
    } else {
        TRY(layout_read_word(&clr->layout, CLR_TYPE_AUXILIARY, table->address, &address));
        TRY(layout_read_word(&clr->layout, CLR_AUXILIARY_MODULE, address, &address));
    }
    TRY(assembly_find_allocator(clr, address, &address));
    TRY(layout_read_word(&clr->layout, CLR_ALLOCATOR_HANDLE, address, &address));
    *object = 0;
    return address ? target_read_word(clr->target, address, object) : NULL;
}

// This is for a dump that has lost the variable which names the type of free space. That type is an
// array of bytes without a parent.
static bool looks_like_free_space(struct coreclr *clr, uint64_t address)
{
    uint64_t component;
    uint64_t size;
    uint64_t parent;
    return !error_consume(
               layout_read(&clr->layout, CLR_TYPE_FLAGS, address, sizeof(uint16_t), &component)) &&
           !error_consume(
               layout_read(&clr->layout, CLR_TYPE_BASE_SIZE, address, sizeof(uint32_t), &size)) &&
           !error_consume(layout_read_word(&clr->layout, CLR_TYPE_PARENT, address, &parent)) &&
           component == 1 && size == GC_MIN_OBJECT_SIZE && !parent;
}

struct error *clr_table_describe(void *instance, struct arena *arena, struct heap_type *type)
{
    struct coreclr *clr = instance;
    struct clr_table table;
    if (program_is_salvaged(clr->program) && !clr->free_type &&
        looks_like_free_space(clr, type->id))
        clr->free_type = type->id;
    TRY(clr_table_read(clr, type->id, &table));
    if (!clr->string_type && table.component_size == sizeof(uint16_t) && !table.is_array)
        clr->string_type = type->id;
    if (table.base_size < DOTNET_SMALLEST_BASE_SIZE)
        return no_type(type->id);
    type->base_size = table.base_size;
    type->element_size = table.component_size;
    type->length_offset = GC_LENGTH_OFFSET;
    type->is_free = type->id == clr->free_type;
    if (table.is_collectible)
        TRY(clr_table_loader(clr, &table, &type->owner));
    return table.flags & HAS_REFERENCES ? gc_describe_references(clr->target, arena, type) : NULL;
}
