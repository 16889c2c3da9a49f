#include "core/heap/suspects/callbacks.h"

struct error *suspects_append_callback(const struct suspects *suspects, uint32_t node,
                                       struct text *method)
{
    struct heap *heap = suspects->heap;
    struct program *program = heap->program;
    struct heap_object object;
    if (!program_offers(program, objects.callback_method) || node_holder(suspects->graph, node))
        return NULL;
    TRY(node_object(suspects->graph, node, &object));
    TRY(error_keep_fatal(
        program->runtime.objects.callback_method(program->instance, heap, &object, method)));
    return text_check(method);
}

struct error *suspects_append_callback_of(const struct suspects *suspects, uint32_t node,
                                          struct text *method)
{
    const struct digraph *graph = &suspects->graph->edges;
    AUTO_TEXT struct text found = {0};
    each_edge (edge, graph, node) {
        text_truncate(&found, 0);
        TRY(suspects_append_callback(suspects, graph->targets[edge], &found));
        bool is_own = found.length > 0 && own_code_has_member(&suspects->code, found.data);
        if (method->length > 0 && !is_own)
            continue;
        text_truncate(method, 0);
        text_append(method, text_string(&found));
        if (is_own)
            break;
    }
    return text_check(method);
}
