#include "runtimes/hotspot/virtual/description.h"

#include "runtimes/hotspot/virtual/pinning.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/threads.h"

// These are the bits of JVMTI's status of a thread that decide its Thread.State. The first that is
// set counts.
static const struct {
    uint64_t bit;
    const char *name;
} states[] = {{0x4, "RUNNABLE"},
              {0x400, "BLOCKED"},
              {0x10, "WAITING"},
              {0x20, "TIMED_WAITING"},
              {0x2, "TERMINATED"}};

struct error *java_thread_describe_object(struct hotspot *jvm, uint64_t address,
                                          struct managed_thread *thread)
{
    struct heap *heap;
    struct heap_object object;
    uint64_t id;
    TRY(program_heap(jvm->program, &heap));
    TRY(heap_read_object(heap, address, &object));
    TRY(java_thread_name(jvm, heap, &object, &thread->name));
    TRY(java_thread_field(heap, &object, "tid", &id));
    thread->managed_id = cell_unsigned(id);
    thread->object = object.address;
    if (object_is_a(heap, &object, "jdk.internal.misc.CarrierThread"))
        thread->role = "carrier";

    // From JDK 19 on, a platform thread's status is in an object of its own.
    uint64_t status;
    if (error_consume(java_thread_field(heap, &object, "threadStatus", &status))) {
        TRY(java_thread_field(heap, &object, "holder", &address));
        TRY(heap_read_object(heap, address, &object));
        TRY(object_field_bits(heap, &object, "threadStatus", &status));
    }
    array_each (state, states) {
        if (!thread->state && (status & state->bit))
            thread->state = state->name;
    }
    return NULL;
}

struct error *java_thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
{
    struct hotspot *jvm = instance;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    uint64_t address = thread_table_find(&jvm->threads, id);
    thread->is_managed = address != 0;
    if (!address)
        return NULL;
    uint64_t object;
    if (!error_consume(jvm_read_handle(jvm, JVM_THREAD_OBJECT, address, &object)))
        TRY(error_keep_fatal(java_thread_describe_object(jvm, object, thread)));
    return error_keep_fatal(carrier_describe(jvm, id, address, thread));
}
