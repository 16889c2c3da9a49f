#include "runtimes/dotnet/exceptions.h"

#include "runtimes/common/follow.h"

enum {
    LONGEST_MESSAGE = 1 << 20
};

void dotnet_exception_deinit(struct dotnet_exception *exception)
{
    text_deinit(&exception->message);
    vector_deinit(&exception->frames);
    vector_deinit(&exception->inner);
}

struct error *exception_chain_visit(struct exception_chain *chain,
                                    const struct dotnet_exception *exception, uint64_t address,
                                    unsigned depth)
{
    AUTO_TEXT struct text detail = {0};
    struct fatal_error fatal = chain->common;
    fatal.address = address;
    fatal.type = exception->type;
    fatal.message = exception->message.data;
    fatal.depth = depth;
    fatal.return_addresses = exception->frames.items;
    fatal.frame_count = exception->frames.count;
    if (fatal.type && equal(fatal.type, "System.OutOfMemoryException")) {
        if (depth == 0)
            fatal.reason = "out of memory";
        TRY(error_keep_fatal(gc_describe_refusal(chain->gc, &detail, &fatal.requested)));
        fatal.detail = detail.data;
    }
    chain->visited++;
    return chain->visit(chain->context, &fatal);
}

struct error *dotnet_read_words(struct heap *heap, const struct heap_object *owner,
                                const char *field, uint64_t most, addresses *words)
{
    struct array_contents array;
    TRY(follow_to_array(heap, owner, field, &array));
    for (uint64_t i = 0; array.element && i < min_u64(array.length, most); i++) {
        uint64_t word;
        TRY(value_bits(heap->program->target, array_element(&array, i), &word));
        TRY(vector_push(words, word));
    }
    return NULL;
}

struct error *dotnet_append_message(struct heap *heap, const struct heap_object *string,
                                    struct text *text)
{
    struct string_contents contents;
    TRY(object_string(heap, string, &contents));
    return contents.address ? string_append(heap, &contents, LONGEST_MESSAGE, 0, text) : NULL;
}

struct error *dotnet_exception_read(struct heap *heap, uint64_t address,
                                    struct dotnet_exception *exception)
{
    struct heap_object *object = &exception->object;
    struct heap_object message;
    TRY(heap_read_object(heap, address, object));
    TRY(heap_type_name(heap, object->type, &exception->type));
    TRY(object_follow(heap, object, "_message", &message));
    TRY(dotnet_append_message(heap, &message, &exception->message));

    TRY(error_ignore(
        dotnet_read_words(heap, object, "_innerExceptions", MOST_EXCEPTIONS, &exception->inner),
        ERROR_NOT_FOUND));
    uint64_t inner;
    TRY(object_field_bits(heap, object, "_innerException", &inner));
    return inner && exception->inner.count == 0 ? vector_push(&exception->inner, inner) : NULL;
}
