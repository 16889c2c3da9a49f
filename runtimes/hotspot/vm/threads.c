#include "runtimes/hotspot/vm/threads.h"

#include "core/api/x86_64.h"
#include "runtimes/hotspot/virtual/pinning.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    MOST_THREADS = 1 << 20,
    LONGEST_NAME = 1024,
};

// The bits of JVMTI's status of a thread that decide its Thread.State. The first that is set
// counts.
static const struct {
    uint64_t bit;
    const char *name;
} states[] = {{0x4, "RUNNABLE"},
              {0x400, "BLOCKED"},
              {0x10, "WAITING"},
              {0x20, "TIMED_WAITING"},
              {0x2, "TERMINATED"}};

struct error *jvm_thread_read_id(struct hotspot *jvm, uint64_t address, uint64_t *id)
{
    uint64_t system;
    *id = 0;
    TRY(layout_read_word(&jvm->layout, JVM_THREAD_SYSTEM, address, &system));
    return system ? layout_read(&jvm->layout, JVM_SYSTEM_THREAD_ID, system, sizeof(int32_t), id)
                  : NULL;
}

struct error *java_anchor_read(struct hotspot *jvm, uint64_t anchor, struct registers *registers)
{
    uint64_t stack;
    uint64_t code;
    uint64_t frame;
    *registers = (struct registers){0};
    TRY(layout_read_word(&jvm->layout, JVM_ANCHOR_STACK, anchor, &stack));
    TRY(layout_read_word(&jvm->layout, JVM_ANCHOR_CODE, anchor, &code));
    TRY(layout_read_word(&jvm->layout, JVM_ANCHOR_FRAME, anchor, &frame));
    if (!stack)
        return NULL;
    // Unless it was noted, the place is where the frame's call will return.
    if (!code)
        TRY(target_read_word(jvm->target, stack - sizeof(code), &code));
    registers_set(registers, X86_64_RSP, stack);
    registers_set(registers, X86_64_RIP, code);
    registers_set(registers, X86_64_RBP, frame);
    return NULL;
}

struct error *java_thread_last_frame(struct hotspot *jvm, uint64_t address,
                                     struct registers *registers)
{
    uint64_t anchor;
    TRY(layout_get(&jvm->layout, JVM_THREAD_ANCHOR, &anchor));
    return java_anchor_read(jvm, address + anchor, registers);
}

struct error *java_threads_list(void *instance, thread_records *threads)
{
    struct hotspot *jvm = instance;
    struct layout *layout = &jvm->layout;
    uint64_t list;
    uint64_t count;
    TRY(layout_read_word(layout, JVM_THREAD_LIST, 0, &list));
    TRY(layout_read(layout, JVM_LIST_LENGTH, list, sizeof(uint32_t), &count));
    TRY(layout_read_word(layout, JVM_LIST_THREADS, list, &list));
    if (count > MOST_THREADS)
        return error_create(ERROR_CORRUPT,
                            "the JVM's number of threads is absurd; take another dump");
    for (uint64_t i = 0; i < count; i++) {
        struct thread_record thread = {0};
        TRY(target_read_word(jvm->target, list + i * sizeof(list), &thread.address));
        TRY(jvm_thread_read_id(jvm, thread.address, &thread.id));
        TRY(vector_push(threads, thread));
    }
    return NULL;
}

struct error *java_thread_mounted(struct hotspot *jvm, uint64_t record, uint64_t *object)
{
    uint64_t own;
    *object = 0;
    if (failed(layout_get(&jvm->layout, JVM_THREAD_MOUNTED, &own)))
        return NULL;
    TRY(read_handle(jvm, JVM_THREAD_OBJECT, record, &own));
    TRY(read_handle(jvm, JVM_THREAD_MOUNTED, record, object));
    *object = *object == own ? 0 : *object;
    return NULL;
}

struct error *java_thread_field(struct heap *heap, const struct heap_object *object,
                                const char *name, uint64_t *bits)
{
    return object_inherited_field(heap, object, "java.lang.Thread", name, bits);
}

struct error *java_thread_name(struct hotspot *jvm, struct heap *heap,
                               const struct heap_object *object, const char **name)
{
    uint64_t address;
    AUTO_TEXT struct text text = {0};
    *name = NULL;
    TRY(java_thread_field(heap, object, "name", &address));
    TRY(string_append_at(heap, address, LONGEST_NAME, &text));
    if (text.length > 0)
        *name = ALLOCATED(text_keep(&text, &jvm->arena));
    return NULL;
}

static struct error *read_thread_object(struct hotspot *jvm, uint64_t address,
                                        struct managed_thread *thread)
{
    struct heap *heap;
    struct heap_object object;
    uint64_t id;
    TRY(program_heap(jvm->program, &heap));
    TRY(read_handle(jvm, JVM_THREAD_OBJECT, address, &address));
    TRY(heap_read_object(heap, address, &object));
    TRY(java_thread_name(jvm, heap, &object, &thread->name));
    TRY(java_thread_field(heap, &object, "tid", &id));
    thread->managed_id = cell_unsigned(id);
    thread->object = object.address;
    if (object_is_a(heap, &object, "jdk.internal.misc.CarrierThread"))
        thread->role = "carrier";

    // From JDK 19 on, a platform thread's status is in an object of its own.
    uint64_t status;
    if (failed(java_thread_field(heap, &object, "threadStatus", &status))) {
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
    TRY(error_keep_fatal(read_thread_object(jvm, address, thread)));
    return error_keep_fatal(carrier_describe(jvm, id, address, thread));
}

struct error *java_threads_each_id(void *instance, thread_id_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    vector_each (thread, &jvm->threads.records) {
        if (thread->id)
            TRY(visit(context, thread->id));
    }
    return NULL;
}
