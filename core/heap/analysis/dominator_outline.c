#include "core/heap/analysis/dominator_outline.h"

enum {
    MOST_ENTRIES = 4000,
    MOST_DEPTH = 24,

    // An object is large if it retains this fraction of the live heap. Only those are opened, and
    // only those are listed beyond a parent's first few children.
    LARGE_DIVISOR = 500,
    FIRST_CHILDREN = 5,
    MOST_CHILDREN = 25,
};

static bool is_large(const struct retention *retention, uint64_t retained)
{
    return retained >= retained_at(retention, TREE_TOP) / LARGE_DIVISOR;
}

static struct error *add_children(const struct retention *retention, uint32_t position,
                                  uint32_t parent, outline *entries)
{
    AUTO_VECTOR retainers children = {0};
    struct outline_entry rest = {.parent = parent};
    TRY(progress_check(retention->heap->program->options.progress));
    TRY(retention_list_retainers(retention, position, &children));
    for (size_t i = 0; i < children.count; i++) {
        struct retainer child = children.items[i];
        uint64_t objects = retention->tree.extent[child.position];
        if (i < FIRST_CHILDREN || (i < MOST_CHILDREN && is_large(retention, child.retained))) {
            TRY(vector_push(entries, (struct outline_entry){parent, child, objects, 0}));
            continue;
        }
        rest.retainer.retained += child.retained;
        rest.objects += objects;
        rest.rest++;
    }
    return rest.rest ? vector_push(entries, rest) : NULL;
}

// The tree is opened a level at a time, so that one long list cannot use up all of the entries.
struct error *retention_outline(const struct retention *retention, outline *entries)
{
    TRY(add_children(retention, TREE_TOP, OUTLINE_TOP, entries));
    size_t at = 0;
    for (unsigned depth = 1; depth < MOST_DEPTH; depth++) {
        for (size_t end = entries->count; at < end && entries->count < MOST_ENTRIES; at++) {
            struct outline_entry entry = entries->items[at];
            if (!entry.rest && is_large(retention, entry.retainer.retained))
                TRY(add_children(retention, entry.retainer.position, (uint32_t)at, entries));
        }
    }
    return NULL;
}
