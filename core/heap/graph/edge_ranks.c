#include "core/heap/graph/edge_ranks.h"

struct error *edge_ranks_init(struct edge_ranks *ranks, struct heap *heap)
{
    *ranks = (struct edge_ranks){.heap = heap};
    ranks->rules = ALLOCATED(calloc(OTHER_NODE_TYPE + 1, sizeof(const struct library_rule *)));
    ranks->to = ALLOCATED(calloc(OTHER_NODE_TYPE + 1, sizeof(*ranks->to)));
    ranks->is_soft = ALLOCATED(calloc(OTHER_NODE_TYPE + 1, sizeof(*ranks->is_soft)));
    return edge_ranks_learn(ranks);
}

void edge_ranks_deinit(struct edge_ranks *ranks)
{
    free(ranks->rules);
    free(ranks->to);
    free(ranks->is_soft);
}

struct error *edge_ranks_learn(struct edge_ranks *ranks)
{
    struct heap *heap = ranks->heap;
    for (; ranks->type_count < min_u64(heap->types.count, OTHER_NODE_TYPE); ranks->type_count++) {
        size_t index = ranks->type_count;
        TRY(heap_type_rule(heap, heap->types.items[index], &ranks->rules[index]));
        unsigned roles = ranks->rules[index]->roles;
        ranks->is_soft[index] = type_has_soft_field(heap->types.items[index]);
        if (roles & (LIBRARY_MEMBER | LIBRARY_PASSING))
            ranks->to[index] = roles & LIBRARY_MEMBER ? RANK_FOREIGN : RANK_PASSING;
    }
    return NULL;
}

struct error *heap_type_rule(struct heap *heap, struct heap_type *type,
                             const struct library_rule **rule)
{
    const struct library_rule *table = heap->program->runtime.objects.library_rules;
    const char *name;
    TRY(heap_type_name(heap, type, &name));
    *rule = library_rule_find(type->element_size == 0 ? table : NULL, name);
    return NULL;
}
