#include "runtimes/dotnet/nativeaot/types/origins.h"

#include "runtimes/dotnet/library/libraries.h"
#include "runtimes/dotnet/nativeaot/types/type_names.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"
#include "runtimes/dotnet/nativeaot/vm/system.h"

#define ONLY_CONTEXT "Default"

static struct error *identify(struct nativeaot *aot, struct bytes name,
                              struct assembly_identity *identity)
{
    identity->name =
        name.size ? ALLOCATED(arena_substring(&aot->arena, (const char *)name.data, name.size))
                  : "";
    identity->key = metadata_assembly_key(aot->metadata, name);
    return NULL;
}

// The compiler names its output after the entry assembly.
static struct error *identify_entry(struct nativeaot *aot, struct assembly_identity *entry)
{
    const char *file = module_name(aot->module);
    size_t length = strlen(file);
    array_each (suffix, aot->system->program_suffixes) {
        if (*suffix && string_ends_with(file, *suffix))
            length -= strlen(*suffix);
    }
    return identify(aot, (struct bytes){(const uint8_t *)file, length}, entry);
}

static struct error *find_innermost(struct nativeaot *aot, uint64_t *address)
{
    for (unsigned depth = 0; depth < DEEPEST_TYPE; depth++) {
        struct method_table table;
        TRY(method_table_read(aot, *address, &table));
        if (table.element_type < ELEMENT_ARRAY || table.element_type == ELEMENT_FUNCTION_POINTER)
            break;
        *address = table.related;
    }
    return NULL;
}

// The types that lack metadata are the compiler's own, such as the holders of statics.
struct error *aot_type_origin(void *instance, const struct heap_type *type,
                              struct type_origin *origin)
{
    struct nativeaot *aot = instance;
    uint64_t address = type->id;
    struct handle handle;
    struct name_path path;
    *origin = (struct type_origin){.package = "", .loader_name = ONLY_CONTEXT, .is_library = true};
    if (type->is_free || type->is_anonymous)
        return NULL;
    TRY(find_innermost(aot, &address));
    TRY(type_definition_handle(aot, address, &handle));
    if (handle.kind == HANDLE_NULL || !metadata_type_path(aot->metadata, handle, &path) ||
        path.parts[0].kind != PART_ASSEMBLY)
        return NULL;
    struct assembly_identity assembly;
    struct assembly_identity entry;
    TRY(identify(aot, path.parts[0].name, &assembly));
    TRY(identify_entry(aot, &entry));
    origin->package = ALLOCATED(name_path_namespace(&path, &aot->arena));
    origin->module = assembly.name;
    origin->is_library = assembly_is_library(&assembly, &entry);
    return NULL;
}

static struct error *count_type(void *context, struct handle type)
{
    (void)type;
    ++*(uint64_t *)context;
    return NULL;
}

struct error *aot_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                               void *context, struct partial *partial)
{
    struct loader loader = {.name = ONLY_CONTEXT, .unloading = cell_bool(false)};
    (void)heap;
    (void)partial;
    TRY(type_map_each(instance, count_type, &loader.types));
    return visit(context, &loader);
}

struct error *aot_is_own_code(void *instance, const struct frame *frame, bool *is_own)
{
    (void)instance;
    *is_own = !member_is_library(frame->function);
    return NULL;
}
