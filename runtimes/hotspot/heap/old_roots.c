#include "runtimes/hotspot/heap/old_roots.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/stack_maps/handles.h"

enum {
    BASIC_TYPES = 15 // Universe::_mirrors has so many slots.
};

// The JVM publishes the first few, and neither version has all of the rest.
static const char *const variables[] = {
    "Universe::_main_thread_group",
    "Universe::_system_thread_group",
    "Universe::_the_empty_class_klass_array",
    "Universe::_null_ptr_exception_instance",
    "Universe::_arithmetic_exception_instance",
    "SystemDictionary::_java_system_loader",
    "SystemDictionary::_system_loader_lock_obj",
    "SystemDictionary::_java_platform_loader",
    "JNIHandles::_deleted_handle",
    "Universe::_the_null_sentinel",
    "Universe::_the_null_string",
    "Universe::_the_min_jint_string",
    "Universe::_out_of_memory_error_java_heap",
    "Universe::_out_of_memory_error_metaspace",
    "Universe::_out_of_memory_error_class_metaspace",
    "Universe::_out_of_memory_error_array_size",
    "Universe::_out_of_memory_error_gc_overhead_limit",
    "Universe::_out_of_memory_error_realloc_objects",
    "Universe::_preallocated_out_of_memory_error_array",
    "Universe::_delayed_stack_overflow_error_message",
    "Universe::_virtual_machine_error_instance",
    "Universe::_vm_exception",
    "Universe::_reference_pending_list",
    "Universe::_allocation_context_notification_obj",
};

struct old_walk {
    struct hotspot *jvm;
    root_visitor *visit;
    void *context;
    struct root root;
    uint64_t deleted; // This object stands in a global handle that has been deleted.
};

static struct error *visit_slot(struct old_walk *walk, uint64_t slot)
{
    walk->root.slot = slot;
    TRY(target_read_word(walk->jvm->target, slot, &walk->root.object));
    return walk->visit(walk->context, &walk->root);
}

struct error *old_roots_of_variables(struct hotspot *jvm, root_visitor *visit, void *context)
{
    struct old_walk walk = {jvm, visit, context, {.kind = ROOT_RUNTIME, .name = "VM Global"}, 0};
    struct symbol symbol;
    array_each (name, variables) {
        if (published_find(&jvm->published, *name, &symbol.address) ||
            !error_consume(module_find_symbol(jvm->module, *name, &symbol)))
            TRY(visit_slot(&walk, symbol.address));
    }
    // This fails if there are no symbols, and so says that some variables were missed.
    TRY(module_find_symbol(jvm->module, "Universe::_mirrors", &symbol));
    for (uint64_t i = 0; i < BASIC_TYPES; i++)
        TRY(visit_slot(&walk, symbol.address + i * sizeof(uint64_t)));
    return NULL;
}

static struct error *visit_handle(void *context, uint64_t object, uint64_t slot, const char *method)
{
    (void)method;
    struct old_walk *walk = context;
    return object == walk->deleted ? NULL : visit_slot(walk, slot);
}

struct error *old_roots_of_handle_blocks(struct hotspot *jvm, root_visitor *visit, void *context)
{
    struct old_walk walk = {jvm, visit, context, {.kind = ROOT_HANDLE, .name = "JNI Global"}, 0};
    uint64_t block;
    TRY(layout_read_word(&jvm->layout, JVM_DELETED_HANDLE, 0, &walk.deleted));
    TRY(layout_read_word(&jvm->layout, JVM_GLOBAL_HANDLES, 0, &block));
    TRY(jni_handles_each(jvm, block, visit_handle, &walk));
    walk.root = (struct root){.kind = ROOT_HANDLE, .name = "JNI Weak", .strength = EDGE_WEAK};
    TRY(layout_read_word(&jvm->layout, JVM_WEAK_HANDLES, 0, &block));
    return jni_handles_each(jvm, block, visit_handle, &walk);
}

struct error *old_roots_of_loader(struct hotspot *jvm, uint64_t loader, struct root root,
                                  root_visitor *visit, void *context)
{
    static const size_t rows[] = {JVM_LOADER_OBJECT, JVM_LOADER_DEPENDENCIES};
    struct old_walk walk = {jvm, visit, context, root, 0};
    struct list_guard guard = {.items = "classes"};
    uint64_t offset;
    uint64_t class;
    array_each (row, rows) {
        TRY(layout_get(&jvm->layout, *row, &offset));
        TRY(visit_slot(&walk, loader + offset));
    }
    TRY(layout_get(&jvm->layout, JVM_CLASS_MIRROR, &offset));
    TRY(layout_read_word(&jvm->layout, JVM_LOADER_CLASSES, loader, &class));
    while (class) {
        TRY(list_guard_step(&guard, class));
        TRY(visit_slot(&walk, class + offset));
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_NEXT, class, &class));
    }
    return NULL;
}
