#include "runtimes/hotspot/hprof/reader.h"

#include <inttypes.h>

#include "runtimes/hotspot/hprof/threads.h"
#include "runtimes/hotspot/objects/origins.h"
#include "runtimes/hotspot/vm/fields.h"
#include "runtimes/hotspot/vm/methods.h"

struct error *dump_find_class(const struct heap_dump *dump, uint64_t address,
                              const struct hprof_class **class)
{
    *class = hprof_class_at(&dump->index, address);
    return *class ? NULL : error_create(ERROR_CORRUPT, "0x%" PRIx64 " is not a class", address);
}

const struct hprof_class *dump_class_of(const struct heap_dump *dump, uint64_t object)
{
    uint64_t word;
    if (error_consume(target_read_word(dump->jvm.target, object, &word)))
        return NULL;
    uint64_t number = zero_extend(word, IMAGE_NUMBER_BITS);
    return number < dump->index.classes.all.count ? dump->index.classes.all.items[number] : NULL;
}

uint64_t dump_class_keeper(const struct heap_dump *dump, const struct hprof_class *class)
{
    uint64_t loader = hprof_address(&dump->index, class->loader);
    const struct hprof_class *kind = loader ? dump_class_of(dump, loader) : NULL;
    return kind && !loader_class_is_built_in(kind->descriptor) ? loader : 0;
}

static void add_field(const struct heap_dump *dump, struct java_class *class,
                      const struct hprof_field *field, bool is_static)
{
    const struct type *type =
        field->code == HPROF_REFERENCE
            ? dump->reference
            : descriptor_primitive(&HPROF_PRIMITIVES[field->code - HPROF_FIRST_PRIMITIVE]);
    class->fields[class->field_count++] =
        (struct java_field){field->name, type, field->offset, is_static};
}

static struct error *read_class(struct hotspot *jvm, struct java_class *class)
{
    const struct heap_dump *dump = dump_of(jvm);
    const struct hprof_class *dumped;
    TRY(dump_find_class(dump, class->address, &dumped));
    class->descriptor = dumped->descriptor;
    class->layout = dumped->element ? -1 : (int32_t)dumped->size;
    class->has_fields = true;
    class->fields = ALLOCATED(
        arena_new(&jvm->arena, struct java_field, dumped->fields.count + dumped->statics.count));
    vector_each (field, &dumped->fields) {
        if (dumped != dump->index.classes.mirrors || field == dump->image.loader_field ||
            (dump->image.has_class_fields && field->code == HPROF_REFERENCE))
            add_field(dump, class, field, false);
    }
    vector_each (field, &dumped->statics) {
        if (!hprof_field_is_added(field))
            add_field(dump, class, field, true);
    }
    return NULL;
}

static struct error *each_class(struct hotspot *jvm, address_visitor *visit, void *context)
{
    hprof_each_class (class, &dump_of(jvm)->index.classes)
        TRY(visit(context, class->address));
    return NULL;
}

static struct error *follow_class(struct hotspot *jvm, uint64_t address, enum class_link link,
                                  uint64_t *result)
{
    const struct heap_dump *dump = dump_of(jvm);
    const struct hprof_class *class;
    TRY(dump_find_class(dump, address, &class));
    const uint64_t links[] = {
        [LINK_PARENT] = class->parent ? class->parent->address : 0,
        [LINK_ELEMENT] =
            address, // An array's class has the loader and the domain of its element's.
        [LINK_STATICS] = dump->image.classes[class->number].statics,
        [LINK_MIRROR] = class->id ? address : 0,
        [LINK_LOADER] = hprof_address(&dump->index, class->loader),
        [LINK_DOMAIN] = hprof_address(&dump->index, class->domain),
    };
    *result = links[link];
    return NULL;
}

static struct error *class_of_mirror(struct hotspot *jvm, uint64_t mirror, uint64_t *class)
{
    *class = mirror;
    return hprof_class_at(&dump_of(jvm)->index, mirror)
               ? NULL
               : error_create(ERROR_NOT_FOUND, "the heap dump does not name this class");
}

static struct error *class_of_frame(struct hotspot *jvm, const struct frame *frame, uint64_t *class)
{
    const struct java_class *found;
    TRY(class_of_function(jvm, frame->function, &found));
    *class = found ? found->address : 0;
    return NULL;
}

static struct error *each_method(struct hotspot *jvm, uint64_t class, address_visitor *visit,
                                 void *context)
{
    (void)jvm;
    (void)class;
    (void)visit;
    (void)context;
    return NULL;
}

// HotSpot writes every Symbol, with its address for an id.
static struct error *append_symbol(struct hotspot *jvm, uint64_t address, struct text *text)
{
    struct bytes name = hprof_string(&dump_of(jvm)->index.records, address);
    if (name.size == 0)
        return error_create(ERROR_NOT_FOUND, "the heap dump lacks the name of a method");
    text_append_bytes(text, name.data, name.size);
    return NULL;
}

static struct error *thread_id(struct hotspot *jvm, struct heap *heap,
                               const struct heap_object *thread, uint64_t *id)
{
    (void)heap;
    const struct heap_dump *dump = dump_of(jvm);
    const struct dumped_thread *found = dump_thread_at(dump, thread->address);
    *id = found ? found->id : 0;
    // Where threads are missing, one that is not listed need not have ended.
    return *id || !is_partial(&dump->index.omission)
               ? NULL
               : error_create(ERROR_NOT_FOUND, "the heap dump may have lost a thread");
}

const struct jvm_reader hprof_reader = {
    .read_class = read_class,
    .each_class = each_class,
    .follow_class = follow_class,
    .class_of_mirror = class_of_mirror,
    .class_of_frame = class_of_frame,
    .each_method = each_method,
    .append_symbol = append_symbol,
    .thread_id = thread_id,
};

// A file that was cut off may have lost a class's loader. The class then goes by its name alone.
struct error *dump_type_origin(void *instance, const struct heap_type *type,
                               struct type_origin *origin)
{
    struct heap_dump *dump = instance;
    struct java_class *class;
    struct error *error = java_type_origin(dump, type, origin);
    if (!error || !is_partial(&dump->index.omission))
        return error;
    TRY(error_keep_fatal(error));
    TRY(class_find(&dump->jvm, type->id, &class));
    const char *dot = strrchr(class->name, '.');
    origin->package = ALLOCATED(
        arena_substring(&dump->jvm.arena, class->name, dot ? (size_t)(dot - class->name) : 0));
    origin->loader_name = "(unknown)";
    origin->is_library = method_is_of_jdk(class->name);
    return NULL;
}

struct error *dump_list_supertypes(void *instance, const struct heap_type *type,
                                   name_visitor *visit, void *context)
{
    const struct hprof_class *class;
    TRY(dump_find_class(instance, type->id, &class));
    while ((class = class->parent)) {
        struct java_class *parent;
        TRY(class_find(instance, class->address, &parent));
        TRY(visit(context, parent->name));
    }
    return NULL;
}

struct error *dump_loaders_each(void *instance, struct heap *heap, loader_visitor *visit,
                                void *context, struct partial *partial)
{
    struct heap_dump *dump = instance;
    AUTO_ARENA struct arena arena = {0};
    AUTO_MAP struct map by_object = {0};
    AUTO_VECTOR VECTOR(struct loader *) loaders = {0};
    hprof_each_class (class, &dump->index.classes) {
        struct loader *loader = map_get(&by_object, class->loader);
        if (!loader) {
            loader = ALLOCATED(arena_new(&arena, struct loader, 1));
            *loader = (struct loader){.name = "(unknown)",
                                      .address = hprof_address(&dump->index, class->loader),
                                      .keeper = dump_class_keeper(dump, class)};
            TRY(partial_go_on_without(
                partial, "class loaders",
                java_loader_name(&dump->jvm, heap, loader->address, &loader->name)));
            TRY(map_put(&by_object, class->loader, loader));
            TRY(vector_push(&loaders, loader));
        }
        loader->types++;
    }
    vector_each (loader, &loaders)
        TRY(visit(context, *loader));
    return NULL;
}
