#include "core/heap/analysis/type_groups.h"

static int compare_identities(const void *left, const void *right)
{
    const struct type_group *a = left;
    const struct type_group *b = right;
    int by_name = a->name && b->name ? strcmp(a->name, b->name) : !a->name - !b->name;
    return by_name ? by_name : compare_u64(a->loader, b->loader);
}

static int compare_bytes(const void *left, const void *right)
{
    const struct type_group *a = left;
    const struct type_group *b = right;
    return a->bytes != b->bytes ? compare_u64(b->bytes, a->bytes) : compare_identities(a, b);
}

static struct error *add_type(struct heap *heap, const struct type_total *total,
                              enum type_grouping by, type_groups *groups, struct partial *partial)
{
    struct program *program = heap->program;
    struct type_origin origin = {0};
    struct error *error =
        program->runtime.objects.type_origin(program->instance, total->type, &origin);
    if (error)
        origin = (struct type_origin){0};
    TRY(partial_go_on_without(partial, "origins of types", error));
    const char *names[] = {[BY_PACKAGE] = origin.package,
                           [BY_MODULE] = origin.module,
                           [BY_LOADER] = origin.loader_name};
    return vector_push(groups, (struct type_group){.name = names[by],
                                                   .loader = by == BY_LOADER ? origin.loader : 0,
                                                   .types = 1,
                                                   .library_types = origin.is_library,
                                                   .count = total->count,
                                                   .bytes = total->bytes});
}

static void merge_neighbours(type_groups *groups)
{
    size_t kept = 0;
    vector_each (group, groups) {
        if (kept == 0 || compare_identities(&groups->items[kept - 1], group) != 0) {
            groups->items[kept++] = *group;
            continue;
        }
        struct type_group *same = &groups->items[kept - 1];
        same->types += group->types;
        same->library_types += group->library_types;
        same->count += group->count;
        same->bytes += group->bytes;
    }
    groups->count = kept;
}

struct error *heap_group_types(struct heap *heap, const type_totals *totals, enum type_grouping by,
                               type_groups *groups, struct partial *partial)
{
    TRY(program_require(heap->program, program_offers(heap->program, objects.type_origin),
                        "where types come from"));
    vector_each (total, totals)
        TRY(add_type(heap, total, by, groups, partial));
    vector_sort(groups, compare_identities);
    merge_neighbours(groups);
    vector_sort(groups, compare_bytes);
    return NULL;
}
