#include "runtimes/dotnet/coreclr/code/origins.h"

#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/types/types.h"
#include "runtimes/dotnet/coreclr/vm/contexts.h"
#include "runtimes/dotnet/coreclr/vm/method_table.h"
#include "runtimes/dotnet/library/libraries.h"

// Without its metadata, an assembly goes by its file's name.
static struct assembly_identity identify(const struct assembly *assembly)
{
    const char *name = ecma_assembly_name(&assembly->metadata);
    return (struct assembly_identity){*name ? name : assembly->name,
                                      ecma_assembly_key(&assembly->metadata)};
}

struct first_modules {
    uint64_t addresses[2];
    size_t count;
};

static struct error *note_module(struct coreclr *clr, uint64_t module, void *context)
{
    struct first_modules *first = context;
    (void)clr;
    first->addresses[first->count++] = module;
    return first->count == ARRAY_SIZE(first->addresses) ? error_stop() : NULL;
}

// A host loads the entry assembly just after the core library. One that only calls into components
// has none, and then more of the framework follows.
static struct error *identify_entry(struct coreclr *clr, struct assembly_identity *entry)
{
    struct first_modules first = {0};
    struct assembly *assembly;
    *entry = (struct assembly_identity){.name = ""};
    TRY(error_keep_fatal(assemblies_each(clr, note_module, &first)));
    if (!first.addresses[1])
        return NULL;
    TRY(assembly_open(clr, first.addresses[1], &assembly));
    if (!string_starts_with(assembly->name, "System."))
        *entry = identify(assembly);
    return NULL;
}

// The elements of an array of pointers are described by no table, so such an array goes by
// System.Array.
static struct error *find_innermost(struct coreclr *clr, uint64_t address, struct clr_table *table)
{
    for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
        TRY(clr_table_read(clr, address, table));
        if (!table->is_array)
            return NULL;
        TRY(layout_read_word(&clr->layout, CLR_TYPE_ARGUMENTS, address, &address));
        if (address % sizeof(address))
            address = table->parent;
    }
    return clr_type_malformed();
}

struct error *clr_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin)
{
    struct coreclr *clr = instance;
    struct clr_table table;
    *origin = (struct type_origin){.package = "", .is_library = true};
    if (type->is_free)
        return NULL;
    uint64_t module;
    struct assembly *assembly;
    struct assembly_identity entry;
    struct name_path path;
    TRY(find_innermost(clr, type->id, &table));
    TRY(clr_table_module(clr, &table, &module));
    TRY(assembly_open(clr, module, &assembly));
    TRY(clr_context_of_module(clr, module, origin));
    TRY(identify_entry(clr, &entry));
    struct assembly_identity identity = identify(assembly);
    origin->module = identity.name;
    origin->is_library = assembly_is_library(&identity, &entry);
    if (ecma_type_path(&assembly->metadata, (struct ecma_token){ECMA_TYPE, table.row}, &path))
        origin->package = ALLOCATED(name_path_namespace(&path, &clr->arena));
    return NULL;
}

struct error *clr_is_own_code(void *instance, const struct frame *frame, bool *is_own)
{
    struct clr_method method = {0};
    struct assembly_identity entry;
    *is_own = !member_is_library(frame->function);
    if (frame->method)
        TRY(clr_method_read(instance, frame->method, &method));
    if (!method.owner || !method.owner->assembly)
        return NULL;
    struct assembly_identity identity = identify(method.owner->assembly);
    TRY(identify_entry(instance, &entry));
    *is_own = !assembly_is_library(&identity, &entry);
    return NULL;
}
