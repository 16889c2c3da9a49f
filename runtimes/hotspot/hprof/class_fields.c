#include "runtimes/hotspot/hprof/class_fields.h"

#include "runtimes/common/field_path.h"
#include "runtimes/hotspot/hprof/reader.h"

enum {
    MOST_SEARCHED = 1 << 10,
    FIELDS_PER_CLASS = 12, // A java.lang.Class has about so many references.
};

// A java.lang.Class refers to these. The JVM does to the threads that it hides, and to modules.
static const char *const held_classes[] = {
    "[L*",
    "java/lang/Class$*",
    "java/lang/Module",
    "java/lang/String",
    "java/lang/Thread",
    "java/lang/invoke/*",
    "java/lang/ref/SoftReference",
    "java/lang/reflect/Constructor",
    "java/security/ProtectionDomain",
    "java/util/HashMap",
    "java/util/ImmutableCollections$List*",
    "sun/reflect/annotation/AnnotationType",
    "sun/reflect/generics/repository/ClassRepository",
};

enum orphan_kind dump_judge_orphans(const struct hprof_class *class)
{
    if (string_equal(class->descriptor, "[I") ||
        string_equal(class->descriptor, "java/lang/Object"))
        return ORPHAN_FILLER;
    array_each (glob, held_classes) {
        if (glob_match(*glob, class->descriptor))
            return ORPHAN_HELD;
    }
    return ORPHAN_GARBAGE;
}

// A hidden class may be given any object as its data. The JDK gives its own only what is listed.
static bool may_hold_anything(const struct hprof_class *class)
{
    return strstr(class->descriptor, "+0x") && !strstr(class->descriptor, "$$Lambda") &&
           !string_starts_with(class->descriptor, "java/");
}

struct error *dump_describe_unlisted_roots(struct heap_dump *dump, struct unlisted_roots *unlisted)
{
    size_t count = dump->index.classes.all.count - 1;
    if (dump->image.has_class_fields)
        return NULL;
    unlisted->most = (uint32_t)count * FIELDS_PER_CLASS;
    hprof_each_class (class, &dump->index.classes)
        unlisted->most_of_any_type += may_hold_anything(class);
    unlisted->cause = ALLOCATED(arena_format(
        &dump->jvm.arena,
        "what only the %zu java.lang.Class objects hold, such as reflection's caches, counts as "
        "dead, since the heap dump lacks their fields and has garbage; take one after a "
        "collection, as jcmd does without -all",
        count));
    return NULL;
}

struct loader_search {
    struct map seen;
    VECTOR(uint64_t) queue;
};

static void loader_search_deinit(struct loader_search *search)
{
    map_deinit(&search->seen);
    vector_deinit(&search->queue);
}

static struct error *enqueue(void *context, struct reference reference)
{
    struct loader_search *search = context;
    if (reference.kind == EDGE_WEAK || search->queue.count == MOST_SEARCHED ||
        map_get(&search->seen, reference.target))
        return NULL;
    TRY(map_put(&search->seen, reference.target, search));
    return vector_push(&search->queue, reference.target);
}

// This finds the nearest loader that can be unloaded, and that the map leads to, or else gives 0.
// The map may be that of one of its classes, and as a root it would seem to keep that loader alive.
static struct error *find_loader(const struct heap_dump *dump, struct heap *heap, uint64_t map,
                                 uint64_t *loader)
{
    CLEANUP(loader_search_deinit) struct loader_search search = {0};
    *loader = 0;
    TRY(enqueue(&search, (struct reference){.target = map}));
    for (size_t i = 0; i < search.queue.count && !*loader; i++) {
        uint64_t address = search.queue.items[i];
        const struct hprof_class *mirrored = hprof_class_at(&dump->index, address);
        const struct hprof_class *class = mirrored ? mirrored : dump_class_of(dump, address);
        struct heap_object object;
        *loader = class ? dump_class_keeper(dump, class) : 0;
        if (!*loader && !mirrored && !error_consume(heap_read_object(heap, address, &object)) &&
            class && class->element <= HPROF_REFERENCE)
            TRY(error_keep_fatal(object_read_references(heap, &object, enqueue, &search)));
    }
    return NULL;
}

struct error *dump_class_value_roots(struct heap_dump *dump, struct heap *heap, root_visitor *visit,
                                     void *context)
{
    if (dump->image.has_class_fields)
        return NULL;
    vector_each (id, &dump->index.stretches.class_value_maps) {
        struct root root = {.name = "java.lang.Class.classValueMap",
                            .object = hprof_address(&dump->index, *id)};
        TRY(program_check_interrupt(dump->jvm.program));
        // In JDK 8 a map says whose it is.
        uint64_t owner = 0;
        TRY(error_keep_fatal(path_bits(heap, reference_to(root.object), "type", &owner)));
        const struct hprof_class *class = hprof_class_at(&dump->index, owner);
        if (class)
            root.key = dump_class_keeper(dump, class);
        else
            TRY(find_loader(dump, heap, root.object, &root.key));
        root.is_possible = !class && root.key;
        // As in a core, a value for a class that can be unloaded counts for what holds the loader.
        root.kind = root.key ? ROOT_RUNTIME : ROOT_STATIC;
        root.strength = root.key ? EDGE_DEPENDENT : EDGE_STRONG;
        TRY(visit(context, &root));
    }
    return NULL;
}
