#include "runtimes/hotspot/vm/threads.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    MOST_THREADS = 1 << 20,
    LONGEST_NAME = 1024,
};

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
    registers_set(registers, jvm->roles.sp, stack);
    registers_set(registers, jvm->roles.pc, target_plain_address(jvm->target, code));
    registers_set(registers, jvm->roles.frame_pointer, frame);
    return NULL;
}

struct error *java_thread_last_frame(struct hotspot *jvm, uint64_t address,
                                     struct registers *registers)
{
    uint64_t anchor;
    TRY(layout_get(&jvm->layout, JVM_THREAD_ANCHOR, &anchor));
    return java_anchor_read(jvm, address + anchor, registers);
}

static struct error *list_linked(struct hotspot *jvm, uint64_t first, thread_records *threads)
{
    struct list_guard guard = {.items = "threads"};
    for (struct thread_record thread = {.address = first}; thread.address;) {
        TRY(list_guard_step(&guard, thread.address));
        TRY(jvm_thread_read_id(jvm, thread.address, &thread.id));
        TRY(vector_push(threads, thread));
        TRY(layout_read_word(&jvm->layout, JVM_THREAD_NEXT, thread.address, &thread.address));
    }
    return NULL;
}

struct error *java_threads_list(void *instance, thread_records *threads)
{
    struct hotspot *jvm = instance;
    struct layout *layout = &jvm->layout;
    uint64_t list;
    uint64_t count;
    TRY(layout_read_word(layout, JVM_THREAD_LIST, 0, &list));
    if (jvm->traits.links_threads)
        return list_linked(jvm, list, threads);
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
    if (error_consume(layout_get(&jvm->layout, JVM_THREAD_MOUNTED, &own)))
        return NULL;
    TRY(jvm_read_handle(jvm, JVM_THREAD_OBJECT, record, &own));
    TRY(jvm_read_handle(jvm, JVM_THREAD_MOUNTED, record, object));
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
    // Until JDK 8 the name is an array of characters.
    struct heap_object named;
    struct array_contents array;
    TRY(heap_read_object(heap, address, &named));
    TRY(object_array(heap, &named, &array));
    struct string_contents characters = {array.address, array.length,
                                         .unit_size = sizeof(uint16_t)};
    TRY(array.element ? string_append(heap, &characters, LONGEST_NAME, 0, &text)
                      : string_append_at(heap, address, LONGEST_NAME, &text));
    if (text.length > 0)
        *name = ALLOCATED(text_keep(&text, &jvm->arena));
    return NULL;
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
