#include "runtimes/hotspot/objects/memory_reader.h"

#include "runtimes/hotspot/objects/rows.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/fields.h"
#include "runtimes/hotspot/vm/methods.h"
#include "runtimes/hotspot/vm/threads.h"

// Until JDK 25 the field is one that the JVM adds for itself.
static struct error *read_domain(struct hotspot *jvm, uint64_t class, uint64_t *domain)
{
    uint64_t mirror;
    uint64_t offset;
    *domain = 0;
    TRY(class_follow(jvm, class, LINK_MIRROR, &mirror));
    if (!mirror)
        return NULL;
    if (!error_consume(
            layout_read(&jvm->layout, JVM_MIRROR_DOMAIN_OFFSET, 0, sizeof(int32_t), &offset))) {
        const struct type *reference;
        TRY(descriptor_stored_type(jvm, "Ljava/lang/Object;", &reference));
        return value_bits(jvm->target, value_at(reference, mirror + offset), domain);
    }
    struct heap *heap;
    struct heap_object object;
    TRY(program_heap(jvm->program, &heap));
    TRY(heap_read_object(heap, mirror, &object));
    return object_inherited_field(heap, &object, "java.lang.Class", "protectionDomain", domain);
}

static struct error *follow_class(struct hotspot *jvm, uint64_t class, enum class_link link,
                                  uint64_t *result)
{
    switch (link) {
    case LINK_PARENT:
        return layout_read_word(&jvm->layout, JVM_CLASS_SUPER, class, result);
    case LINK_ELEMENT:
        return layout_read_word(&jvm->layout, JVM_CLASS_INNERMOST, class, result);
    case LINK_STATICS:
    case LINK_MIRROR:
        return jvm_read_handle(jvm, JVM_CLASS_MIRROR, class, result);
    case LINK_LOADER:
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, class, result));
        return *result ? jvm_read_handle(jvm, JVM_LOADER_OBJECT, *result, result) : NULL;
    default:
        return read_domain(jvm, class, result);
    }
}

static struct error *class_of_mirror(struct hotspot *jvm, uint64_t mirror, uint64_t *class)
{
    return mirror_read_class(jvm, mirror, JVM_MIRROR_CLASS_OFFSET, class);
}

static struct error *class_of_frame(struct hotspot *jvm, const struct frame *frame, uint64_t *class)
{
    const struct java_method *method = NULL;
    if (frame->method)
        TRY(method_find_record(jvm, frame->method, &method));
    *class = method ? method->holder : 0;
    return NULL;
}

static struct error *thread_id(struct hotspot *jvm, struct heap *heap,
                               const struct heap_object *thread, uint64_t *id)
{
    uint64_t record;
    *id = 0;
    TRY(java_thread_field(heap, thread, "eetop", &record));
    return record ? jvm_thread_read_id(jvm, record, id) : NULL;
}

const struct jvm_reader jvm_memory_reader = {
    .read_class = klass_read,
    .each_class = klasses_each,
    .follow_class = follow_class,
    .class_of_mirror = class_of_mirror,
    .class_of_frame = class_of_frame,
    .each_method = class_each_method,
    .append_symbol = symbol_append,
    .thread_id = thread_id,
};
