// The compiler's DWARF for statics has two faults, in .NET 8, 9 and 10 alike. A class's members are
// grouped by storage (plain, then with references, then per thread), but its locations are handed
// out in the order of declaration, so a class that mixes them has each name on another field's
// location. And a location with references has one dereference too many. So only the symbol and the
// offset of a location are used, and the locations are grouped as the members were. A PDB has
// neither fault.

#include "runtimes/dotnet/nativeaot/types/statics.h"

#include <inttypes.h>

#include "runtimes/dotnet/metadata/name_path.h"
#include "runtimes/dotnet/nativeaot/types/shapes.h"
#include "runtimes/dotnet/nativeaot/types/unmangle.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"
#include "runtimes/dotnet/nativeaot/vm/symbols.h"

enum storage {
    IN_DATA,
    IN_HOLDER,
    PER_THREAD,
    STORAGE_COUNT
};

struct slot {
    enum storage storage;

    // This is the address of the class's data, or of the cell that points to its holder.
    uint64_t base;
    uint64_t offset;
};

struct known_static {
    const char *owner;
    const char *name;
    const struct type *type;
    struct slot slot;
};

struct statics {
    VECTOR(struct known_static) all;
};

struct collector {
    struct nativeaot *aot;
    struct statics *statics;
    struct map classes_seen;
    struct map named_holders;
};

void statics_destroy(struct statics *statics)
{
    if (statics)
        vector_deinit(&statics->all);
    free(statics);
}

// Thread statics have no symbol, so they have no location at all.
static struct error *read_slot(struct nativeaot *aot, const struct variable *variable,
                               struct slot *slot)
{
    *slot = (struct slot){.storage = PER_THREAD};
    struct symbol symbol = {.raw_name = ""};
    if (variable) {
        *slot =
            (struct slot){PER_THREAD, variable_anchor(variable), variable_displacement(variable)};
        TRY(error_ignore(module_symbol_at(aot->module, slot->base, &symbol), ERROR_NOT_FOUND));
    }
    if (string_starts_with(symbol.raw_name, aot->system->plain_statics.prefix))
        slot->storage = IN_DATA;
    else if (string_starts_with(symbol.raw_name, aot->system->static_holder.prefix))
        slot->storage = IN_HOLDER;
    return NULL;
}

static bool can_store(enum storage storage, const struct type *type)
{
    if (storage == PER_THREAD || type->kind == TYPE_RECORD)
        return true;
    return (storage == IN_HOLDER) == (type->kind == TYPE_REFERENCE);
}

static struct error *add_class(struct collector *collector, const struct type *class)
{
    struct nativeaot *aot = collector->aot;
    struct member_list members;
    TRY(type_members(class, &members));
    AUTO_VECTOR VECTOR(struct slot) grouped = {0};
    for (enum storage storage = 0; storage < STORAGE_COUNT; storage++) {
        vector_each (member, &members) {
            struct slot slot;
            TRY(read_slot(aot, member->variable, &slot));
            if (member->is_static && slot.storage == storage)
                TRY(vector_push(&grouped, slot));
        }
    }

    size_t first = collector->statics->all.count;
    struct known_static field;
    TRY(unmangle_type(aot, class->name, &field.owner));
    vector_each (member, &members) {
        size_t position = collector->statics->all.count - first;
        if (!member->is_static || !member->name || position >= grouped.count)
            continue;
        field.name = ALLOCATED(managed_field_name(&aot->arena, member->name));
        field.slot = grouped.items[position];
        TRY(managed_type(aot, member->type, &field.type));
        // The grouping did not work out, so no name in this class can be trusted.
        if (!can_store(field.slot.storage, field.type)) {
            collector->statics->all.count = first;
            return NULL;
        }
        TRY(vector_push(&collector->statics->all, field));
    }
    vector_each (slot, &grouped)
        TRY(map_put(&collector->named_holders, slot->base, collector));
    return NULL;
}

// Thread statics are the last members, and as many as there are statics without a location.
struct error *statics_list_per_thread(struct nativeaot *aot, const struct type *class,
                                      thread_static_members *list)
{
    struct member_list members;
    TRY(type_members(class, &members));
    size_t located = 0;
    vector_each (member, &members) {
        struct slot slot;
        TRY(read_slot(aot, member->variable, &slot));
        located += member->is_static && slot.storage != PER_THREAD;
    }
    size_t position = 0;
    vector_each (member, &members) {
        if (member->is_static && member->name && position++ >= located)
            TRY(vector_push(list, member));
    }
    return NULL;
}

static struct error *consider_variable(void *context, const struct variable *variable)
{
    struct collector *collector = context;
    if (!variable->scope || map_get_name(&collector->classes_seen, variable->scope))
        return NULL;
    struct slot slot;
    TRY(read_slot(collector->aot, variable, &slot));
    if (slot.storage == PER_THREAD)
        return NULL;
    TRY(map_put_name(&collector->classes_seen, variable->scope, collector));
    const struct type *class;
    TRY(module_find_type(collector->aot->module, variable->scope, &class));
    return class ? add_class(collector, class) : NULL;
}

// .NET 8 writes no DWARF for a class without methods. The references in its holder are named by
// their offsets.
static struct error *consider_holder(void *context, const char *mangled, uint64_t cell)
{
    struct collector *collector = context;
    struct nativeaot *aot = collector->aot;
    if (map_get(&collector->named_holders, cell))
        return NULL;
    uint64_t holder;
    struct heap_type type = {0};
    if (error_consume(target_read_word(aot->target, cell, &holder)) ||
        error_consume(target_read_word(aot->target, holder, &type.id)))
        return NULL;
    type.id = align_down(type.id, GC_ALIGNMENT);
    TRY(error_keep_fatal(method_table_describe(aot, &aot->arena, &type)));

    struct known_static field = {.type = &type_object, .slot = {IN_HOLDER, cell, 0}};
    TRY(unmangle_type(aot, mangled, &field.owner));
    vector_each (run, &type.fields) {
        for (uint32_t i = 0; i < run->count; i++) {
            field.slot.offset = run->offset + i * sizeof(uint64_t);
            field.name = ALLOCATED(arena_format(&aot->arena, "+0x%" PRIx64, field.slot.offset));
            TRY(vector_push(&collector->statics->all, field));
        }
    }
    return NULL;
}

static struct error *add_structure(struct collector *collector, const char *mangled,
                                   struct slot slot)
{
    static const char *const kinds[STORAGE_COUNT] = {
        [IN_DATA] = "NONGCSTATICS", [IN_HOLDER] = "GCSTATICS", [PER_THREAD] = "THREADSTATICS"};
    struct nativeaot *aot = collector->aot;
    struct member_list members;
    struct known_static field = {.slot = slot};
    TRY(class_static_members(aot, kinds[slot.storage], mangled, &members));
    if (members.count == 0)
        return NULL;
    TRY(unmangle_type(aot, mangled, &field.owner));
    vector_each (member, &members) {
        if (!member->name || member->is_static)
            continue;
        field.name = ALLOCATED(managed_field_name(&aot->arena, member->name));
        field.slot.offset = member->offset;
        TRY(managed_type(aot, member->type, &field.type));
        TRY(vector_push(&collector->statics->all, field));
    }
    return map_put(&collector->named_holders, slot.base, collector);
}

static struct error *add_plain(void *collector, const char *mangled, uint64_t address)
{
    return add_structure(collector, mangled, (struct slot){IN_DATA, address, 0});
}

static struct error *add_held(void *collector, const char *mangled, uint64_t cell)
{
    return add_structure(collector, mangled, (struct slot){IN_HOLDER, cell, 0});
}

static struct error *add_per_thread(void *collector, const char *mangled, uint64_t index)
{
    return add_structure(collector, mangled, (struct slot){PER_THREAD, index, 0});
}

static struct error *collect(struct collector *collector)
{
    struct nativeaot *aot = collector->aot;
    const struct aot_system *system = aot->system;
    if (system->has_static_structures) {
        TRY(class_symbols_each(aot, system->plain_statics, add_plain, collector));
        TRY(class_symbols_each(aot, system->static_holder, add_held, collector));
        TRY(class_symbols_each(aot, system->thread_static_index, add_per_thread, collector));
    } else {
        TRY(module_each_variable(aot->module, consider_variable, collector));
    }
    return class_symbols_each(aot, system->static_holder, consider_holder, collector);
}

static int compare_statics(const void *left, const void *right)
{
    const struct known_static *a = left;
    const struct known_static *b = right;
    int by_owner = strcmp(a->owner, b->owner);
    if (by_owner || a->slot.storage != b->slot.storage)
        return by_owner ? by_owner : compare_u64(a->slot.storage, b->slot.storage);
    return a->slot.offset != b->slot.offset ? compare_u64(a->slot.offset, b->slot.offset)
                                            : strcmp(a->name, b->name);
}

static struct error *index_statics(struct nativeaot *aot)
{
    if (aot->statics)
        return NULL;
    if (!module_has_debug_file(aot->module))
        return module_lacks_debug_file(aot->module, "cannot name static fields");
    struct collector collector = {.aot = aot,
                                  .statics = ALLOCATED(calloc(1, sizeof(struct statics)))};
    struct error *error = collect(&collector);
    map_deinit(&collector.classes_seen);
    map_deinit(&collector.named_holders);
    if (error) {
        statics_destroy(collector.statics);
        return error;
    }
    vector_sort(&collector.statics->all, compare_statics);
    aot->statics = collector.statics;
    return NULL;
}

struct error *statics_each(void *instance, static_visitor *visit, void *context,
                           struct partial *partial)
{
    (void)partial;
    struct nativeaot *aot = instance;
    TRY(index_statics(aot));
    vector_each (known, &aot->statics->all) {
        struct static_field field = {
            .owner = known->owner,
            .name = known->name,
            .value = value_unknown(known->type),
            .per_thread = known->slot.storage == PER_THREAD,
        };
        uint64_t base = known->slot.base;
        if (known->slot.storage == IN_HOLDER)
            TRY(target_read_word(aot->target, base, &base));
        // Until start-up has made the holder, its cell has a tagged pointer to the holder's type.
        bool exists = known->slot.storage == IN_DATA || (base && base % GC_ALIGNMENT == 0);
        if (!field.per_thread && exists)
            field.value = value_at(known->type, base + known->slot.offset);
        TRY(visit(context, &field));
    }
    return NULL;
}
