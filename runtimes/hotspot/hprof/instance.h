// This is the state of the plugin for one HPROF file.
#pragma once

#include "runtimes/hotspot/hprof/file/image.h"
#include "runtimes/hotspot/vm/classes.h"

#define STACK_CHUNK_CLASS "jdk.internal.vm.StackChunk"

struct dumped_thread {
    uint64_t object;
    uint64_t id; // Java's id stands for the system's, which the file lacks. A virtual one's is 0.
    uint32_t serial;
    struct bytes frames; // These are their ids, the innermost first.

    // These roots have the thread's serial, and are in the order of their frames.
    const struct hprof_root *roots;
    size_t root_count;

    uint64_t mounted; // This is the object of the virtual thread that it carries, or 0.
};

struct heap_dump {
    struct hotspot jvm; // It comes first, so that the hooks which serve a core serve this too.
    struct hprof_index index;
    struct hprof_image image;
    const struct type *reference; // The file does not say which class a field is declared with.
    const char *assumption;       // This sentence says which layout the sizes are those of.

    VECTOR(struct dumped_thread) threads; // They are in the order of their objects.
    struct map threads_by_id;
    struct map sources; // By a frame's place, it has its struct source_position.
};

static inline struct heap_dump *dump_of(struct hotspot *jvm)
{
    return (struct heap_dump *)jvm;
}

static inline struct hprof_class *dump_boot_class(const struct heap_dump *dump,
                                                  const char *descriptor)
{
    return map_get_name(&dump->index.classes.by_descriptor, descriptor);
}
