#include "runtimes/dotnet/nativeaot/vm/functions.h"

#include "runtimes/dotnet/nativeaot/vm/system.h"

struct error *is_managed_code(struct nativeaot *aot, uint64_t address, bool *is_managed)
{
    struct address_range code = aot->managed_code;
    if (!code.end)
        TRY(aot->system->find_managed_code(aot, &code));
    aot->managed_code = code;
    *is_managed = address >= code.start && address < code.end;
    return NULL;
}

struct error *managed_function_at(struct nativeaot *aot, uint64_t address, struct frame_code *code)
{
    struct function_extent extent;
    uint8_t flags = FUNCTION_IS_BODY;
    TRY(module_function_at(aot->module, address, &extent));
    struct function_data data = {extent.start, extent.language_data};
    *code = (struct frame_code){.kind = CODE_UNKNOWN, .method_start = data.start};
    if (!data.address)
        return NULL;
    TRY(target_read(aot->target, data.address, sizeof(flags), &flags));
    code->kind = CODE_BODY;
    if ((flags & FUNCTION_KIND_MASK) != FUNCTION_IS_BODY) {
        code->kind =
            (flags & FUNCTION_KIND_MASK) == FUNCTION_IS_HANDLER ? CODE_HANDLER : CODE_FILTER;
        TRY(aot->system->find_body(aot, &data));
        TRY(target_read(aot->target, data.address, sizeof(flags), &flags));
    }
    code->method_start = data.start;
    code->gc_info = data.address + sizeof(flags) +
                    (flags & FUNCTION_HAS_ASSOCIATED_DATA ? sizeof(int32_t) : 0) +
                    (flags & FUNCTION_HAS_CLAUSES ? sizeof(int32_t) : 0);
    return NULL;
}
