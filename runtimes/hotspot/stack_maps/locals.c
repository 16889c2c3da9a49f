#include "runtimes/hotspot/stack_maps/locals.h"

#include "runtimes/hotspot/stack_maps/frame_roots.h"
#include "runtimes/hotspot/stack_maps/instructions.h"
#include "runtimes/hotspot/stack_maps/interpreter_maps.h"
#include "runtimes/hotspot/stack_maps/method_tables.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

#define REMEDY "`stackobjects` lists what it refers to"

// The texts are in the frame's arena.
struct slot {
    const char *name;
    const char *descriptor; // It is NULL unless a variable begins in this slot.
};

struct interpreted {
    struct hotspot *jvm;
    struct arena arena;
    uint64_t method;
    uint64_t constant;
    uint64_t pool;
    uint64_t position;
    uint64_t first_local;
    uint64_t callee; // This is as reference_resolve_local() takes it.
    struct interpreter_map map;
    struct slot *slots;
    uint32_t argument_slots;
};

static void interpreted_deinit(struct interpreted *frame)
{
    arena_deinit(&frame->arena);
}

// A callee may keep its locals above the place where it has saved this frame's frame pointer, and
// only that place is certainly inside it.
static uint64_t find_callee(struct hotspot *jvm, const struct physical_frame *physical)
{
    uint64_t slot = physical->registers.values[jvm->roles.sp];
    uint64_t word = 0;
    for (unsigned i = 0; physical->is_return_address && i < UINT16_MAX; i++) {
        slot -= sizeof(slot);
        if (error_consume(target_read_word(jvm->target, slot, &word)))
            break;
        if (word == physical->registers.values[jvm->roles.frame_pointer])
            return slot;
    }
    return physical->registers.values[jvm->roles.sp] - physical->is_return_address;
}

static struct error *read_frame(const struct physical_frame *physical, struct interpreted *frame)
{
    struct hotspot *jvm = frame->jvm;
    const struct registers *registers = &physical->registers;
    const struct java_method *method;
    uint64_t base = registers->values[jvm->roles.frame_pointer];
    uint64_t instruction = registers->values[jvm->processor->instruction_register];
    // The frame pointer is still the caller's, or is that again.
    if (physical->frame_address && physical->frame_address != base + 2 * sizeof(base))
        return error_create(ERROR_NOT_FOUND, "the method was being entered or left");
    TRY(target_read_word(jvm->target, frame_slot(jvm, base, FRAME_METHOD), &frame->method));
    // A running frame has its place in a register.
    if (physical->is_return_address ||
        !registers_have(registers, jvm->processor->instruction_register))
        TRY(target_read_word(jvm->target, frame_slot(jvm, base, FRAME_INSTRUCTION), &instruction));
    TRY(frame_read_address(&(struct frame_reader){.jvm = jvm}, base, FRAME_FIRST_LOCAL,
                           &frame->first_local));
    TRY(method_find_record(jvm, frame->method, &method));
    frame->callee = jvm_has_plain_frames(jvm) ? find_callee(jvm, physical) : 0;
    frame->position = instruction - method->bytecode.start;
    TRY(layout_read_word(&jvm->layout, JVM_METHOD_CONSTANT, frame->method, &frame->constant));
    TRY(layout_read_word(&jvm->layout, JVM_CONSTANT_POOL, frame->constant, &frame->pool));
    TRY(interpreter_map_compute(jvm, &frame->arena, frame->method, instruction, &frame->map));
    frame->slots = ALLOCATED(arena_new(&frame->arena, struct slot, frame->map.locals + 1));
    return NULL;
}

static struct error *read_symbol(struct interpreted *frame, uint32_t index, const char **result)
{
    AUTO_TEXT struct text text = {0};
    TRY(pool_append_symbol(frame->jvm, frame->pool, index, &text));
    *result = ALLOCATED(text_keep(&text, &frame->arena));
    return NULL;
}

static struct error *describe_arguments(struct interpreted *frame)
{
    struct hotspot *jvm = frame->jvm;
    const struct java_method *method;
    struct java_class *holder;
    const char *descriptor;
    uint64_t word;
    TRY(layout_read(&jvm->layout, JVM_METHOD_ACCESS, frame->method, sizeof(uint16_t), &word));
    if (!(word & ACCESS_STATIC)) {
        TRY(method_find_record(jvm, frame->method, &method));
        TRY(class_find(jvm, method->holder, &holder));
        frame->slots[frame->argument_slots++] = (struct slot){
            "this", ALLOCATED(arena_format(&frame->arena, "L%s;", holder->descriptor))};
    }
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_DESCRIPTOR, frame->constant, sizeof(uint16_t),
                    &word));
    TRY(read_symbol(frame, (uint32_t)word, &descriptor));
    descriptor += *descriptor == '(';
    while (*descriptor && *descriptor != ')' && frame->argument_slots < frame->map.locals) {
        frame->slots[frame->argument_slots].descriptor = descriptor;
        frame->argument_slots += (uint32_t)strlen(descriptor_take_slots(&descriptor));
    }
    return NULL;
}

// Without a table, a slot is a variable if every path to this place has stored one kind in it.
static struct error *describe_locals(struct interpreted *frame)
{
    uint64_t table = 0;
    uint64_t count;
    TRY(method_find_table(frame->jvm, frame->constant, TABLE_VARIABLES, &table, &count));
    for (uint32_t i = frame->argument_slots; count == 0 && i < frame->map.locals; i++) {
        const char *kind = &frame->map.slots[i];
        if (*kind != SLOT_VALUE)
            frame->slots[i].descriptor = *kind == SLOT_REFERENCE ? "Ljava/lang/Object;" : kind;
    }
    for (uint64_t i = 0; i < count; i++) {
        struct declared_variable declared;
        TRY(target_read(frame->jvm->target, table + i * sizeof(declared), sizeof(declared),
                        &declared));
        if (frame->position - declared.start >= declared.length ||
            declared.slot >= frame->map.locals)
            continue;
        TRY(read_symbol(frame, declared.name, &frame->slots[declared.slot].name));
        TRY(read_symbol(frame, declared.descriptor, &frame->slots[declared.slot].descriptor));
    }
    return NULL;
}

// A frame never compresses its references. Their types are kept, since values outlive the call.
static struct error *find_type(struct hotspot *jvm, const char *descriptor,
                               const struct type **result)
{
    AUTO_TEXT struct text name = {0};
    *result = descriptor_primitive(descriptor);
    if (*result)
        return NULL;
    descriptor_append_name(descriptor, &name);
    *result = map_get_name(&jvm->slot_types, text_string(&name));
    if (*result)
        return NULL;
    const char *kept = ALLOCATED(text_keep(&name, &jvm->arena));
    struct type *type = ALLOCATED(type_renamed(&jvm->arena, &type_object, kept));
    type->is_managed = true;
    type->encoding.resolver = jvm->format.references.resolver;
    *result = type;
    return map_put_name(&jvm->slot_types, kept, type);
}

// Slots go downward, and a long or a double lies in the second of its two.
static struct error *visit_slot(struct interpreted *frame, uint32_t number, local_visitor *visit,
                                void *context)
{
    const struct slot *slot = &frame->slots[number];
    const struct type *type;
    if (!slot->descriptor)
        return NULL;
    TRY(find_type(frame->jvm, slot->descriptor, &type));
    bool is_reference = type->kind == TYPE_REFERENCE;
    uint64_t depth = number + (!is_reference && type->size == sizeof(uint64_t) ? 1U : 0U);
    struct local local = {
        .name = slot->name ? slot->name : ALLOCATED(arena_format(&frame->arena, "slot%u", number)),
        .is_argument = number < frame->argument_slots,
        .value = is_reference == (frame->map.slots[number] == SLOT_REFERENCE)
                     ? value_at(type, frame->first_local - depth * sizeof(uint64_t))
                     : value_unknown(type),
    };
    if (is_reference && local.value.storage == VALUE_IN_MEMORY &&
        jvm_has_plain_frames(frame->jvm)) {
        uint64_t word;
        TRY(target_read_word(frame->jvm->target, local.value.address, &word));
        local.value =
            value_of_bits(type, reference_resolve_local(type->encoding, word, frame->callee));
    }
    return visit(context, &local);
}

struct error *java_frame_locals(void *instance, const struct physical_frame *physical,
                                size_t inlined, local_visitor *visit, void *context)
{
    (void)inlined;
    CLEANUP(interpreted_deinit) struct interpreted frame = {.jvm = instance};
    struct code_blob blob;
    if (physical->is_parked)
        return error_create(
            ERROR_NOT_FOUND,
            "the variables of a frame that a virtual thread has left in the heap cannot be read");
    TRY(code_blob_at(frame.jvm, physical->address, &blob));
    if (blob.kind != CODE_INTERPRETER)
        return error_create(ERROR_NOT_FOUND, "this frame's code is compiled, and only an "
                                             "interpreted one's variables can be read; " REMEDY);
    AUTO_ERROR struct error *error = read_frame(physical, &frame);
    if (error)
        return error_is_fatal(error)
                   ? TAKE(error)
                   : error_create(ERROR_NOT_FOUND,
                                  "this frame's variables are unknown: %s; " REMEDY,
                                  error->message);
    TRY(describe_arguments(&frame));
    TRY(describe_locals(&frame));
    for (uint32_t i = 0; i < min_u64(frame.argument_slots, frame.map.locals); i++)
        TRY(visit_slot(&frame, i, visit, context));
    // The compiler gives the variables of inner blocks the later slots.
    for (uint32_t i = frame.map.locals; i-- > frame.argument_slots;)
        TRY(visit_slot(&frame, i, visit, context));
    return NULL;
}
