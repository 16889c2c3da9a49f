#include "runtimes/dotnet/hangs/wait_site.h"

enum {
    DEEPEST_WAIT = 48
};

// The outermost of a wait's frames that matches one of these says what kind of wait it is.
static const struct {
    const char *function;
    enum wait_call call;
} calls[] = {
    {"*.ClassConstructorRunner.DeadlockAwareAcquire", CALL_CLASS},
    {THREADING "Monitor.*Enter*", CALL_MONITOR},
    {THREADING "Monitor.*Wait*", CALL_CONDITION},
    {THREADING "Condition.Wait", CALL_CONDITION},
    {THREADING "Lock.Try*Slow", CALL_LOCK},
    {THREADING "ReaderWriterLockSlim.*EnterWrite*", CALL_WRITE},
    {THREADING "ReaderWriterLockSlim.*Enter*Read*", CALL_READ},
    {THREADING "SemaphoreSlim.Wait*", CALL_SEMAPHORE},
    {THREADING "CountdownEvent.Wait", CALL_LATCH},
    {THREADING "Barrier.*Wait", CALL_LATCH},
    {THREADING "ManualResetEventSlim.Wait", CALL_EVENT},
    {THREADING "WaitHandle.Wait*", CALL_HANDLE},
    {THREADING "WaitSubsystem.Wait", CALL_HANDLE},
    {THREADING "Thread.*Join*", CALL_JOIN},
    {THREADING "Tasks.Task.*Wait*", CALL_TASK},
};

// Beyond these frames lies whatever the library was running for someone else.
static const char *const dispatchers[] = {
    THREADING "ExecutionContext.Run*",
    THREADING "Tasks.Task*.*Execute*",
    THREADING "Tasks.Task*.InnerInvoke",
    THREADING "Tasks.Task.RunContinuations",
    "*StateMachineBox<*",
    "*+RuntimeAsyncTask<*",
    THREADING "Thread+StartHelper.*",
};

static bool is_part_of_wait(const struct frame *frame)
{
    static const char *const libraries[] = {"System.Threading.*",
                                            "System.Runtime.CompilerServices.*", "Interop+*",
                                            "Internal.*", "DynamicClass.IL_STUB_*"};
    if (!frame->function)
        return true;
    array_each (dispatcher, dispatchers) {
        if (glob_match(*dispatcher, frame->function))
            return false;
    }
    array_each (library, libraries) {
        if (glob_match(*library, frame->function))
            return true;
    }
    return false;
}

struct site_search {
    struct wait_site *site;
    const char *runtime; // This is the name of the runtime's module.
    size_t frame;
    bool has_met_managed;
    bool is_in_runtime; // All native frames so far are the runtime's or the C library's.
    bool has_library_frame;
};

static void match_call(struct site_search *search, const struct frame *frame)
{
    search->has_library_frame |= frame->function && string_starts_with(frame->function, THREADING);
    array_each (known, calls) {
        if (!frame->function || !glob_match(known->function, frame->function))
            continue;
        search->site->call = known->call;
        search->site->frame = search->frame;
        search->site->is_in_lock |= known->call == CALL_LOCK;
        return;
    }
}

static struct error *consider_frame(void *context, const struct frame *frame)
{
    struct site_search *search = context;
    struct wait_site *site = search->site;
    if (!frame->is_managed && !search->has_met_managed)
        search->is_in_runtime &= frame_is_in_c_library(frame) || !frame->module ||
                                 string_equal(frame->module, search->runtime);
    if (frame->is_managed && !search->has_met_managed)
        site->native_frames.end = frame->stack_pointer;
    search->has_met_managed |= frame->is_managed;
    if (frame->is_managed && !is_part_of_wait(frame)) {
        if (site->call == CALL_NONE && search->is_in_runtime && !search->has_library_frame) {
            site->call = CALL_RUNTIME;
            site->frame = search->frame - (search->frame > 0);
        }
        return error_stop();
    }
    if (frame->is_managed)
        match_call(search, frame);
    search->frame += !frame->is_inlined;
    return search->frame > DEEPEST_WAIT ? error_stop() : NULL;
}

struct object_reading {
    struct wait_site *site;
    struct heap *heap;
};

static struct error *keep_object(void *context, const struct stack_reference *reference)
{
    const struct object_reading *reading = context;
    struct held_object held = {.place = *reference};
    held.place.method = NULL;
    TRY(heap_read_object(reading->heap, reference->object, &held.object));
    return vector_push(&reading->site->objects, held);
}

struct error *wait_site_read_objects(struct wait_site *site, struct heap *heap)
{
    struct partial deeper = {0};
    return site->objects.count > 0
               ? NULL
               : thread_each_reference(heap, site->thread, keep_object,
                                       &(struct object_reading){site, heap}, &deeper);
}

struct error *wait_site_init(struct wait_site *site, struct heap *heap, const struct thread *thread)
{
    struct program *program = heap_program(heap);
    struct target *target = heap_target(heap);
    struct runtime_description runtime;
    struct partial ending = {0};
    uint64_t argument;
    *site = (struct wait_site){
        .thread = thread, .native_frames.start = target_stack_pointer(target, &thread->registers)};

    program_describe(program, &runtime);
    struct site_search search = {
        .site = site, .runtime = module_name(runtime.module), .is_in_runtime = true};
    TRY(error_ignore(stack_each_frame(program, thread, consider_frame, &search, &ending),
                     ERROR_STOP));
    // A thread that waits for a class wakes again and again, to look for a cycle among classes.
    if (site->call != CALL_CLASS &&
        thread_system_wait(target, thread, &argument) != SYSTEM_WAIT_FUTEX)
        site->call = CALL_NONE;
    return site->call == CALL_NONE ? NULL : wait_site_read_objects(site, heap);
}

void wait_site_deinit(struct wait_site *site)
{
    vector_deinit(&site->objects);
}

// The innermost exact reference wins, since the frames nearest the wait hold the fewest other
// objects.
static uint64_t find_up_to(const struct wait_site *site, size_t frame, object_test *passes,
                           void *context)
{
    uint64_t possible = 0;
    size_t possible_count = 0;
    vector_each (held, &site->objects) {
        if (held->place.frame > frame || !passes(context, &held->object))
            continue;
        if (!held->place.is_possible)
            return held->object.address;
        possible = held->object.address;
        possible_count++;
    }
    return possible_count == 1 ? possible : 0;
}

uint64_t wait_site_find(const struct wait_site *site, object_test *passes, void *context)
{
    uint64_t found = find_up_to(site, site->frame, passes, context);
    return found ? found : find_up_to(site, site->frame + 1, passes, context);
}
