// An assembly's binder leads to its managed context. A collectible context has a LoaderAllocator of
// its own, and all others share the runtime's.

#include "runtimes/dotnet/coreclr/vm/contexts.h"

#include "runtimes/dotnet/coreclr/vm/loaded.h"

#include "runtimes/dotnet/coreclr/vm/assemblies.h"
#include "runtimes/dotnet/coreclr/vm/loader_heaps.h"

#define CONTEXT_TYPE "System.Runtime.Loader.AssemblyLoadContext"
#define DEFAULT_TYPE "System.Runtime.Loader.DefaultAssemblyLoadContext"

enum {
    LONGEST_NAME = 1024
};

struct load_context {
    struct loader loader; // Its types and bytes are counted only for a listing.
    uint64_t allocator;   // This is 0 where the allocator is counted for another context.
    VECTOR(uint64_t) modules;
};

struct clr_contexts {
    VECTOR(struct load_context *) all; // The default one is first.
    struct map by_module;
    struct map by_key; // The key is a collectible allocator, or else the managed context.
    struct partial omissions;
};

void clr_contexts_destroy(struct clr_contexts *contexts)
{
    if (!contexts)
        return;
    vector_each (context, &contexts->all)
        vector_deinit(&(*context)->modules);
    vector_deinit(&contexts->all);
    map_deinit(&contexts->by_module);
    map_deinit(&contexts->by_key);
    free(contexts);
}

static struct error *add_context(struct coreclr *clr, struct load_context context,
                                 struct load_context **result)
{
    *result = ALLOCATED(arena_copy(&clr->arena, &context, 1, sizeof(context)));
    return vector_push(&clr->contexts->all, *result);
}

// The default context has no object until the program asks for it. Before .NET 10 only an assembly
// that was made at run time points straight at its binder.
static struct error *find_object(struct coreclr *clr, uint64_t module, uint64_t *object)
{
    uint64_t file;
    uint64_t binder;
    if (clr->version < 7)
        return error_create(ERROR_UNSUPPORTED, "coredig cannot read the load contexts of .NET %s",
                            clr->full_version);
    TRY(layout_read_word(&clr->layout, CLR_MODULE_FILE, module, &file));
    TRY(layout_read_word(&clr->layout, CLR_FILE_BINDER, file, &binder));
    if (!binder) {
        TRY(layout_read_word(&clr->layout, CLR_FILE_BOUND, file, &binder));
        if (binder)
            TRY(layout_read_word(&clr->layout, CLR_BOUND_BINDER, binder, &binder));
    }
    *object = 0;
    if (binder)
        TRY(layout_read_word(&clr->layout, CLR_BINDER_CONTEXT, binder, object));
    return *object ? target_read_word(clr->target, *object, object) : NULL;
}

static struct error *read_fields(struct coreclr *clr, struct heap *heap,
                                 const struct heap_object *object, struct loader *loader)
{
    uint64_t bits;
    AUTO_TEXT struct text name = {0};
    if (!object_is_a(heap, object, CONTEXT_TYPE))
        return error_create(ERROR_NOT_FOUND, "the fields of a load context have no names");
    TRY(object_inherited_field(heap, object, CONTEXT_TYPE, "_state", &bits));
    loader->unloading = cell_bool(bits != 0);
    TRY(object_inherited_field(heap, object, CONTEXT_TYPE, "_name", &bits));
    if (!bits)
        return NULL;
    TRY(string_append_at(heap, bits, LONGEST_NAME, &name));
    loader->name = ALLOCATED(text_keep(&name, &clr->arena));
    return NULL;
}

// A context that has no name goes by its type's.
static struct error *describe(struct coreclr *clr, uint64_t address, struct loader *loader,
                              bool *is_default)
{
    struct heap *heap;
    struct heap_object object;
    TRY(program_heap(clr->program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(heap_type_name(heap, object.type, &loader->name));
    loader->address = address;
    *is_default = string_equal(loader->name, DEFAULT_TYPE);
    return partial_go_on_without(&clr->contexts->omissions, "names of load contexts",
                                 read_fields(clr, heap, &object, loader));
}

// Until a context unloads, the runtime holds its allocator, and the program holds the context. From
// then on the runtime holds the context, for as long as the program holds the allocator. A context
// begins with an assembly from an image, so any other first assembly has the allocator to itself.
static struct error *add_collectible(struct coreclr *clr, const struct assembly *assembly,
                                     uint64_t allocator, uint64_t object,
                                     struct load_context **result)
{
    struct load_context context = {.allocator = allocator, .loader.name = assembly->name};
    bool is_default;
    TRY(target_read_word(clr->target, assembly->allocator_handle, &context.loader.keeper));
    context.loader.address = context.loader.keeper;
    if (assembly->base && object)
        TRY(describe(clr, object, &context.loader, &is_default));
    if (context.loader.unloading.kind == CELL_BOOL && !context.loader.unloading.bits)
        context.loader.keeper = object;
    return add_context(clr, context, result);
}

static struct error *add_lasting(struct coreclr *clr, uint64_t allocator, uint64_t object,
                                 struct load_context **result)
{
    struct load_context context = {0};
    bool is_default = true;
    if (object)
        TRY(describe(clr, object, &context.loader, &is_default));
    if (!is_default)
        return add_context(clr, context, result);
    *result = clr->contexts->all.items[0];
    (*result)->allocator = allocator;
    if (object)
        (*result)->loader.address = object;
    return NULL;
}

static struct error *place_module(struct coreclr *clr, uint64_t module)
{
    struct clr_contexts *contexts = clr->contexts;
    struct assembly *assembly;
    uint64_t allocator;
    uint64_t object;
    TRY(assembly_open(clr, module, &assembly));
    TRY(assembly_find_allocator(clr, module, &allocator));
    TRY(find_object(clr, module, &object));
    uint64_t key = assembly->allocator_handle ? allocator : object;
    struct load_context *context = map_get(&contexts->by_key, key);
    if (!context) {
        TRY(assembly->allocator_handle ? add_collectible(clr, assembly, allocator, object, &context)
                                       : add_lasting(clr, allocator, object, &context));
        TRY(map_put(&contexts->by_key, key, context));
    }
    TRY(vector_push(&context->modules, module));
    return map_put(&contexts->by_module, module, context);
}

static struct error *place_or_omit(struct coreclr *clr, uint64_t module, void *context)
{
    (void)context;
    TRY(program_check_interrupt(clr->program));
    return partial_go_on_without(&clr->contexts->omissions, "assemblies",
                                 place_module(clr, module));
}

static struct error *list_contexts(struct coreclr *clr)
{
    if (clr->contexts)
        return NULL;
    struct load_context *first;
    struct loader loader = {.name = "Default", .unloading = cell_bool(false)};
    clr->contexts = ALLOCATED(calloc(1, sizeof(*clr->contexts)));
    struct error *error = add_context(clr, (struct load_context){.loader = loader}, &first);
    if (!error)
        error = partial_go_on_without(&clr->contexts->omissions, "assemblies",
                                      assemblies_each(clr, place_or_omit, NULL));
    if (error)
        clr_contexts_destroy(TAKE(clr->contexts));
    return error;
}

struct error *clr_context_of_module(struct coreclr *clr, uint64_t module,
                                    struct type_origin *origin)
{
    TRY(list_contexts(clr));
    const struct load_context *context = map_get(&clr->contexts->by_module, module);
    if (context) {
        origin->loader = context->loader.address;
        origin->loader_name = context->loader.name;
    }
    return NULL;
}

static struct error *count_type(void *context, uint64_t table)
{
    (void)table;
    ++*(uint64_t *)context;
    return NULL;
}

static struct error *measure(struct coreclr *clr, const struct load_context *context,
                             struct loader *loader)
{
    uint64_t bytes;
    vector_each (module, &context->modules)
        TRY(assembly_each_type(clr, *module, count_type, &loader->types));
    if (!context->allocator)
        return NULL;
    TRY(loader_heaps_measure(clr, context->allocator, &bytes));
    loader->bytes = cell_size(bytes);
    return NULL;
}

struct error *clr_contexts_each(void *instance, struct heap *heap, loader_visitor *visit,
                                void *context, struct partial *partial)
{
    struct coreclr *clr = instance;
    (void)heap;
    TRY(list_contexts(clr));
    partial_merge(partial, &clr->contexts->omissions);
    vector_each (each, &clr->contexts->all) {
        struct loader loader = (*each)->loader;
        TRY(partial_go_on_without(partial, "loader heaps", measure(clr, *each, &loader)));
        TRY(visit(context, &loader));
    }
    return NULL;
}
