#include "core/heap/objects/loader_list.h"

void loader_list_deinit(struct loader_list *list)
{
    vector_deinit(&list->all);
    map_deinit(&list->by_address);
    arena_deinit(&list->arena);
}

static struct error *keep_loader(void *context, const struct loader *loader)
{
    struct loader_list *list = context;
    struct loader kept = *loader;
    if (loader->name)
        kept.name = ALLOCATED(arena_string(&list->arena, loader->name));
    return vector_push(&list->all, kept);
}

static int compare_loaders(const void *left, const void *right)
{
    const struct loader *a = left;
    const struct loader *b = right;
    int by_bytes = cell_compare(b->bytes, a->bytes);
    if (by_bytes)
        return by_bytes;
    return a->types != b->types ? compare_u64(b->types, a->types)
                                : compare_u64(a->address, b->address);
}

struct error *heap_list_loaders(struct heap *heap, struct loader_list *list,
                                struct partial *partial)
{
    TRY(program_call(heap->program, "loaders", objects.loaders, heap, keep_loader, list, partial));
    vector_sort(&list->all, compare_loaders);
    vector_each (loader, &list->all)
        TRY(map_put(&list->by_address, loader->address, loader));
    return NULL;
}
