#include "runtimes/hotspot/heap/allocations.h"

#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/tracers.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/threads.h"

struct stack_search {
    struct hotspot *jvm;
    uint64_t allocator;
    struct address_range frames; // The range is empty unless the allocator has been found.
};

static struct error *check_frame(void *context, const struct physical_frame *frame)
{
    struct stack_search *search = context;
    uint64_t inside = frame->address - frame->is_return_address;
    struct module *module = modules_at(program_modules(search->jvm->program), inside);
    struct symbol symbol;
    if (!module || inside == search->allocator)
        return error_stop();
    if (module != search->jvm->module || error_consume(module_symbol_at(module, inside, &symbol)))
        return NULL;
    bool found = symbol.address == search->allocator;
    if (found)
        search->frames.end = max_u64(frame->frame_address, search->frames.start + 1);
    bool was_refused = string_equal(symbol.name, "report_java_out_of_memory");
    return found || was_refused ? error_stop() : NULL;
}

static struct error *find_allocator_frames(struct hotspot *jvm, uint64_t allocator,
                                           struct allocating_thread *allocating)
{
    struct partial unread = {0};
    uint64_t stack = allocating->thread->registers.values[jvm->roles.sp];
    struct stack_search search = {jvm, allocator, {stack, stack}};
    TRY(error_keep_fatal(
        error_ignore(stack_unwind(jvm->program, allocating->thread, check_frame, &search, &unread),
                     ERROR_STOP)));
    allocating->frames = search.frames;
    return NULL;
}

static struct error *is_in_state(struct hotspot *jvm, uint64_t record, size_t row, bool *is)
{
    uint64_t state;
    uint64_t wanted;
    TRY(layout_read(&jvm->layout, JVM_THREAD_STATE, record, sizeof(uint32_t), &state));
    TRY(layout_get(&jvm->layout, row, &wanted));
    *is = state == wanted;
    return NULL;
}

// Without symbols, any of the JVM's code that a Java method has called may be the allocator.
static struct error *find_jvm_frames(struct hotspot *jvm, uint64_t record,
                                     struct allocating_thread *allocating)
{
    bool is_in_vm;
    struct registers java;
    const struct thread *thread = allocating->thread;
    TRY(is_in_state(jvm, record, JVM_STATE_IN_VM, &is_in_vm));
    TRY(java_thread_last_frame(jvm, record, &java));
    if (is_in_vm && !thread->signal.number && registers_have(&java, jvm->roles.sp))
        allocating->frames = (struct address_range){thread->registers.values[jvm->roles.sp],
                                                    java.values[jvm->roles.sp]};
    return NULL;
}

// A collection may take space for the thread that asked for it, while that is still blocked. But no
// blocked thread has any while threads are being stopped for the next collection.
static bool is_about_to_collect(struct hotspot *jvm)
{
    uint64_t state;
    uint64_t operation;
    const char *class;
    return !error_consume(
               layout_read(&jvm->layout, JVM_SAFEPOINT_STATE, 0, sizeof(int32_t), &state)) &&
           state == SYNCHRONIZING &&
           !error_consume(layout_read_word(&jvm->layout, JVM_OPERATION, 0, &operation)) &&
           !error_consume(native_class_of(jvm, operation, &class)) &&
           (strstr(class, "Collect") || string_starts_with(class, "VM_ParallelGC"));
}

static struct error *add_thread(struct hotspot *jvm, const struct thread *thread, uint64_t record,
                                struct heap_map *map)
{
    struct allocating_thread allocating = {.thread = thread};
    struct address_range *used = &allocating.buffer;
    uint64_t buffer;
    bool runs_java;
    TRY(layout_get(&jvm->layout, JVM_THREAD_BUFFER, &buffer));
    TRY(layout_read_word(&jvm->layout, JVM_BUFFER_START, record + buffer, &used->start));
    TRY(layout_read_word(&jvm->layout, JVM_BUFFER_TOP, record + buffer, &used->end));
    TRY(is_in_state(jvm, record, JVM_STATE_IN_JAVA, &runs_java));
    // Where threads allocate straight from eden, a Java method's own frame is the allocator's.
    uint64_t stack = thread->registers.values[jvm->roles.sp];
    if (runs_java && jvm->shares_eden)
        allocating.frames = (struct address_range){stack, stack + sizeof(stack)};
    if (runs_java)
        return vector_push(&map->allocating, allocating);
    bool is_blocked;
    TRY(is_in_state(jvm, record, JVM_STATE_BLOCKED, &is_blocked));
    if (is_blocked && is_about_to_collect(jvm))
        return NULL;
    TRY(map->allocator ? find_allocator_frames(jvm, map->allocator, &allocating)
                       : find_jvm_frames(jvm, record, &allocating));
    if (allocating.frames.start >= allocating.frames.end)
        return NULL;
    map->state = HEAP_UNSETTLED;
    map->why = "a thread was caught while it allocated, so a few objects may be long dead";
    return vector_push(&map->allocating, allocating);
}

struct error *java_add_allocating_threads(struct hotspot *jvm, struct heap_map *map)
{
    if (error_consume(layout_get(&jvm->layout, JVM_ALLOCATE, &map->allocator)))
        map->allocator = 0;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    vector_each (thread, target_threads(jvm->target)) {
        uint64_t record = thread_table_find(&jvm->threads, thread->own_id);
        if (record)
            TRY(add_thread(jvm, thread, record, map));
    }
    return NULL;
}

struct error *java_allocation_probes(void *instance, struct allocation_probes *probes)
{
    struct hotspot *jvm = instance;
    if (jvm->traits.falls_back_to_eden && (jvm->shares_eden || !jvm_has_row(jvm, JVM_NEW_BUFFER)))
        return error_create(ERROR_UNSUPPORTED,
                            "JDK 8 shows all of its allocation only under G1, from update 262 on, "
                            "and if libjvm.so has its symbols; `diff` of two snapshots shows what "
                            "is kept");
    probes->count = 2;
    TRY(error_wrap(layout_get(&jvm->layout, JVM_NEW_BUFFER, &probes->addresses[0]),
                   "a libjvm.so without symbols hides where it allocates"));
    return layout_get(&jvm->layout, JVM_OUTSIDE_BUFFER, &probes->addresses[1]);
}

// Both probed functions take the class, the object, and the bytes of the buffer or the object. That
// of a new buffer goes on with the object's size and the thread.
void java_read_allocation(void *instance, const struct thread *thread,
                          struct allocation *allocation)
{
    struct hotspot *jvm = instance;
    uint64_t probe;
    bool is_new = !error_consume(layout_get(&jvm->layout, JVM_NEW_BUFFER, &probe)) &&
                  thread->registers.values[jvm->roles.pc] == probe;
    *allocation =
        (struct allocation){.kind = is_new ? ALLOCATION_NEW_BUFFER : ALLOCATION_BESIDE_BUFFER,
                            .bytes = jvm_argument(jvm, thread, 2),
                            .address = jvm_argument(jvm, thread, 1),
                            .size = jvm_argument(jvm, thread, is_new ? 3 : 2)};
}

// The thread's count of buffers is that of the sample only while it still has the sampled buffer.
struct error *java_describe_allocation(void *instance, const struct thread *thread,
                                       struct allocation *allocation)
{
    struct hotspot *jvm = instance;
    struct java_class *class;
    uint64_t buffer;
    uint64_t count;
    uint64_t start;
    TRY(class_find(jvm, jvm_argument(jvm, thread, 0), &class));
    allocation->type = class->name;
    if (allocation->kind != ALLOCATION_NEW_BUFFER)
        return NULL;
    TRY(layout_get(&jvm->layout, JVM_THREAD_BUFFER, &buffer));
    buffer += jvm_argument(jvm, thread, 4);
    TRY(layout_read(&jvm->layout, JVM_BUFFER_REFILLS, buffer, sizeof(uint32_t), &count));
    TRY(layout_read_word(&jvm->layout, JVM_BUFFER_START, buffer, &start));
    allocation->buffer_number = start == allocation->address ? count : 0;
    return NULL;
}
