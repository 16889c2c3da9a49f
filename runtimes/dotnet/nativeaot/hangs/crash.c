// The crash record is JSON in a small buffer, so the runtime cuts its messages, stacks and chains
// to fit. The exception objects are whole, but some dumps lack them. Each is used where the other
// falls short.

#include "runtimes/dotnet/nativeaot/hangs/crash.h"

#include <jansson.h>

#include "runtimes/dotnet/library/exceptions.h"
#include "runtimes/dotnet/nativeaot/hangs/thread_objects.h"
#include "runtimes/dotnet/nativeaot/vm/faults.h"

struct chain {
    struct nativeaot *aot;
    struct exception_chain links;
    bool thorough;
};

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

static struct error *read_from_heap(struct nativeaot *aot, uint64_t address,
                                    struct dotnet_exception *exception)
{
    struct heap *heap;
    uint64_t frames;
    uint64_t frame_count;
    struct exception_fields fields = {&aot->layout, AOT_EXCEPTION_MESSAGE, AOT_EXCEPTION_INNER};
    TRY(program_objects(aot->program, &heap));
    TRY(dotnet_exception_read(heap, fields, address, exception));
    TRY(layout_read_word(&aot->layout, AOT_EXCEPTION_FRAMES, address, &frames));
    TRY(layout_read(&aot->layout, AOT_EXCEPTION_FRAME_COUNT, address, sizeof(uint32_t),
                    &frame_count));
    return dotnet_read_words(heap, frames, min_u64(frame_count, MOST_RECORDED_FRAMES),
                             &exception->frames);
}

static struct error *complete_from_record(const json_t *recorded,
                                          struct dotnet_exception *exception)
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
    if (chain->links.visited >= MOST_EXCEPTIONS)
        return NULL;
    if (record_number(recorded, "address") != address)
        recorded = NULL;
    CLEANUP(dotnet_exception_deinit) struct dotnet_exception exception = {0};
    if (chain->thorough || !recorded)
        exception.problem = read_from_heap(chain->aot, address, &exception);
    if (recorded || error_is_fatal(exception.problem))
        TRY(error_keep_fatal(TAKE(exception.problem)));
    TRY(complete_from_record(recorded, &exception));
    drop_markers(&exception.frames);
    if (exception.frames.count > 0)
        TRY(error_keep_fatal(fault_as_return_address(chain->aot, exception.frames.items)));

    TRY(exception_chain_visit(&chain->links, &exception, address, depth));

    const json_t *inner = json_object_get(recorded, "inner");
    for (size_t i = 0; i < exception.inner.count; i++)
        TRY(visit_exception(chain, exception.inner.items[i], json_array_get(inner, i), depth + 1));
    return NULL;
}

struct error *aot_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                  fatal_error_visitor *visit, void *context)
{
    (void)heap;
    struct chain chain = {instance, {.visit = visit, .context = context}, .thorough = true};
    return visit_exception(&chain, address, NULL, 0);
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
    uint64_t size;
    AUTO_TEXT struct text raw = {0};
    TRY(layout_get(&aot->layout, AOT_CRASH_RECORD, &buffer));
    TRY(layout_get(&aot->layout, AOT_CRASH_RECORD_SIZE, &size));
    TRY(target_read_string(aot->target, buffer, size, &raw));
    if (raw.length == 0)
        return NULL;
    CLEANUP(release_json)
    json_t *record = json_loads(text_string(&raw), JSON_DISABLE_EOF_CHECK, NULL);

    uint64_t reason = record_number(record, "reason");
    uint64_t own_id = record_number(record, "thread");
    struct chain chain = {.aot = aot,
                          .links = {.gc = &aot->gc, .visit = visit, .context = context},
                          .thorough = thorough};
    chain.links.common.reason = reasons[reason < ARRAY_SIZE(reasons) ? reason : 0];
    const json_t *recorded = json_object_get(record, "exception");
    uint64_t address = record_number(recorded, "address");
    if (!address && reason <= UNHANDLED) {
        // A record that is not valid JSON still leaves the exception on the thread that failed.
        struct managed_thread thread = {0};
        if (!own_id && target_threads(aot->target)->count > 0)
            own_id = target_threads(aot->target)->items[0].own_id;
        TRY(error_keep_fatal(thread_describe(aot, own_id, &thread)));
        address = thread.exception;
    }
    chain.links.common.thread = target_shown_thread_id(aot->target, own_id);

    bool has_own_message = !address || reason > UNHANDLED;
    if (has_own_message) {
        struct fatal_error fatal = chain.links.common;
        fatal.message = record_text(record, "message");
        TRY(visit(context, &fatal));
    }
    return address ? visit_exception(&chain, address, recorded, has_own_message) : NULL;
}
