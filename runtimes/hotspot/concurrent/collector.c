#include "runtimes/hotspot/concurrent/collector.h"

#include "runtimes/hotspot/concurrent/shenandoah.h"
#include "runtimes/hotspot/concurrent/zgc.h"
#include "runtimes/hotspot/vm/configuration.h"

struct error *concurrent_unknown_way(const struct hotspot *jvm, const char *what)
{
    return error_create(ERROR_CORRUPT,
                        "%s's %s cannot be read; the dump is damaged, or of a JVM that coredig "
                        "does not know",
                        collector_name(jvm->collector), what);
}

struct error *concurrent_open(struct hotspot *jvm, uint64_t heap)
{
    concurrent_close(jvm);
    if (jvm->collector != COLLECTOR_Z && jvm->collector != COLLECTOR_SHENANDOAH)
        return NULL;
    const struct concurrent_methods *methods =
        jvm->collector == COLLECTOR_Z ? &zgc_methods : &shenandoah_methods;
    struct concurrent_collector *collector = ALLOCATED(calloc(1, methods->size));
    *collector = (struct concurrent_collector){.methods = methods, .jvm = jvm, .heap = heap};
    jvm->concurrent = collector;
    collector->problem =
        jvm->version < FIRST_MODERN_JDK
            ? error_create(ERROR_UNSUPPORTED,
                           "the heap of %s can be read from JDK 17 on, and this is JDK %u; a heap "
                           "dump from jcmd can be read",
                           collector_name(jvm->collector), jvm->version)
            : methods->open(collector);
    if (!collector->problem)
        jvm->format.references.resolver = &collector->resolver;
    return error_is_fatal(collector->problem) ? TAKE(collector->problem) : NULL;
}

void concurrent_close(struct hotspot *jvm)
{
    concurrent_forget(jvm);
    if (jvm->concurrent)
        error_destroy(jvm->concurrent->problem);
    free(TAKE(jvm->concurrent));
}

static struct error *check_open(const struct concurrent_collector *collector)
{
    return collector->problem ? error_create(ERROR_UNSUPPORTED, "%s", collector->problem->message)
                              : NULL;
}

struct error *concurrent_copy_records(struct hotspot *jvm)
{
    struct concurrent_collector *collector = jvm->concurrent;
    if (!collector || collector->has_copy)
        return NULL;
    TRY(check_open(collector));
    struct error *error = collector->methods->copy_records(collector);
    if (error)
        concurrent_forget(jvm);
    collector->has_copy = !error;
    return error;
}

void concurrent_forget(struct hotspot *jvm)
{
    if (!jvm->concurrent)
        return;
    jvm->concurrent->has_copy = false;
    jvm->concurrent->methods->forget(jvm->concurrent);
}

struct error *concurrent_claim_memory(struct hotspot *jvm, claim_visitor *visit, void *context)
{
    if (!jvm->concurrent)
        return NULL;
    TRY(check_open(jvm->concurrent));
    return jvm->concurrent->methods->claim_memory(jvm->concurrent, visit, context);
}

struct error *concurrent_map_heap(struct hotspot *jvm, bool is_in_pause, struct heap_map *map)
{
    TRY(check_open(jvm->concurrent));
    map->source = OBJECTS_TRACED;
    return jvm->concurrent->methods->map(jvm->concurrent, is_in_pause, map);
}
