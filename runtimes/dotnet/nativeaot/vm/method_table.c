#include "runtimes/dotnet/nativeaot/vm/method_table.h"

#include <inttypes.h>

#define HAS_COMPONENT_SIZE 0x80000000U

enum {
    COMPONENT_SIZE_MASK = 0x0000ffff,
    KIND_MASK = 0x00030000,
    KIND_GENERIC_DEFINITION = 0x00030000,
    HAS_DISPATCH_MAP = 0x00040000,
    IS_DYNAMIC = 0x00080000,
    HAS_FINALIZER = 0x00100000,
    HAS_SEALED_VTABLE = 0x00400000,
    IS_GENERIC = 0x02000000,
    ELEMENT_TYPE_MASK = 0x7c000000,
    ELEMENT_TYPE_SHIFT = 26,
};

struct error *method_table_resolve_format(struct nativeaot *aot)
{
    struct layout *layout = &aot->layout;
    struct method_table_format *format = &aot->format;
    TRY(layout_get(layout, AOT_TYPE_FLAGS, &format->flags));
    TRY(layout_get(layout, AOT_TYPE_BASE_SIZE, &format->base_size));
    TRY(layout_get(layout, AOT_TYPE_RELATED, &format->related));
    TRY(layout_get(layout, AOT_TYPE_VTABLE_SLOTS, &format->vtable_slots));
    TRY(layout_get(layout, AOT_TYPE_INTERFACES, &format->interfaces));
    TRY(layout_get(layout, AOT_TYPE_VTABLE, &format->vtable));
    TRY(layout_get(layout, AOT_TYPE_FIXED_SLOTS, &format->fixed_slots));
    TRY(layout_get(layout, AOT_FLAG_HAS_POINTERS, &format->has_pointers));
    TRY(layout_get(layout, AOT_FLAG_OPTIONAL_FIELDS, &format->has_optional_fields));
    TRY(layout_get(layout, AOT_DEFINITION_ARITY, &format->arity));
    return layout_get(layout, AOT_FREE_TYPE, &aot->free_type);
}

struct error *read_relative_pointer(struct target *target, uint64_t address, uint64_t *result)
{
    int32_t distance;
    TRY(target_read(target, address, sizeof(distance), &distance));
    *result = address + (uint64_t)(int64_t)distance;
    return NULL;
}

struct error *method_table_read(const struct nativeaot *aot, uint64_t address,
                                struct method_table *table)
{
    const struct method_table_format *format = &aot->format;
    *table = (struct method_table){.address = address};
    TRY(target_read(aot->target, address + format->flags, sizeof(table->flags), &table->flags));
    TRY(target_read(aot->target, address + format->base_size, sizeof(table->base_size),
                    &table->base_size));
    TRY(target_read_word(aot->target, address + format->related, &table->related));
    uint32_t flags = table->flags;
    table->component_size = flags & HAS_COMPONENT_SIZE ? flags & COMPONENT_SIZE_MASK : 0;
    table->element_type = (flags & ELEMENT_TYPE_MASK) >> ELEMENT_TYPE_SHIFT;
    table->is_dynamic = flags & IS_DYNAMIC;
    table->is_generic = flags & IS_GENERIC;
    table->is_bare = (flags & ~format->has_pointers) == 0;
    // Statics derive straight from Object, which has no base.
    uint64_t above = 0;
    if (table->is_bare && aot->version >= 11)
        error_destroy(target_read_word(aot->target, table->related + format->related, &above));
    table->is_continuation = above != 0;
    return NULL;
}

// The slots after a type's interfaces hold whole pointers if the type was built at run time, and
// relative ones otherwise.
static uint64_t slot_size(const struct method_table *table)
{
    return table->is_dynamic ? sizeof(uint64_t) : sizeof(int32_t);
}

static struct error *read_slot(const struct nativeaot *aot, const struct method_table *table,
                               uint64_t slots, uint64_t index, uint64_t *result)
{
    uint64_t address = slots + index * slot_size(table);
    return table->is_dynamic ? target_read_word(aot->target, address, result)
                             : read_relative_pointer(aot->target, address, result);
}

static struct error *find_trailing_slots(const struct nativeaot *aot,
                                         const struct method_table *table, uint64_t *slots)
{
    uint64_t methods;
    uint64_t interfaces;
    TRY(target_read_unsigned(aot->target, table->address + aot->format.vtable_slots,
                             sizeof(uint16_t), &methods));
    TRY(target_read_unsigned(aot->target, table->address + aot->format.interfaces, sizeof(uint16_t),
                             &interfaces));
    *slots = table->address + aot->format.vtable + (methods + interfaces) * sizeof(uint64_t);
    return NULL;
}

static struct error *not_a_type(uint64_t address)
{
    return error_create(ERROR_CORRUPT, "0x%" PRIx64 " is not a MethodTable", address);
}

struct error *method_table_instantiation(const struct nativeaot *aot,
                                         const struct method_table *table,
                                         struct instantiation *instantiation)
{
    uint64_t optional =
        HAS_DISPATCH_MAP | HAS_FINALIZER | HAS_SEALED_VTABLE | aot->format.has_optional_fields;
    uint64_t index =
        aot->format.fixed_slots + (uint64_t)__builtin_popcountll(table->flags & optional);
    uint64_t slots;
    struct method_table definition;
    TRY(find_trailing_slots(aot, table, &slots));
    TRY(read_slot(aot, table, slots, index, &instantiation->definition));
    TRY(method_table_read(aot, instantiation->definition, &definition));
    uint64_t arity;
    TRY(target_read_unsigned(aot->target, definition.address + aot->format.arity, sizeof(uint16_t),
                             &arity));
    if ((definition.flags & KIND_MASK) != KIND_GENERIC_DEFINITION || arity == 0 ||
        arity > MOST_TYPE_ARGUMENTS)
        return not_a_type(definition.address);

    // A lone argument is in the slot itself.
    uint64_t list = slots + (index + 1) * slot_size(table);
    if (arity > 1)
        TRY(read_slot(aot, table, list, 0, &list));
    instantiation->count = arity;
    for (uint64_t i = 0; i < arity; i++)
        TRY(read_slot(aot, table, list, i, &instantiation->arguments[i]));
    return NULL;
}

// Every real type leads to its module's type manager, which a stray word will not.
static struct error *check_is_type(const struct nativeaot *aot, const struct method_table *table)
{
    uint64_t slots;
    uint64_t cell;
    TRY(find_trailing_slots(aot, table, &slots));
    TRY(read_slot(aot, table, slots, 0, &cell));
    return cell == aot->type_manager_cell ? NULL : not_a_type(table->address);
}

static struct error *check_bare(const struct nativeaot *aot, const struct method_table *table)
{
    struct method_table base;
    if (!module_contains(aot->module, table->address) || table->base_size % GC_ALIGNMENT)
        return not_a_type(table->address);
    TRY(method_table_read(aot, table->related, &base));
    return base.related == 0 || table->is_continuation ? check_is_type(aot, &base)
                                                       : not_a_type(table->address);
}

struct error *method_table_describe(void *instance, struct arena *arena, struct heap_type *type)
{
    const struct nativeaot *aot = instance;
    struct method_table table;
    TRY(method_table_read(aot, type->id, &table));
    if (table.base_size < DOTNET_SMALLEST_BASE_SIZE ||
        (table.flags & KIND_MASK) == KIND_GENERIC_DEFINITION)
        return not_a_type(type->id);
    type->is_free = type->id == aot->free_type;
    type->is_anonymous = table.is_bare && !table.is_continuation;
    if (table.is_bare)
        TRY(check_bare(aot, &table));
    else if (!type->is_free)
        TRY(check_is_type(aot, &table));

    type->base_size = table.base_size;
    type->element_size = table.component_size;
    type->length_offset = GC_LENGTH_OFFSET;
    return table.flags & aot->format.has_pointers ? gc_describe_references(aot->target, arena, type)
                                                  : NULL;
}
