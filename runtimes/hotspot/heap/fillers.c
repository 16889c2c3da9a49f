#include "runtimes/hotspot/heap/fillers.h"

#include "runtimes/hotspot/heap/objects.h"

enum {
    FIRST_WITH_FILLER_CLASSES = 19
};

bool is_filler_class(const struct java_class *class)
{
    return string_starts_with(class->name, "jdk.internal.vm.Filler");
}

// A large object has its regions to itself.
struct error *fillers_add_after_large_object(struct hotspot *jvm, const struct heap_region *region,
                                             struct heap_map *map)
{
    uint64_t size;
    if (jvm->version >= FIRST_WITH_FILLER_CLASSES ||
        error_consume(array_size(jvm, region->start, &size)) || size >= region->end - region->start)
        return NULL;
    return vector_push(&map->gaps, (struct address_range){region->start + size, region->end});
}

const char *fillers_note(const struct hotspot *jvm)
{
    return jvm->version >= FIRST_WITH_FILLER_CLASSES
               ? NULL
               : "This JVM fills unused space with int[] and java.lang.Object, which cannot be "
                 "told from garbage; --live leaves both out.";
}
