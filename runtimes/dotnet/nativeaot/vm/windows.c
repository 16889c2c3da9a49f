// On Windows the linker merges the compiler's sections into others, so the runtime's own records
// say where the program's parts are.

#include "runtimes/dotnet/nativeaot/vm/system.h"

#include <inttypes.h>

enum {
    MOST_FUNCLETS = 1 << 14, // This bounds the search for a method's body.
    HOME_AREA = 32,          // A caller sets this much of its frame aside for its callees.
};

// A program has one type manager.
static struct error *find_module_header(struct nativeaot *aot, uint64_t *address)
{
    TRY(layout_get(&aot->layout, AOT_RUNTIME_INSTANCE, address));
    TRY(layout_read_word(&aot->layout, AOT_INSTANCE_TYPE_MANAGERS, *address, address));
    TRY(layout_read_word(&aot->layout, AOT_ENTRY_TYPE_MANAGER, *address, address));
    return layout_read_word(&aot->layout, AOT_TYPE_MANAGER_HEADER, *address, address);
}

static struct error *find_managed_code(struct nativeaot *aot, struct address_range *code)
{
    uint64_t instance;
    uint64_t size;
    TRY(layout_get(&aot->layout, AOT_RUNTIME_INSTANCE, &instance));
    TRY(layout_read_word(&aot->layout, AOT_INSTANCE_CODE, instance, &code->start));
    TRY(layout_read(&aot->layout, AOT_INSTANCE_CODE_SIZE, instance, sizeof(uint32_t), &size));
    code->end = code->start + size;
    return module_contains(aot->module, code->start) && module_contains(aot->module, code->end - 1)
               ? NULL
               : error_create(ERROR_CORRUPT, "the runtime's managed code lies outside %s",
                              module_name(aot->module));
}

// A method's funclets follow its body, with nothing between them.
static struct error *find_body(struct nativeaot *aot, struct function_data *data)
{
    for (unsigned i = 0; i < MOST_FUNCLETS; i++) {
        struct function_extent before;
        uint8_t flags;
        TRY(module_function_at(aot->module, data->start - 1, &before));
        *data = (struct function_data){before.start, before.language_data};
        TRY(target_read(aot->target, data->address, sizeof(flags), &flags));
        if ((flags & FUNCTION_KIND_MASK) == FUNCTION_IS_BODY)
            return NULL;
    }
    return error_create(ERROR_CORRUPT, "the funclet at 0x%" PRIx64 " has no method", data->start);
}

const struct aot_system aot_on_windows = {
    .constants_section = ".rdata",
    .program_suffixes = {".exe", ".dll"},
    .method_table = {"??_7", "@@6B@"},
    .plain_statics = {"?__NONGCSTATICS@", "@@"},
    .static_holder = {"?__GCSTATICS@", "@@"},
    .thread_static_index = {"?__THREADSTATICINDEX@", "@@"},
    .has_static_structures = true,
    .dispatch_offset = HOME_AREA,
    .describes_every_frame = true,
    .has_kernel_mutexes = true,
    .find_module_header = find_module_header,
    .find_managed_code = find_managed_code,
    .find_body = find_body,
};
