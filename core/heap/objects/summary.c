#include "core/heap/objects/summary.h"

void summary_deinit(struct object_summary *summary)
{
    text_deinit(&summary->text);
    vector_deinit(&summary->pieces);
}

void summary_set_name(struct object_summary *summary, const char *name)
{
    summary->kind = name ? SUMMARY_NAME : SUMMARY_NONE;
    text_append(&summary->text, name ? name : "");
}

static struct error *ask_plugin(struct heap *heap, const struct heap_object *object,
                                struct object_summary *summary)
{
    struct program *program = heap->program;
    if (program->runtime.objects.callback_method)
        TRY(program->runtime.objects.callback_method(program->instance, heap, object,
                                                     &summary->text));
    if (summary->text.length > 0)
        summary->kind = SUMMARY_METHOD;
    else if (program->runtime.objects.summarise)
        TRY(program->runtime.objects.summarise(program->instance, heap, object, summary));
    return text_check(&summary->text);
}

struct error *object_summarise(struct heap *heap, const struct heap_object *object,
                               struct object_summary *summary)
{
    struct error *error = object->type->element_size ? NULL : ask_plugin(heap, object, summary);
    if (error)
        summary->kind = SUMMARY_NONE;
    return error_keep_fatal(error);
}

const char *summary_name(const struct object_summary *summary)
{
    static const char *const names[] = {
        [SUMMARY_NONE] = "",         [SUMMARY_METHOD] = "Method", [SUMMARY_NAME] = "Name",
        [SUMMARY_TARGET] = "Target", [SUMMARY_TEXT] = "Text",     [SUMMARY_VALUE] = "Value",
    };
    return names[summary->kind];
}

uint64_t summary_length(const struct object_summary *summary)
{
    uint64_t length = 0;
    vector_each (piece, &summary->pieces)
        length += piece->length;
    return length;
}

struct error *summary_value(struct heap *heap, struct object_summary *summary, uint64_t limit,
                            struct value *value)
{
    if (summary->kind == SUMMARY_TEXT)
        TRY(string_append_pieces(heap, summary->pieces.items, summary->pieces.count, limit, 0,
                                 &summary->text));
    *value = summary->value.type ? summary->value : value_of_text(text_string(&summary->text));
    return NULL;
}
