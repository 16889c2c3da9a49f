#include "runtimes/dotnet/library/exceptions.h"

#include <inttypes.h>

#include "runtimes/dotnet/library/object_layout.h"

enum {
    LONGEST_MESSAGE = 1 << 20
};

void dotnet_exception_deinit(struct dotnet_exception *exception)
{
    text_deinit(&exception->message);
    vector_deinit(&exception->frames);
    vector_deinit(&exception->inner);
    error_destroy(exception->problem);
}

static struct error *match_supertype(void *context, const char *name)
{
    const char **wanted = context;
    if (!name || !string_equal(name, *wanted))
        return NULL;
    *wanted = NULL;
    return error_stop();
}

static struct error *inherits(struct program *program, const struct heap_type *type,
                              const char *class, bool *does)
{
    const char *name = NULL;
    struct error *error =
        program_runtime(program)->name_type(program_instance(program), type, &name);
    if (!error)
        error = match_supertype(&class, name);
    if (!error)
        error = program_runtime(program)->objects->supertypes(program_instance(program), type,
                                                              match_supertype, &class);
    *does = !class;
    return error_keep_fatal(error);
}

struct error *dotnet_is_exception(void *instance, const struct heap_type *type, bool *is_exception)
{
    const struct dotnet_gc *gc = instance;
    return inherits(gc->program, type, "System.Exception", is_exception);
}

// The runtime makes these three at its start, for when it cannot allocate.
static bool is_preallocated(const struct dotnet_exception *exception)
{
    return exception->type && !exception->problem && exception->frames.count == 0 &&
           (string_equal(exception->type, "System.OutOfMemoryException") ||
            string_equal(exception->type, "System.StackOverflowException") ||
            string_equal(exception->type, "System.ExecutionEngineException"));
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
    fatal.is_preallocated = is_preallocated(exception);
    fatal.problem = exception->problem ? exception->problem->message : NULL;
    if (fatal.type && string_equal(fatal.type, "System.OutOfMemoryException"))
        fatal.shortage.memory = EXHAUSTED_UNKNOWN;
    if (chain->gc && fatal.shortage.memory) {
        if (depth == 0)
            fatal.reason = "out of memory";
        TRY(error_keep_fatal(gc_describe_refusal(chain->gc, &detail, &fatal.requested)));
        fatal.detail = detail.data;
        if (fatal.requested)
            fatal.shortage.memory = EXHAUSTED_HEAP;
    }
    chain->visited++;
    return chain->visit(chain->context, &fatal);
}

struct error *dotnet_read_words(struct heap *heap, uint64_t array, uint64_t most, addresses *words)
{
    struct target *target = heap_target(heap);
    struct heap_object object;
    uint64_t length;
    if (!array)
        return NULL;
    TRY(heap_read_object(heap, array, &object));
    if (object.type->element_size != sizeof(uint64_t))
        return error_create(ERROR_CORRUPT, "0x%" PRIx64 " is not an array of addresses", array);
    TRY(target_read_unsigned(target, array + object.type->length_offset, sizeof(uint32_t),
                             &length));
    for (uint64_t i = 0; i < min_u64(length, most); i++) {
        uint64_t word;
        TRY(target_read_word(target, array + DOTNET_ARRAY_CONTENTS + i * sizeof(word), &word));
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

// A Triage dump is meant to have no strings, and lacks even their type. It has those that share a
// page with something else.
static struct error *append_bare_string(struct heap *heap, uint64_t address, struct text *text)
{
    struct string_contents contents;
    TRY(dotnet_read_string(heap_target(heap), &(struct heap_object){.address = address},
                           &contents));
    return string_append(heap, &contents, LONGEST_MESSAGE, 0, text);
}

// Of an AggregateException's fields, the first that refers to an array of exceptions has them all.
static struct error *read_aggregated(struct heap *heap, struct dotnet_exception *exception)
{
    const struct heap_object *object = &exception->object;
    vector_each (run, &object->type->fields) {
        for (uint64_t i = 0; i < run->count; i++) {
            uint64_t address;
            struct heap_object array;
            const char *name;
            TRY(target_read_word(heap_target(heap),
                                 object->address + run->offset + i * sizeof(address), &address));
            if (address && !error_consume(heap_read_object(heap, address, &array)) &&
                !error_consume(heap_type_name(heap, array.type, &name)) &&
                string_ends_with(name, "Exception[]"))
                return dotnet_read_words(heap, address, MOST_EXCEPTIONS, &exception->inner);
        }
    }
    return NULL;
}

struct error *dotnet_exception_read(struct heap *heap, struct exception_fields fields,
                                    uint64_t address, struct dotnet_exception *exception)
{
    struct heap_object *object = &exception->object;
    struct heap_object message;
    uint64_t word;
    bool is_aggregate;
    TRY(heap_read_object(heap, address, object));
    TRY(heap_type_name(heap, object->type, &exception->type));
    TRY(layout_read_word(fields.layout, fields.inner, address, &word));
    if (word) {
        TRY(inherits(heap_program(heap), object->type, "System.AggregateException", &is_aggregate));
        if (is_aggregate)
            TRY(read_aggregated(heap, exception));
        if (exception->inner.count == 0)
            TRY(vector_push(&exception->inner, word));
    }
    TRY(layout_read_word(fields.layout, fields.message, address, &word));
    if (!word)
        return NULL;
    if (heap_lacks_regions(heap))
        return error_ignore(append_bare_string(heap, word, &exception->message), ERROR_FAULT);
    TRY(heap_read_object(heap, word, &message));
    return dotnet_append_message(heap, &message, &exception->message);
}
