// This file tells collections apart as the JVM does. Each has the number that -Xlog:gc shows as
// GC(n), which the thread that leads it holds; and it reports to a tracer, whose class gives its
// kind.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

struct tracer_state {
    uint64_t number; // Only JDK 8 has it here. It is UINT32_MAX between collections.
    uint32_t cause;
    uint64_t began; // The time is in the ticks of the counters.
};

struct error *tracer_read(struct hotspot *jvm, uint64_t tracer, struct tracer_state *state)
    MUST_CHECK;

// This names the C++ class of one of the JVM's own objects, by its table of methods.
struct error *native_class_of(struct hotspot *jvm, uint64_t object, const char **name) MUST_CHECK;

// This fills in the record's kind, generation and reason, and whether it runs in the background.
struct error *tracer_describe(struct hotspot *jvm, uint64_t tracer,
                              struct collection_record *record) MUST_CHECK;

// The result is the generation that a cycle of ZGC or Shenandoah collects, where nothing else says
// so.
struct cell cycle_generation(struct hotspot *jvm);

struct error *collections_begun(struct hotspot *jvm, uint64_t *count) MUST_CHECK;

// This is one of the JVM's own threads that is at work on a collection.
struct collecting_thread {
    uint64_t index;
    uint64_t address;
    uint64_t id;
};

typedef VECTOR(struct collecting_thread) collecting_threads;

struct error *collecting_threads_list(struct hotspot *jvm, collecting_threads *threads) MUST_CHECK;
