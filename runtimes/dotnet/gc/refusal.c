// This file reads the collector's record of the last request for memory that it refused.

#include <inttypes.h>

#include "runtimes/dotnet/gc/gc.h"

// This is the start of an oom_history.
struct refusal {
    uint32_t reason;
    uint64_t requested;
    uint64_t reserved;
    uint64_t allocated;
    uint64_t index;
};

static const char *const reasons[] = {
    NULL,
    "the young generation's budget was spent",
    "the heap's limit was reached, or the system would commit no more",
    "no more address space could be reserved",
    "the large-object heap had no room for it",
    "memory ran low during the collection",
    "a full collection freed too little",
};

struct error *gc_describe_refusal(struct dotnet_gc *gc, struct text *detail, uint64_t *requested)
{
    AUTO_VECTOR gc_heaps heaps = {0};
    struct refusal latest = {0};
    TRY(gc_list_heaps(gc, &heaps));
    vector_each (heap, &heaps) {
        uint64_t address;
        struct refusal refusal;
        TRY(gc_locate_member(gc, heap, GC_VARS_REFUSAL, GC_HEAP_OFFSETS_REFUSAL, &address));
        TRY(target_read(gc->target, address, sizeof(refusal), &refusal));
        if (refusal.reason && refusal.reason < ARRAY_SIZE(reasons) && refusal.index >= latest.index)
            latest = refusal;
    }
    if (latest.reason)
        text_format(detail, "after collection %" PRIu64 ", %s", latest.index,
                    reasons[latest.reason]);
    else
        text_append(detail, "the collector had refused no request: it was for native memory, or "
                            "too large for any object");
    *requested = latest.requested;
    return text_check(detail);
}
