#include "runtimes/dotnet/nativeaot/vm/contract.h"

#include "runtimes/dotnet/contract/descriptor.h"
#include "runtimes/dotnet/gc/derive.h"

enum {
    NEWEST_KNOWN = 11
};

struct error *aot_contract_read(struct nativeaot *aot)
{
    struct descriptor descriptor;
    TRY(descriptor_read(aot->program, aot->module, &aot->published, &descriptor));
    if (!descriptor.is_native_aot) {
        // The text is in read-only data, which most dumps leave to the executable.
        TRY(module_require_binary(aot->module));
        return error_create(ERROR_CORRUPT, "the runtime's contract descriptor is damaged; %s",
                            target_full_dump_remedy(aot->target));
    }
    aot->descriptor = descriptor.address;
    aot->version = NEWEST_KNOWN;
    aot->full_version = ALLOCATED(arena_string(&aot->arena, descriptor.version));
    aot->is_unknown_version = strtoul(descriptor.version, NULL, 10) != NEWEST_KNOWN ||
                              target_system(aot->target) != SYSTEM_LINUX;
    aot->has_started = descriptor.has_collector;
    return NULL;
}

// The descriptor has the address of a pointer, where the debug header had the pointer.
static struct error *follow_variable(struct nativeaot *aot, const char *name, enum aot_row row)
{
    uint64_t address;
    if (!published_find(&aot->published, name, &address))
        return error_create(ERROR_NOT_FOUND, "the runtime's contract descriptor has no %s", name);
    TRY(target_read_word(aot->target, address, &address));
    layout_set(&aot->layout, row, address, SOURCE_RUNTIME);
    return NULL;
}

struct error *aot_contract_set_rows(struct nativeaot *aot)
{
    uint64_t variables;
    layout_set(&aot->layout, AOT_DESCRIPTOR, aot->descriptor, SOURCE_SEARCH);
    TRY(follow_variable(aot, "RuntimeInstance", AOT_RUNTIME_INSTANCE));
    TRY(follow_variable(aot, "ThreadStore", AOT_THREAD_STORE));
    TRY(follow_variable(aot, "FreeObjectMethodTable", AOT_FREE_TYPE));
    TRY(gc_search_variables(aot->module, &variables));
    layout_set(&aot->layout, AOT_GC_VARIABLES, variables, SOURCE_SEARCH);
    return NULL;
}
