// The runtime writes no record of a crash. It calls abort, leaves the exception to Windows, or
// waits for createdump, on the thread that failed, which still has the exception.

#include "runtimes/dotnet/coreclr/hangs/crash.h"

#include "runtimes/dotnet/coreclr/hangs/rows.h"
#include "runtimes/dotnet/coreclr/vm/system.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"
#include "runtimes/dotnet/library/exceptions.h"
#include "runtimes/dotnet/stack/encodings.h"

enum {
    LARGEST_FRAME = 64 * 1024
};

// An exception's _stackTrace is an array of bytes that holds these.
struct trace_header {
    uint32_t count;
    uint64_t thread;
};

struct trace_entry {
    uint64_t address; // The address is inside the instruction that threw or called.
    uint64_t stack_pointer;
    uint64_t method;
    uint32_t flags;
};

struct chain {
    struct coreclr *clr;
    struct heap *heap;
    struct exception_chain links;
};

static struct error *read_trace(const struct chain *chain, uint64_t address, addresses *frames)
{
    struct target *target = chain->clr->target;
    uint64_t bytes;
    struct heap_object array;
    TRY(layout_read_word(&chain->clr->layout, CLR_EXCEPTION_TRACE, address, &bytes));
    if (!bytes)
        return NULL;
    TRY(heap_read_object(chain->heap, bytes, &array));
    // If the trace has collectible methods, the field holds an array of the objects that they need,
    // whose first element is the array of bytes.
    if (array.type->elements.count > 0)
        TRY(target_read_word(target, array.address + DOTNET_ARRAY_CONTENTS, &bytes));

    struct trace_header header;
    TRY(target_read(target, bytes + DOTNET_ARRAY_CONTENTS, sizeof(header), &header));
    unsigned unit = processor_encoding_of(target)->instruction_unit;
    uint64_t entries = bytes + DOTNET_ARRAY_CONTENTS + sizeof(header);
    for (uint64_t i = 0; i < min_u64(header.count, MOST_RECORDED_FRAMES); i++) {
        struct trace_entry entry;
        TRY(target_read(target, entries + i * sizeof(entry), sizeof(entry), &entry));
        if (entry.address)
            TRY(vector_push(frames, align_up(entry.address + 1, unit)));
    }
    return NULL;
}

static struct error *visit_exception(struct chain *chain, uint64_t address, unsigned depth)
{
    if (chain->links.visited >= MOST_EXCEPTIONS)
        return NULL;
    CLEANUP(dotnet_exception_deinit) struct dotnet_exception exception = {0};
    struct exception_fields fields = {&chain->clr->layout, CLR_EXCEPTION_MESSAGE,
                                      CLR_EXCEPTION_INNER};
    exception.problem = read_trace(chain, address, &exception.frames);
    AUTO_ERROR struct error *error =
        dotnet_exception_read(chain->heap, fields, address, &exception);
    if (!exception.problem || error_is_fatal(error)) {
        error_destroy(exception.problem);
        exception.problem = TAKE(error);
    }
    if (error_is_fatal(exception.problem))
        return TAKE(exception.problem);

    TRY(exception_chain_visit(&chain->links, &exception, address, depth));
    vector_each (inner, &exception.inner)
        TRY(visit_exception(chain, *inner, depth + 1));
    return NULL;
}

struct error *clr_exception_chain(void *instance, struct heap *heap, uint64_t address,
                                  fatal_error_visitor *visit, void *context)
{
    struct chain chain = {instance, heap, {.visit = visit, .context = context}};
    return visit_exception(&chain, address, 0);
}

// This describes the frames above the thread's managed code.
struct ending {
    struct coreclr *clr;
    const struct thread *thread;
    bool has_runtime_frame;
    bool has_foreign_frame; // A frame is neither the runtime's nor the C library's.
    bool has_signal_frame;
    bool calls_fail_fast;
    struct address_range frame; // This frame has FailFast's arguments.
    uint64_t overloads_end;     // The frames of its overloads, which call each other, end here.
};

static struct error *follow_ending(void *context, const struct physical_frame *frame)
{
    struct ending *ending = context;
    struct coreclr *clr = ending->clr;
    struct place place;
    uint64_t top = target_stack_pointer(clr->target, &frame->registers);
    TRY(program_place(clr->program, frame->address - frame->is_return_address, &place));
    bool is_fail_fast = place.name && string_equal(place.name, "System.Environment.FailFast");
    if (ending->calls_fail_fast || (place.is_managed && !is_fail_fast)) {
        ending->frame.end = ending->frame.end ? ending->frame.end : top;
        ending->overloads_end = top;
        return is_fail_fast ? NULL : error_stop();
    }
    ending->frame.start = top;
    ending->calls_fail_fast = is_fail_fast;
    bool is_c_library = frame_is_in_c_library(&(struct frame){.module = place.module_name});
    ending->has_runtime_frame |= place.module == clr->module;
    ending->has_signal_frame |= frame->is_signal_trampoline;
    ending->has_foreign_frame = !is_fail_fast && !is_c_library && place.module != clr->module;
    return ending->has_foreign_frame ? error_stop() : NULL;
}

struct string_search {
    const struct chain *chain;
    struct address_range frame;
    uint64_t found;
    bool has_several;
};

static void consider_word(struct string_search *search, uint64_t word)
{
    const struct coreclr *clr = search->chain->clr;
    uint64_t type;
    if (!heap_region_at(search->chain->heap, word) ||
        error_consume(target_read_word(clr->target, word, &type)) || type != clr->string_type)
        return;
    search->has_several |= search->found && search->found != word;
    search->found = word;
}

static struct error *consider_reference(void *context, const struct stack_reference *reference)
{
    struct string_search *search = context;
    if (!reference->is_possible && reference->slot >= search->frame.start &&
        reference->slot < search->frame.end)
        consider_word(search, reference->object);
    return NULL;
}

// The frame keeps the message alive, so where it refers to one string alone, that is the message.
// It may also have saved a caller's register, which the runtime does not count as its reference.
static struct error *find_message(struct chain *chain, const struct thread *thread,
                                  struct address_range frame, struct heap_object *message)
{
    struct string_search search = {chain, frame, 0, false};
    for (uint64_t slot = frame.start; slot < min_u64(frame.end, frame.start + LARGEST_FRAME);
         slot += sizeof(slot)) {
        uint64_t word;
        TRY(target_read_word(chain->clr->target, slot, &word));
        consider_word(&search, word);
    }
    if (search.has_several) {
        struct partial ignored = {0};
        search = (struct string_search){chain, frame, 0, false};
        TRY(thread_each_reference(chain->heap, thread, consider_reference, &search, &ignored));
    }
    return search.found && !search.has_several
               ? heap_read_object(chain->heap, search.found, message)
               : NULL;
}

// The runtime notes an exception that it made in advance, which says only what kind of end it is.
static struct error *visit_fatal_error(struct chain *chain, const struct ending *ending,
                                       uint64_t noted)
{
    struct heap_object object;
    struct heap_object string = {0};
    const char *type = "";
    if (!error_consume(heap_read_object(chain->heap, noted, &object)))
        TRY(heap_type_name(chain->heap, object.type, &type));
    bool may_be_fail_fast =
        ending->calls_fail_fast ||
        (clr_is_before_9(chain->clr) && string_equal(type, "System.ExecutionEngineException"));
    if (may_be_fail_fast)
        TRY(error_keep_fatal(find_message(chain, ending->thread, ending->frame, &string)));
    struct address_range overloads = {ending->frame.end, ending->overloads_end};
    if (may_be_fail_fast && !string.type)
        TRY(error_keep_fatal(find_message(chain, ending->thread, overloads, &string)));

    AUTO_TEXT struct text message = {0};
    TRY(error_keep_fatal(dotnet_append_message(chain->heap, &string, &message)));
    struct fatal_error fatal = chain->links.common;
    fatal.message = message.data;
    if (ending->calls_fail_fast || string.type)
        fatal.reason = "FailFast";
    else if (string_equal(type, "System.StackOverflowException"))
        fatal.reason = "stack overflow";
    return chain->links.visit(chain->links.context, &fatal);
}

static struct error *read_handle(struct coreclr *clr, uint64_t handle, uint64_t *object)
{
    *object = 0;
    return handle ? target_read_word(clr->target, handle, object) : NULL;
}

static struct error *visit_cause(struct chain *chain, const struct ending *ending, uint64_t thread)
{
    struct coreclr *clr = chain->clr;
    AUTO_VECTOR clr_dispatches dispatches = {0};
    uint64_t gave_up;
    uint64_t exception;
    TRY(clr_thread_exceptions(clr, thread, &dispatches));
    TRY(layout_read(&clr->layout, CLR_THREAD_IS_UNHANDLED, thread, sizeof(uint32_t), &gave_up));
    // A signal's handler ends the process for a signal from outside too, whatever is being thrown.
    if (!gave_up &&
        (dispatches.count == 0 || (ending->has_signal_frame && !dispatches.items[0].faulted_at)))
        return NULL;
    TRY(program_objects(clr->program, &chain->heap));
    chain->links.common.reason = gave_up ? "fatal error" : "unhandled exception";
    if (dispatches.count > 0 && !ending->calls_fail_fast &&
        (!gave_up || dispatches.items[0].faulted_at)) {
        TRY(read_handle(clr, dispatches.items[0].handle, &exception));
        return visit_exception(chain, exception, 0);
    }
    TRY(layout_read_word(&clr->layout, CLR_THREAD_LAST_THROWN, thread, &exception));
    TRY(read_handle(clr, exception, &exception));
    return visit_fatal_error(chain, ending, exception);
}

static struct error *visit_ending(struct coreclr *clr, const struct thread *failed,
                                  fatal_error_visitor *visit, void *context)
{
    uint64_t thread;
    struct ending ending = {.clr = clr, .thread = failed};
    struct partial ignored = {0};
    TRY(clr_thread_find(clr, failed->own_id, &thread));
    TRY(error_ignore(stack_unwind(clr->program, failed, follow_ending, &ending, &ignored),
                     ERROR_STOP));
    struct chain chain = {
        .clr = clr,
        .links = {.gc = &clr->gc, .common.thread = failed->id, .visit = visit, .context = context}};
    bool is_runtime_own = (ending.has_runtime_frame || !clr->system->moves_signal_handlers) &&
                          !ending.has_foreign_frame;
    return thread && is_runtime_own ? visit_cause(&chain, &ending, thread) : NULL;
}

struct error *clr_crash_each_error(void *instance, bool thorough, fatal_error_visitor *visit,
                                   void *context)
{
    (void)thorough;
    struct coreclr *clr = instance;
    vector_each (thread, target_threads(clr->target)) {
        bool may_be_ending = false;
        TRY(clr->system->may_be_ending(clr, thread, &may_be_ending));
        if (may_be_ending)
            return visit_ending(clr, thread, visit, context);
    }
    return NULL;
}
