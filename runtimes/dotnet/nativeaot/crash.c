// The record is JSON in a small buffer, so the runtime cuts its messages, stacks and chains to fit.
// The exception objects are whole, but need DWARF. Each is used where the other falls short.

#include "runtimes/dotnet/nativeaot/crash.h"

#include <jansson.h>

#include "core/heap/object.h"
#include "runtimes/dotnet/nativeaot/threads.h"

enum {
    RECORD_SIZE = 8192,
    MOST_EXCEPTIONS = 256,
    MOST_RECORDED_FRAMES = 1 << 16,
    LONGEST_MESSAGE = 1 << 20
};

typedef VECTOR(uint64_t) addresses;

struct chain {
    struct nativeaot *aot;
    struct fatal_error common;
    fatal_error_visitor *visit;
    void *context;
    bool thorough;
    size_t visited;
};

struct exception {
    const char *type;
    struct text message;
    addresses frames;
    addresses inner;
};

static void exception_deinit(struct exception *exception)
{
    text_deinit(&exception->message);
    vector_deinit(&exception->frames);
    vector_deinit(&exception->inner);
}

static const char *record_text(const json_t *record, const char *key)
{
    return json_string_value(json_object_get(record, key));
}

// The record writes its numbers as strings.
static uint64_t record_number(const json_t *record, const char *key)
{
    const char *text = record_text(record, key);
    return text ? strtoull(text, NULL, 0) : 0;
}

static struct error *read_words(struct heap *heap, const struct heap_object *owner,
                                const char *field, uint64_t most, addresses *words)
{
    struct heap_object object;
    struct array_contents array;
    TRY(object_follow(heap, owner, field, &object));
    TRY(object_array(heap, &object, &array));
    for (uint64_t i = 0; array.element && i < min_u64(array.length, most); i++) {
        uint64_t word;
        TRY(value_bits(heap->program->target, array_element(&array, i), &word));
        TRY(vector_push(words, word));
    }
    return NULL;
}

static struct error *read_from_heap(struct nativeaot *aot, uint64_t address,
                                    struct exception *exception)
{
    struct heap *heap;
    struct heap_object object;
    TRY(program_heap(aot->program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(heap_type_name(heap, object.type, &exception->type));

    struct heap_object message;
    struct string_contents string;
    TRY(object_follow(heap, &object, "_message", &message));
    TRY(object_string(heap, &message, &string));
    if (string.address)
        TRY(string_append(heap, &string, LONGEST_MESSAGE, 0, &exception->message));

    uint64_t frame_count;
    TRY(object_field_bits(heap, &object, "_idxFirstFreeStackTraceEntry", &frame_count));
    TRY(read_words(heap, &object, "_corDbgStackTrace", min_u64(frame_count, MOST_RECORDED_FRAMES),
                   &exception->frames));

    TRY(error_ignore(
        read_words(heap, &object, "_innerExceptions", MOST_EXCEPTIONS, &exception->inner),
        ERROR_NOT_FOUND));
    uint64_t inner;
    TRY(object_field_bits(heap, &object, "_innerException", &inner));
    return inner && exception->inner.count == 0 ? vector_push(&exception->inner, inner) : NULL;
}

static struct error *complete_from_record(const json_t *recorded, struct exception *exception)
{
    if (!exception->type)
        exception->type = record_text(recorded, "type");
    // The record has what the Message property returned, which may add to the field.
    const char *message = record_text(recorded, "message");
    if (message && strlen(message) > exception->message.length) {
        text_truncate(&exception->message, 0);
        text_append(&exception->message, message);
    }

    const json_t *stack = exception->frames.count ? NULL : json_object_get(recorded, "stack");
    for (size_t i = 0; i < json_array_size(stack); i++)
        TRY(vector_push(&exception->frames, record_number(json_array_get(stack, i), "ip")));
    const json_t *inner = exception->inner.count ? NULL : json_object_get(recorded, "inner");
    for (size_t i = 0; i < json_array_size(inner); i++)
        TRY(vector_push(&exception->inner, record_number(json_array_get(inner, i), "address")));
    return text_check(&exception->message);
}

// Where an exception was thrown again on another thread, its trace has a small marker.
static void drop_markers(addresses *frames)
{
    enum {
        LOWEST_CODE = 4096
    };
    size_t kept = 0;
    vector_each (frame, frames) {
        if (*frame >= LOWEST_CODE)
            frames->items[kept++] = *frame;
    }
    frames->count = kept;
}

static struct error *visit_exception(struct chain *chain, uint64_t address, const json_t *recorded,
                                     unsigned depth)
{
    if (chain->visited++ >= MOST_EXCEPTIONS)
        return NULL;
    if (record_number(recorded, "address") != address)
        recorded = NULL;
    CLEANUP(exception_deinit) struct exception exception = {0};
    if (chain->thorough || !recorded)
        TRY(error_keep_fatal(read_from_heap(chain->aot, address, &exception)));
    TRY(complete_from_record(recorded, &exception));
    drop_markers(&exception.frames);

    struct fatal_error fatal = chain->common;
    fatal.address = address;
    fatal.type = exception.type;
    fatal.message = exception.message.data;
    fatal.depth = depth;
    fatal.return_addresses = exception.frames.items;
    fatal.frame_count = exception.frames.count;
    TRY(chain->visit(chain->context, &fatal));

    const json_t *inner = json_object_get(recorded, "inner");
    for (size_t i = 0; i < exception.inner.count; i++)
        TRY(visit_exception(chain, exception.inner.items[i], json_array_get(inner, i), depth + 1));
    return NULL;
}

static void release_json(json_t **json)
{
    json_decref(*json);
}

struct error *crash_each_error(void *instance, bool thorough, fatal_error_visitor *visit,
                               void *context)
{
    static const char *const reasons[] = {"fatal error", "unhandled exception", "FailFast",
                                          "internal error"};
    enum {
        UNHANDLED = 1
    };
    struct nativeaot *aot = instance;
    uint64_t buffer;
    AUTO_TEXT struct text raw = {0};
    TRY(layout_get(&aot->layout, AOT_CRASH_RECORD, &buffer));
    TRY(target_read_string(aot->target, buffer, RECORD_SIZE, &raw));
    if (raw.length == 0)
        return NULL;
    CLEANUP(release_json)
    json_t *record = json_loads(text_string(&raw), JSON_DISABLE_EOF_CHECK, NULL);

    uint64_t reason = record_number(record, "reason");
    struct chain chain = {.aot = aot, .visit = visit, .context = context, .thorough = thorough};
    chain.common.reason = reasons[reason < ARRAY_SIZE(reasons) ? reason : 0];
    chain.common.thread = record_number(record, "thread");
    const json_t *recorded = json_object_get(record, "exception");
    uint64_t address = record_number(recorded, "address");
    if (!address && reason <= UNHANDLED) {
        // A record that is not valid JSON still leaves the exception on the thread that failed.
        struct managed_thread thread = {0};
        if (!chain.common.thread && aot->target->threads.count > 0)
            chain.common.thread = aot->target->threads.items[0].id;
        TRY(error_keep_fatal(thread_describe(aot, chain.common.thread, &thread)));
        address = thread.exception;
    }

    bool has_own_message = !address || reason > UNHANDLED;
    if (has_own_message) {
        struct fatal_error fatal = chain.common;
        fatal.message = record_text(record, "message");
        TRY(visit(context, &fatal));
    }
    return address ? visit_exception(&chain, address, recorded, has_own_message) : NULL;
}
