// What a class or a loader holds outside the heap is a root if that can never be unloaded, and
// otherwise depends on the object with which it would be.

#include "runtimes/hotspot/heap/roots.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/concurrent/z_stacks.h"
#include "runtimes/hotspot/heap/finalizers.h"
#include "runtimes/hotspot/heap/old_roots.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/stack_maps/handles.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/virtual/chunk_roots.h"
#include "runtimes/hotspot/vm/fields.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    MOST_BLOCKS = 1 << 24,
    LONGEST_NAME = 64,
    MOST_STORAGES = 64,
    LARGEST_LOADER = 256,
};

// This is what was read of one chunk of a loader's handles.
struct handle_chunk {
    uint64_t slots; // It is the address of the first.
    uint64_t capacity;
    uint64_t count;
    uint64_t next;
};

struct root_walk {
    struct hotspot *jvm;
    struct program *program;
    root_visitor *visit;
    void *context;
    struct map thread_slots; // These slots of the storages have been visited as their threads'.
    struct root local_root;  // It describes the handles in hand.
    uint64_t local_thread;   // This JavaThread has them.
};

static struct error *visit_slot(struct root_walk *walk, struct root root, uint64_t slot,
                                uint64_t object)
{
    root.slot = slot;
    root.object = jvm_resolve(walk->jvm, object);
    if (root.key)
        root.strength = EDGE_DEPENDENT;
    return root.object ? walk->visit(walk->context, &root) : NULL;
}

// A block has as many slots as a word has bits, and such a word says which are in use.
static struct error *visit_block(struct root_walk *walk, struct root root, uint64_t block)
{
    struct hotspot *jvm = walk->jvm;
    uint64_t first;
    uint64_t in_use;
    uint64_t objects[sizeof(in_use) * CHAR_BIT];
    TRY(layout_get(&jvm->layout, JVM_STORAGE_BLOCK_SLOTS, &first));
    TRY(target_read(jvm->target, block + first, sizeof(objects), objects));
    TRY(layout_read_word(&jvm->layout, JVM_STORAGE_BLOCK_IN_USE, block, &in_use));
    for (size_t i = 0; i < ARRAY_SIZE(objects); i++) {
        uint64_t slot = block + first + i * sizeof(*objects);
        if ((in_use >> i & 1) && !map_get(&walk->thread_slots, slot))
            TRY(visit_slot(walk, root, slot, objects[i]));
    }
    return NULL;
}

// An OopStorage has an array, whose header is followed by the addresses of its blocks.
static struct error *visit_storage(struct root_walk *walk, uint64_t storage)
{
    struct layout *layout = &walk->jvm->layout;
    uint64_t address;
    uint64_t array;
    uint64_t capacity;
    uint64_t count;
    AUTO_TEXT struct text name = {0};
    TRY(layout_read_word(layout, JVM_STORAGE_NAME, storage, &address));
    TRY(target_read_string(walk->jvm->target, address, LONGEST_NAME, &name));
    TRY(layout_read_word(layout, JVM_STORAGE_ARRAY, storage, &array));
    TRY(layout_read_word(layout, JVM_STORAGE_ARRAY_CAPACITY, array, &capacity));
    TRY(layout_read_word(layout, JVM_STORAGE_ARRAY_COUNT, array, &count));
    if (count > min_u64(capacity, MOST_BLOCKS))
        return handles_damaged(array);
    struct root root = {.kind = string_starts_with(text_string(&name), "JNI") ? ROOT_HANDLE
                                                                              : ROOT_RUNTIME,
                        .name = text_string(&name)};
    root.strength = strstr(root.name, "Weak") ? EDGE_WEAK : EDGE_STRONG;
    for (uint64_t i = 0; i < count; i++) {
        uint64_t block;
        TRY(layout_read_word(layout, JVM_STORAGE_ARRAY_SIZE, array + i * sizeof(block), &block));
        TRY(visit_block(walk, root, block));
    }
    return NULL;
}

static struct error *visit_old_root(void *context, const struct root *root)
{
    return visit_slot(context, *root, root->slot, root->object);
}

static struct error *visit_old_handles(struct root_walk *walk)
{
    static const size_t storages[] = {JVM_GLOBAL_HANDLES, JVM_WEAK_HANDLES};
    struct hotspot *jvm = walk->jvm;
    if (jvm->traits.has_handle_blocks)
        return old_roots_of_handle_blocks(jvm, visit_old_root, walk);
    array_each (row, storages) {
        uint64_t storage;
        TRY(layout_read_word(&jvm->layout, *row, 0, &storage));
        TRY(visit_storage(walk, storage));
    }
    return NULL;
}

static struct error *visit_storages(struct root_walk *walk)
{
    struct symbol all;
    if (walk->jvm->traits.has_root_variables) {
        TRY(visit_old_handles(walk));
        return old_roots_of_variables(walk->jvm, visit_old_root, walk);
    }
    TRY(module_find_symbol(walk->jvm->module, "OopStorageSet::_storages", &all));
    for (uint64_t i = 0; i < min_u64(all.size / sizeof(uint64_t), MOST_STORAGES); i++) {
        uint64_t storage;
        TRY(target_read_word(walk->jvm->target, all.address + i * sizeof(storage), &storage));
        if (storage)
            TRY(visit_storage(walk, storage));
    }
    return NULL;
}

static struct error *visit_local_handle(void *context, uint64_t object, uint64_t slot,
                                        const char *method)
{
    (void)method;
    struct root_walk *walk = context;
    return visit_slot(walk, walk->local_root, slot,
                      thread_resolve(walk->jvm, walk->local_thread, object));
}

// Through its java.lang.Thread a thread holds its ThreadLocal values. The JVM's handles to that, to
// the virtual thread that it runs and to its scoped values are no holders of their own.
static struct error *visit_thread_objects(struct root_walk *walk,
                                          const struct thread_record *thread)
{
    static const size_t rows[] = {JVM_THREAD_OBJECT, JVM_THREAD_MOUNTED, JVM_THREAD_JVMTI_MOUNTED,
                                  JVM_THREAD_SCOPED_VALUES};
    struct hotspot *jvm = walk->jvm;
    AUTO_TEXT struct text name = {0};
    TRY(thread_append_label(walk->program, target_shown_thread_id(jvm->target, thread->id), &name));
    struct root root = {
        .kind = ROOT_THREAD_STATIC, .name = text_string(&name), .thread = thread->id};
    uint64_t previous = 0;
    if (jvm->traits.has_bare_references) {
        uint64_t object;
        TRY(jvm_read_handle(jvm, JVM_THREAD_OBJECT, thread->address, &object));
        return visit_slot(walk, root, 0, object);
    }
    array_each (row, rows) {
        uint64_t slot;
        uint64_t object;
        if (*row != JVM_THREAD_OBJECT && error_consume(layout_get(&jvm->layout, *row, &slot)))
            continue;
        TRY(layout_read_word(&jvm->layout, *row, thread->address, &slot));
        if (!slot)
            continue;
        TRY(target_read_word(jvm->target, slot, &object));
        object = jvm_resolve(jvm, object);
        if (object != previous)
            TRY(visit_slot(walk, root, 0, object));
        TRY(map_put(&walk->thread_slots, slot, walk));
        previous = object;
    }
    return NULL;
}

static struct error *visit_threads(struct root_walk *walk)
{
    AUTO_VECTOR thread_records threads = {0};
    TRY(java_threads_list(walk->jvm, &threads));
    vector_each (thread, &threads) {
        uint64_t block;
        TRY(visit_thread_objects(walk, thread));
        walk->local_thread = thread->address;
        walk->local_root =
            (struct root){.kind = ROOT_HANDLE, .name = "JNI Local", .thread = thread->id};
        TRY(layout_read_word(&walk->jvm->layout, JVM_THREAD_HANDLES, thread->address, &block));
        TRY(jni_handles_each(walk->jvm, block, visit_local_handle, walk));
    }
    return NULL;
}

static struct error *read_chunk(struct hotspot *jvm, uint64_t address, struct handle_chunk *chunk)
{
    struct layout *layout = &jvm->layout;
    TRY(layout_get(layout, JVM_HANDLE_CHUNK_SLOTS, &chunk->slots));
    chunk->slots += address;
    TRY(layout_get(layout, JVM_HANDLE_CHUNK_CAPACITY, &chunk->capacity));
    TRY(layout_read(layout, JVM_HANDLE_CHUNK_COUNT, address, sizeof(uint32_t), &chunk->count));
    return layout_read_word(layout, JVM_HANDLE_CHUNK_NEXT, address, &chunk->next);
}

static bool chain_has_slot(struct hotspot *jvm, uint64_t address, uint64_t slot)
{
    struct handle_chunk chunk;
    struct list_guard guard = {.items = "handles"};
    for (; address; address = chunk.next) {
        if (error_consume(list_guard_step(&guard, address)) ||
            error_consume(read_chunk(jvm, address, &chunk)) || chunk.count > chunk.capacity)
            return false;
        if (slot - chunk.slots < chunk.count * sizeof(slot))
            return true;
    }
    return false;
}

// A loader's handles are the chain of chunks that has its classes' java.lang.Class.
static struct error *find_loader_handles(struct hotspot *jvm, uint64_t *offset)
{
    uint64_t loader;
    uint64_t mirror_slot;
    if (!error_consume(layout_get(&jvm->layout, JVM_LOADER_HANDLES, offset)))
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, jvm->object_class, &loader));
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_MIRROR, jvm->object_class, &mirror_slot));
    for (*offset = 0; *offset < LARGEST_LOADER; *offset += sizeof(loader)) {
        uint64_t chunk;
        TRY(target_read_word(jvm->target, loader + *offset, &chunk));
        if (chain_has_slot(jvm, chunk, mirror_slot)) {
            layout_set(&jvm->layout, JVM_LOADER_HANDLES, *offset, SOURCE_SEARCH);
            return NULL;
        }
    }
    return error_create(ERROR_NOT_FOUND, "this JVM keeps its loaders' handles in an unknown way");
}

static struct error *visit_loader(struct root_walk *walk, uint64_t loader, uint64_t offset)
{
    struct hotspot *jvm = walk->jvm;
    struct root root = {.kind = ROOT_RUNTIME, .name = "class loader's data"};
    struct list_guard guard = {.items = "handles"};
    uint64_t address;
    TRY(loader_keeper(jvm, loader, &root.key));
    if (jvm->traits.has_bare_class_references)
        TRY(old_roots_of_loader(jvm, loader, root, visit_old_root, walk));
    TRY(target_read_word(jvm->target, loader + offset, &address));
    while (address) {
        struct handle_chunk chunk;
        TRY(list_guard_step(&guard, address));
        TRY(read_chunk(jvm, address, &chunk));
        for (uint64_t i = 0; i < min_u64(chunk.count, chunk.capacity); i++) {
            uint64_t object;
            uint64_t slot = chunk.slots + i * sizeof(object);
            TRY(target_read_word(jvm->target, slot, &object));
            TRY(visit_slot(walk, root, slot, object));
        }
        address = chunk.next;
    }
    return NULL;
}

static struct error *visit_loaders(struct root_walk *walk)
{
    struct hotspot *jvm = walk->jvm;
    struct list_guard guard = {.items = "class loaders"};
    uint64_t offset;
    uint64_t loader;
    TRY(find_loader_handles(jvm, &offset));
    TRY(layout_read_word(&jvm->layout, JVM_LOADERS, 0, &loader));
    while (loader) {
        TRY(list_guard_step(&guard, loader));
        TRY(visit_loader(walk, loader, offset));
        TRY(layout_read_word(&jvm->layout, JVM_LOADER_NEXT, loader, &loader));
    }
    return NULL;
}

static struct error *visit_statics(void *context, uint64_t address)
{
    struct root_walk *walk = context;
    struct hotspot *jvm = walk->jvm;
    struct java_class *class;
    uint64_t mirror;
    uint64_t keeper;
    TRY(class_find_statics(jvm, address, &class, &mirror));
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_LOADER, address, &keeper));
    TRY(loader_keeper(jvm, keeper, &keeper));
    for (size_t i = 0; mirror && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        if (!field->is_static || field->type->kind != TYPE_REFERENCE)
            continue;
        uint64_t object;
        AUTO_TEXT struct text name = {0};
        text_format(&name, "%s.%s", class->name, field->name);
        struct root root = {
            .kind = ROOT_STATIC, .name = text_string(&name), .key = keeper ? mirror : 0};
        TRY(value_bits(jvm->target, value_at(field->type, mirror + field->offset), &object));
        TRY(visit_slot(walk, root, mirror + field->offset, object));
    }
    return NULL;
}

static struct error *visit_finalizable(void *context, const struct finalizable *finalizable)
{
    struct root root = {.kind = ROOT_FINALIZER, .name = "finalizer queue"};
    return finalizable->is_ready ? visit_slot(context, root, 0, finalizable->object) : NULL;
}

static void root_walk_deinit(struct root_walk *walk)
{
    map_deinit(&walk->thread_slots);
}

struct error *java_roots_each(void *instance, struct heap *heap, root_visitor *visit, void *context,
                              struct partial *partial)
{
    CLEANUP(root_walk_deinit)
    struct root_walk walk = {
        .jvm = instance, .program = heap_program(heap), .visit = visit, .context = context};
    TRY(concurrent_copy_records(instance));
    TRY(partial_go_on_without(partial, "of the virtual threads' frames",
                              chunks_each_root(instance, heap, visit, context)));
    TRY(partial_go_on_without(partial, "of the threads' handles", visit_threads(&walk)));
    TRY(partial_go_on_without(partial, "of the JVM's handles", visit_storages(&walk)));
    TRY(partial_go_on_without(partial, "of the loaders' handles", visit_loaders(&walk)));
    TRY(partial_go_on_without(partial, "of the objects that await their finalizers",
                              java_finalizable_each(instance, visit_finalizable, &walk)));
    return partial_go_on_without(partial, "statics", classes_each(instance, visit_statics, &walk));
}
