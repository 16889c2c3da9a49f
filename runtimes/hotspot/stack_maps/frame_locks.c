#include "runtimes/hotspot/stack_maps/frame_locks.h"

#include "runtimes/hotspot/stack_maps/frame_roots.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    MOST_LOCKS = 1 << 8,
    LONGEST_LOCK = 16, // A scope's record of one takes at most so many bytes.

    // These are the codes of a scope's values, and the parts of a location.
    VALUE_LOCATION = 0,
    VALUE_CONSTANT = 2,
    VALUE_OBJECT_ID = 6,
    TYPE_BITS = 4,
    LOCATION_NARROW = 8,
    IN_REGISTER = 0x10,
    NUMBER_SHIFT = 5,
};

struct lock_walk {
    struct hotspot *jvm;
    const struct physical_frame *frame;
    address_visitor *visit;
    void *context;
};

static struct error *has_no_record(void)
{
    return error_create(ERROR_NOT_FOUND,
                        "a method was caught where it has no record of the objects that it locks");
}

static struct error *visit_interpreted(const struct lock_walk *walk)
{
    struct hotspot *jvm = walk->jvm;
    uint64_t base = walk->frame->registers.values[jvm->roles.frame_pointer];
    uint64_t end = frame_slot(jvm, base, FRAME_LAST_MONITOR);
    uint64_t start;
    uint64_t size;
    TRY(frame_read_address(&(struct frame_reader){.jvm = jvm}, base, FRAME_LAST_MONITOR, &start));
    TRY(layout_get(&jvm->layout, JVM_FRAME_MONITOR_SIZE, &size));
    if (size == 0 || (end - start) / size > MOST_LOCKS)
        return has_no_record();
    for (uint64_t lock = start; lock < end; lock += size) {
        uint64_t object;
        TRY(layout_read_word(&jvm->layout, JVM_FRAME_MONITOR_OBJECT, lock, &object));
        if (object)
            TRY(walk->visit(walk->context, object));
    }
    return NULL;
}

static struct error *read_location(const struct lock_walk *walk, uint32_t bits, uint64_t *object)
{
    const struct registers *registers = &walk->frame->registers;
    uint64_t number = bits >> NUMBER_SHIFT;
    *object = registers->values[walk->jvm->roles.frame_pointer];
    if (!(bits & IN_REGISTER))
        TRY(target_read_word(walk->jvm->target,
                             registers->values[walk->jvm->roles.sp] + number * LOCATION_SIZE,
                             object));
    else if (number != walk->jvm->processor->frame_pointer_location ||
             !registers_have(registers, walk->jvm->roles.frame_pointer))
        return has_no_record();
    if (zero_extend(bits, TYPE_BITS) == LOCATION_NARROW)
        *object = reference_decode(walk->jvm->format.references, (uint32_t)*object);
    return NULL;
}

// The index counts from 1.
static struct error *read_constant(const struct lock_walk *walk, const struct code_blob *blob,
                                   uint64_t index, uint64_t *object)
{
    uint64_t first;
    TRY(layout_read(&walk->jvm->layout, JVM_COMPILED_OBJECTS, blob->address, sizeof(int32_t),
                    &first));
    return target_read_word(walk->jvm->target,
                            blob->address + first + (index - 1) * sizeof(*object), object);
}

// Each lock has its place in the frame, its object, and whether the compiler has done away with it.
static struct error *visit_scope(const struct lock_walk *walk, const struct code_blob *blob,
                                 uint64_t list)
{
    struct hotspot *jvm = walk->jvm;
    uint8_t bytes[MOST_LOCKS * LONGEST_LOCK];
    size_t size = target_read_some(jvm->target, list, sizeof(bytes), bytes);
    struct cursor stream = cursor_at((struct bytes){bytes, size}, 0);
    for (uint32_t left = unsigned5_take(jvm, &stream); left > 0; left--) {
        uint64_t object;
        unsigned5_take(jvm, &stream);
        uint32_t code = unsigned5_take(jvm, &stream);
        uint32_t bits = unsigned5_take(jvm, &stream);
        bool is_eliminated = cursor_unsigned(&stream, 1) != 0;
        if (stream.overrun ||
            (code != VALUE_LOCATION && code != VALUE_CONSTANT && code != VALUE_OBJECT_ID))
            return has_no_record();
        if (is_eliminated)
            continue;
        TRY(code == VALUE_LOCATION ? read_location(walk, bits, &object)
                                   : read_constant(walk, blob, bits, &object));
        TRY(walk->visit(walk->context, object));
    }
    return NULL;
}

struct error *frame_each_lock(struct hotspot *jvm, const struct physical_frame *frame,
                              address_visitor *visit, void *context)
{
    struct lock_walk walk = {jvm, frame, visit, context};
    struct code_blob blob;
    struct code_scopes scopes;
    TRY(code_blob_at(jvm, frame->address, &blob));
    if (blob.kind == CODE_INTERPRETER)
        return visit_interpreted(&walk);
    if (blob.kind != CODE_COMPILED)
        return NULL;
    TRY(code_scopes_near(jvm, &blob, frame->address, &scopes));
    for (size_t i = 0; i < scopes.count; i++) {
        if (scopes.items[i].locks)
            TRY(scopes.is_exact ? visit_scope(&walk, &blob, scopes.items[i].locks)
                                : has_no_record());
    }
    return NULL;
}
