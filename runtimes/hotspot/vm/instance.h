// This is the state of the HotSpot plugin for one target.
#pragma once

#include "runtimes/common/published.h"
#include "runtimes/common/thread_table.h"
#include "runtimes/hotspot/vm/processor.h"
#include "runtimes/hotspot/vm/reader.h"
#include "runtimes/hotspot/vm/rows.h"
#include "runtimes/hotspot/vm/traits.h"

#define YOUNG "young"
#define OLD "old"

enum jvm_collector {
    COLLECTOR_UNKNOWN,
    COLLECTOR_G1,
    COLLECTOR_PARALLEL,
    COLLECTOR_SERIAL,
    COLLECTOR_Z,
    COLLECTOR_SHENANDOAH,
    COLLECTOR_EPSILON,
    COLLECTOR_PARNEW,
    COLLECTOR_CMS,
    COLLECTOR_COUNT,
};

// This says how objects are laid out, which the JVM settles when it starts. Heap workers read it.
struct object_format {
    struct reference_encoding references;
    unsigned alignment;

    // An object's class is base + ((the word at offset >> drop & mask) << shift).
    unsigned class_offset;
    unsigned class_drop;
    uint64_t class_mask;
    unsigned class_shift;
    uint64_t class_base;

    unsigned header_size; // Every object has at least so many bytes.
    unsigned length_offset;
    unsigned mirror_size_offset; // A java.lang.Class has its size here, in words.
};

static inline uint64_t decode_class(const struct object_format *format, uint64_t word)
{
    return format->class_base +
           ((word >> format->class_drop & format->class_mask) << format->class_shift);
}

// This is the Java frame that was last stepped out of.
struct left_frame {
    uint64_t method;
    struct address_range code; // It is empty if the frame is interpreted.
    uint64_t size;             // It is 0 if the frame is interpreted.
};

struct hotspot {
    struct program *program;
    struct target *target;
    struct module *module;
    struct arena arena;
    const struct jvm_reader *reader;
    const struct jvm_processor *processor; // It is NULL for a heap dump.
    struct register_roles roles;

    struct published published; // A key is "Type::member", "sizeof Type" or a constant's name.
    struct layout layout;
    unsigned version;
    unsigned update;
    const char *full_version;
    struct jvm_traits traits;
    enum jvm_collector collector;
    bool has_young_cycles; // ZGC or Shenandoah is in its generational mode.
    bool shares_eden;      // Java code allocates straight from eden, without buffers.
    bool biases_locks;
    struct address_range reserved; // It is the whole heap, if handles are untagged.
    struct object_format format;
    struct concurrent_collector *concurrent; // It is NULL but under ZGC and Shenandoah.
    uint64_t object_class;
    uint64_t string_class;
    uint64_t mirror_class;

    // This class's objects hold the frames of virtual threads that are not running. It is 0 until
    // one has been met.
    uint64_t chunk_class;
    unsigned chunk_size_offset;                  // A chunk has its stack's size here, in words.
    const struct chunk_fields *chunk_fields;     // It is NULL until a chunk has been read.
    const struct virtual_states *virtual_states; // So is this, until a virtual thread has.

    // What these have is checked again before it is used; see jvm_is_fresh(). The pointers are NULL
    // until they are needed.
    uint64_t resumed_ns; // The process may have run at this time.
    struct map methods;
    struct code_points *code_points;
    struct emulator *emulator;
    struct resumptions *resumptions;
    struct container_classes *container_classes;
    struct map running_fields; // See virtual/running.c.

    struct left_frame left;

    // These caches are forgotten when the process runs, since classes may be unloaded. The keys of
    // the first are addresses.
    struct map classes;
    struct map classes_by_name;
    struct stack_maps *stack_maps; // It is NULL until a frame has been read.
    struct map origin_texts;
    struct map recorded_frames; // See exceptions/backtrace.c.
    struct map frame_names;
    struct map slot_types;

    const struct class_source *main_source; // It is NULL until origins.c has looked for it.

    struct thread_table threads;
    struct forwardings *forwardings; // It is NULL unless objects were being evacuated.

    struct published counters; // It has the addresses of their values; see counters.h.
    struct watching *watching; // It is NULL until a probe has been asked for.
    struct map causes;         // It maps the number of a collection's cause to its name.
};

static inline bool jvm_is_known_version(const struct hotspot *jvm)
{
    unsigned version = jvm->version;
    return version <= jvm->processor->newest_version &&
           (version == 8 || version == 11 || version == 17 || version == 21 || version >= 25);
}

// This gives the address of a word of an interpreted frame.
static inline uint64_t frame_slot(const struct hotspot *jvm, uint64_t frame_pointer,
                                  enum frame_part part)
{
    int64_t words = (int64_t)jvm->processor->frame_words[part] +
                    (part > FRAME_MIRROR && jvm->traits.frames_lack_mirror);
    return frame_pointer + (uint64_t)words * sizeof(uint64_t);
}

// This says whether what was read at that time can still be used. A profile reads a process that
// never stops, where freed code and classes take a collection and more to be replaced.
static inline bool jvm_is_fresh(const struct hotspot *jvm, uint64_t read_ns, uint64_t lifetime_ns)
{
    return read_ns > jvm->resumed_ns &&
           (!target_is_live(jvm->target) || monotonic_ns() - read_ns < lifetime_ns);
}

// This gives the object of a reference that is stored as a whole word, as in a handle.
static inline uint64_t jvm_resolve(const struct hotspot *jvm, uint64_t word)
{
    return reference_resolve(jvm->format.references, word);
}

// Generational ZGC has colours on the references in objects and handles, but none in frames.
static inline bool jvm_has_plain_frames(const struct hotspot *jvm)
{
    return jvm->collector == COLLECTOR_Z && jvm->has_young_cycles &&
           jvm->format.references.resolver;
}

static inline bool jvm_has_row(struct hotspot *jvm, size_t row)
{
    uint64_t value;
    return !error_consume(layout_get(&jvm->layout, row, &value));
}

// This finds a member that the JVM does not publish, by its distance from one that it does.
struct error *jvm_find_member(struct hotspot *jvm, uint64_t base, size_t published, size_t distance,
                              uint64_t *address) MUST_CHECK;
