#include "runtimes/hotspot/virtual/pinning.h"

#include "runtimes/hotspot/virtual/threads.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    FIRST_TO_LEAVE_MONITORS = 24
};

struct pin_search {
    bool is_in_java;
    const char *cause;
};

// A frame of native code between two of Java cannot be moved to the heap.
static struct error *consider_frame(void *context, const struct frame *frame)
{
    struct pin_search *search = context;
    if (frame->physical->has_mounted)
        return error_stop();
    if (frame->function && frame->is_managed && string_ends_with(frame->function, ".<clinit>"))
        search->cause = "a class initialiser";
    else if (search->is_in_java && frame->module)
        search->cause = "a native frame";
    search->is_in_java |= frame->is_managed;
    return search->cause ? error_stop() : NULL;
}

static struct error *find_cause(struct hotspot *jvm, const struct thread *thread, bool is_pinned,
                                struct managed_thread *carrier)
{
    uint64_t argument;
    struct pin_search search = {0};
    struct partial ending = {0};
    enum system_wait wait = thread_system_wait(jvm->target, thread, &argument);
    bool is_runnable = !carrier->state || string_equal(carrier->state, "RUNNABLE");
    if (!is_pinned && is_runnable) {
        carrier->pinned_by = wait == SYSTEM_WAIT_IO ? "a native call" : NULL;
        return NULL;
    }
    TRY(error_ignore(stack_each_frame(jvm->program, thread, consider_frame, &search, &ending),
                     ERROR_STOP));
    carrier->pinned_by = search.cause                             ? search.cause
                         : jvm->version < FIRST_TO_LEAVE_MONITORS ? "a monitor"
                                                                  : "the JDK's own code";
    return NULL;
}

struct error *carrier_describe(struct hotspot *jvm, uint64_t id, uint64_t record,
                               struct managed_thread *carrier)
{
    struct heap *heap;
    struct heap_object object;
    struct virtual_thread mounted;
    uint64_t address;
    bool is_pinned;
    TRY(java_thread_mounted(jvm, record, &address));
    if (!address)
        return NULL;
    TRY(program_heap(jvm->program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(virtual_thread_read(jvm, heap, &object, &mounted, &is_pinned));
    if (!mounted.state)
        return NULL;
    if (!is_pinned)
        mounted.state = carrier->state;
    carrier->mounted = mounted;
    vector_each (thread, target_threads(jvm->target)) {
        if (thread->own_id == id)
            return find_cause(jvm, thread, is_pinned, carrier);
    }
    return NULL;
}
