#include "runtimes/dotnet/coreclr/code/frame_code.h"

#include "runtimes/dotnet/coreclr/code/code_kinds.h"
#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

// The count is in the word before the record.
static struct error *find_compiled_clauses(struct coreclr *clr, const struct managed_code *code,
                                           struct clause_list *list)
{
    uint64_t record;
    uint64_t offset;
    TRY(layout_read_word(&clr->layout, CLR_HEADER_CLAUSES, code->header, &record));
    TRY(layout_get(&clr->layout, CLR_CLAUSE_SIZE, &list->stride));
    TRY(layout_get(&clr->layout, CLR_FIRST_CLAUSE, &offset));
    list->first = record + offset;
    return target_read_word(clr->target, record - sizeof(uint64_t), &list->count);
}

static struct error *classify_funclet(struct coreclr *clr, const struct managed_code *code,
                                      enum code_kind *kind)
{
    struct clause_list list = {0};
    TRY(code->header ? find_compiled_clauses(clr, code, &list)
                     : precompiled_find_clauses(clr, code, &list));
    *kind = CODE_FILTER;
    for (uint64_t i = 0; i < min_u64(list.count, MOST_CLAUSES) && *kind == CODE_FILTER; i++) {
        struct clause clause;
        TRY(image_read(clr, list.first + i * list.stride, sizeof(clause), &clause));
        if (code->start + clause.handler_start == code->routine)
            *kind = CODE_HANDLER;
    }
    return NULL;
}

struct error *clr_find_frame_code(void *instance, uint64_t address, struct frame_code *found)
{
    struct coreclr *clr = instance;
    struct managed_code code;
    *found = (struct frame_code){.kind = CODE_NATIVE};
    if (clr_is_native_code(clr, address))
        return NULL;
    TRY(clr_code_at(clr, address, &code));
    found->kind = code.method ? CODE_BODY : CODE_UNKNOWN;
    found->method_start = code.start;
    if (!code.method)
        return NULL;
    TRY(error_keep_fatal(clr_method_keeper(clr, code.method, &found->keeper)));
    if (code.routine != code.start)
        TRY(classify_funclet(clr, &code, &found->kind));
    return code.header
               ? layout_read_word(&clr->layout, CLR_HEADER_GC_INFO, code.header, &found->gc_info)
               : clr->processor->find_gc_info(image_memory(clr), code.base + code.body_unwind_data,
                                              &found->gc_info);
}
