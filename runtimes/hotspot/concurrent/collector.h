// ZGC and Shenandoah move objects while the program runs, and repair a reference only when it is
// next used. Their dead objects may have lost their classes, so their heaps are traced.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// Each collector's own state begins with this.
struct concurrent_collector {
    struct reference_resolver resolver;
    const struct concurrent_methods *methods;
    struct hotspot *jvm;
    uint64_t heap;         // This is the address of the CollectedHeap.
    struct error *problem; // Unless it is NULL, the collector's records cannot be read.

    // While the process is paused, the resolver may have its own copy of the records. It otherwise
    // reads them afresh for each reference, and so serves a process that runs.
    bool has_copy;
};

struct concurrent_methods {
    size_t size; // The collector's own state takes so many bytes.
    struct error *(*open)(struct concurrent_collector *collector);
    struct error *(*map)(struct concurrent_collector *collector, bool is_in_pause,
                         struct heap_map *map);
    struct error *(*copy_records)(struct concurrent_collector *collector);
    void (*forget)(struct concurrent_collector *collector);
    struct error *(*claim_memory)(struct concurrent_collector *collector, claim_visitor *visit,
                                  void *context);
};

// This installs the resolver. These functions do nothing under any other collector.
struct error *concurrent_open(struct hotspot *jvm, uint64_t heap) MUST_CHECK;
void concurrent_close(struct hotspot *jvm);

// This makes the resolver quick, until the process runs and concurrent_forget() is called.
struct error *concurrent_copy_records(struct hotspot *jvm) MUST_CHECK;
void concurrent_forget(struct hotspot *jvm);

struct error *concurrent_claim_memory(struct hotspot *jvm, claim_visitor *visit, void *context)
    MUST_CHECK;

// This adds the regions, and resolves the gaps that the map has. The JVM must have such a
// collector.
struct error *concurrent_map_heap(struct hotspot *jvm, bool is_in_pause, struct heap_map *map)
    MUST_CHECK;

struct error *concurrent_unknown_way(const struct hotspot *jvm, const char *what);
