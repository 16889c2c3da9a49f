#include "runtimes/dotnet/coreclr/types/static_storage.h"

#include "runtimes/dotnet/coreclr/types/rows.h"

// From .NET 9 on, this record ends where a type's auxiliary data begins. A type has only as much of
// its end as it needs.
struct statics_info {
    uint32_t thread_primitives_index;
    uint32_t thread_references_index;
    uint64_t generic_fields;
    uint64_t references;
    uint64_t primitives;
    uint64_t table;
};

enum {
    NOT_INITIALISED = 1, // This is a tag in the two bases.
    // An index's high byte says where it counts, and is 0 for the thread's array.
    INDEX_BITS = 24,
    INDEX_IN_THREAD = 2, // The rest is an offset in the thread's own variables.
};

// Before .NET 9, statics are in a DomainLocalModule, and a thread's in a ThreadLocalModule. Classes
// that are generic, collectible or made at run time have entries of their own.
struct entry_list {
    uint64_t entries;
    uint64_t count;
};

struct module_statics {
    uint64_t assembly;
    struct entry_list dynamic;
    uint64_t thunks;
    uint64_t references;
};

struct thread_module_statics {
    struct entry_list dynamic;
    uint64_t references_handle;
};

struct dynamic_class {
    uint64_t entry;
    uint32_t flags;
};

enum {
    HAS_OWN_ENTRY = 0x2,
    HAS_GENERIC_ENTRY = 0x4,
};

static uint64_t contents_of(uint64_t array)
{
    return array ? array + DOTNET_ARRAY_CONTENTS : 0;
}

static struct error *find_entry(struct coreclr *clr, const struct clr_table *table,
                                struct entry_list list, uint64_t *entry)
{
    uint64_t address;
    uint64_t index;
    if (table->flags & HAS_GENERIC_ENTRY) {
        TRY(clr_table_optional_members(clr, table, &address));
        TRY(layout_read(&clr->layout, CLR_GENERIC_ENTRY_INDEX, address, sizeof(uint32_t), &index));
    } else {
        TRY(layout_read_word(&clr->layout, CLR_CLASS_OPTIONS, table->class, &address));
        TRY(layout_read(&clr->layout, CLR_OPTIONS_ENTRY_INDEX, address, sizeof(uint32_t), &index));
    }
    struct dynamic_class class = {0};
    if (index < list.count)
        TRY(target_read(clr->target, list.entries + index * sizeof(class), sizeof(class), &class));
    *entry = class.entry;
    return NULL;
}

// An odd handle is one past a slot's address; an even one counts among the loader's slots.
static struct error *follow_loader_handle(struct coreclr *clr, const struct clr_table *table,
                                          uint64_t handle, uint64_t *object)
{
    uint64_t slots = 0;
    if (handle % 2)
        return target_read_word(clr->target, handle - 1, object);
    if (handle)
        TRY(clr_table_loader(clr, table, &slots));
    if (slots)
        TRY(layout_read_word(&clr->layout, CLR_LOADER_SLOTS, slots, &slots));
    return dotnet_read_element(clr->target, slots, handle / 2 - 1, object);
}

static struct error *bases_in_module(struct coreclr *clr, const struct clr_table *table,
                                     struct static_bases *bases)
{
    struct module_statics statics;
    uint64_t address;
    TRY(layout_read_word(&clr->layout, CLR_TYPE_MODULE, table->address, &address));
    TRY(layout_read_word(&clr->layout, CLR_MODULE_STATICS, address, &address));
    TRY(target_read(clr->target, address, sizeof(statics), &statics));
    if (!(table->flags & (HAS_OWN_ENTRY | HAS_GENERIC_ENTRY))) {
        *bases = (struct static_bases){statics.references, address};
        return NULL;
    }
    TRY(find_entry(clr, table, statics.dynamic, &address));
    if (!address)
        return NULL;
    if (!table->is_collectible) {
        bases->primitives = address;
        return target_read_word(clr->target, address, &bases->references);
    }
    struct static_bases handles;
    struct static_bases arrays;
    uint64_t offset;
    TRY(layout_get(&clr->layout, CLR_ENTRY_PRIMITIVES, &offset));
    TRY(target_read(clr->target, address, sizeof(handles), &handles));
    TRY(follow_loader_handle(clr, table, handles.references, &arrays.references));
    TRY(follow_loader_handle(clr, table, handles.primitives, &arrays.primitives));
    bases->references = contents_of(arrays.references);
    if (arrays.primitives)
        bases->primitives = contents_of(arrays.primitives) - offset;
    return NULL;
}

static struct error *read_info(struct coreclr *clr, const struct clr_table *table,
                               struct statics_info *info)
{
    uint64_t auxiliary;
    TRY(layout_read_word(&clr->layout, CLR_TYPE_AUXILIARY, table->address, &auxiliary));
    TRY(target_read(clr->target, auxiliary - sizeof(*info), sizeof(*info), info));
    return info->table == table->address
               ? NULL
               : error_create(ERROR_NOT_FOUND, "a class has no record of its statics");
}

struct error *clr_static_bases(struct coreclr *clr, const struct clr_table *table,
                               struct static_bases *bases)
{
    *bases = (struct static_bases){0};
    if (clr_is_before_9(clr))
        return bases_in_module(clr, table, bases);
    struct statics_info info;
    TRY(read_info(clr, table, &info));
    bases->references = info.references & ~(uint64_t)NOT_INITIALISED;
    bases->primitives = info.primitives & ~(uint64_t)NOT_INITIALISED;
    return NULL;
}

static struct error *thread_bases_in_module(struct coreclr *clr, const struct clr_table *table,
                                            uint64_t thread, struct static_bases *bases)
{
    struct entry_list modules;
    struct thread_module_statics statics;
    uint64_t address;
    uint64_t index;
    TRY(layout_get(&clr->layout, CLR_THREAD_STATICS, &address));
    TRY(target_read(clr->target, thread + address, sizeof(modules), &modules));
    TRY(layout_read_word(&clr->layout, CLR_TYPE_MODULE, table->address, &address));
    TRY(layout_read_word(&clr->layout, CLR_MODULE_INDEX, address, &index));
    if (index >= modules.count)
        return NULL;
    TRY(target_read_word(clr->target, modules.entries + index * sizeof(address), &address));
    if (!address)
        return NULL;
    TRY(target_read(clr->target, address, sizeof(statics), &statics));
    uint64_t handle = statics.references_handle;
    if (table->flags & (HAS_OWN_ENTRY | HAS_GENERIC_ENTRY)) {
        handle = 0;
        TRY(find_entry(clr, table, statics.dynamic, &address));
        if (address)
            TRY(target_read_word(clr->target, address, &handle));
    }
    bases->primitives = address;
    if (handle)
        TRY(target_read_word(clr->target, handle, &bases->references));
    bases->references = contents_of(bases->references);
    return NULL;
}

struct error *clr_thread_static_root(struct coreclr *clr, uint64_t thread, uint64_t *slot)
{
    uint64_t offset;
    *slot = 0;
    if (clr_is_before_9(clr))
        return NULL;
    TRY(layout_read_word(&clr->layout, CLR_THREAD_STATICS, thread, slot));
    TRY(layout_get(&clr->layout, CLR_THREAD_STATICS_ARRAY, &offset));
    *slot += *slot ? offset : 0;
    return NULL;
}

// Here the fields' offsets count from the start of their array.
static struct error *thread_base_at(struct coreclr *clr, uint64_t thread, uint32_t index,
                                    uint64_t *base)
{
    uint64_t place = 0;
    if (index >> INDEX_BITS == INDEX_IN_THREAD) {
        TRY(layout_read_word(&clr->layout, CLR_THREAD_STATICS, thread, &place));
        *base = place ? place + zero_extend(index, INDEX_BITS) : 0;
        return NULL;
    }
    TRY(clr_thread_static_root(clr, thread, &place));
    if (!place || index >> INDEX_BITS)
        return NULL;
    uint64_t skipped;
    TRY(layout_get(&clr->layout, CLR_INDICES_BEFORE_ARRAY, &skipped));
    TRY(target_read_word(clr->target, place, &place));
    return dotnet_read_element(clr->target, place, index - skipped, base);
}

struct error *clr_thread_static_bases(struct coreclr *clr, const struct clr_table *table,
                                      uint64_t thread, struct static_bases *bases)
{
    *bases = (struct static_bases){0};
    if (clr_is_before_9(clr))
        return thread_bases_in_module(clr, table, thread, bases);
    struct statics_info info;
    TRY(read_info(clr, table, &info));
    TRY(thread_base_at(clr, thread, info.thread_references_index, &bases->references));
    return thread_base_at(clr, thread, info.thread_primitives_index, &bases->primitives);
}
