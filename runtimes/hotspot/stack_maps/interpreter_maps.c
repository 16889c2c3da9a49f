#include "runtimes/hotspot/stack_maps/interpreter_maps.h"

#include "runtimes/hotspot/stack_maps/instructions.h"
#include "runtimes/hotspot/stack_maps/method_tables.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

enum {
    MOST_POPS_COPIED = 4,
    MOST_STATE_BYTES = 1 << 26,
    MOST_WORK = 1 << 28,
    WORK_PER_INSTRUCTION = 64,
};

struct position {
    uint32_t operands;
    bool is_reached;
    bool is_pending;
};

struct flow {
    struct arena arena;
    struct bytecode bytecode;
    struct handler *handlers;
    uint64_t handler_count;
    uint32_t locals;
    uint32_t width; // It counts the locals and the most operands.

    struct position *positions;
    char *states; // Each position has `width` slots, as they are before its instruction.
    VECTOR(uint32_t) pending;
    uint64_t work;

    // These describe the instruction in hand.
    struct java_instruction instruction;
    char *slots;
    uint32_t operands;
};

static void flow_deinit(struct flow *flow)
{
    vector_deinit(&flow->pending);
    vector_deinit(&flow->instruction.targets);
    arena_deinit(&flow->arena);
}

static struct error *cannot_follow(void)
{
    return error_create(ERROR_CORRUPT, "a method's bytecode is too large or inconsistent");
}

static struct error *read_handlers(struct flow *flow, uint64_t constant)
{
    struct hotspot *jvm = flow->bytecode.jvm;
    uint64_t start = 0;
    TRY(method_find_table(jvm, constant, TABLE_HANDLERS, &start, &flow->handler_count));
    if (flow->handler_count == 0)
        return NULL;
    flow->handlers = ALLOCATED(arena_new(&flow->arena, struct handler, flow->handler_count));
    return target_read(jvm->target, start, flow->handler_count * sizeof(struct handler),
                       flow->handlers);
}

// This merges the slots in hand into those of a position, which is looked at again if they change.
static struct error *reach(struct flow *flow, uint32_t target)
{
    flow->work += flow->width;
    if (target >= flow->bytecode.code.size || flow->work > MOST_WORK)
        return cannot_follow();
    struct position *position = &flow->positions[target];
    char *state = flow->states + (size_t)target * flow->width;
    bool has_changed = !position->is_reached;
    if (!position->is_reached) {
        *position = (struct position){.operands = flow->operands, .is_reached = true};
        memcpy(state, flow->slots, flow->width);
    }
    if (position->operands != flow->operands)
        return cannot_follow();
    for (uint32_t i = 0; i < flow->locals + flow->operands; i++) {
        if (state[i] != SLOT_VALUE && flow->slots[i] != state[i]) {
            state[i] = SLOT_VALUE;
            has_changed = true;
        }
    }
    if (!has_changed || position->is_pending)
        return NULL;
    position->is_pending = true;
    return vector_push(&flow->pending, target);
}

static void take_state(struct flow *flow, uint32_t position)
{
    memcpy(flow->slots, flow->states + (size_t)position * flow->width, flow->width);
    flow->operands = flow->positions[position].operands;
}

static struct error *reach_handlers(struct flow *flow, uint32_t position)
{
    take_state(flow, position);
    flow->slots[flow->locals] = SLOT_REFERENCE;
    flow->operands = 1;
    flow->work += flow->handler_count;
    for (uint64_t i = 0; i < flow->handler_count; i++) {
        const struct handler *handler = &flow->handlers[i];
        if (position < handler->start || position >= handler->end)
            continue;
        TRY(reach(flow, handler->target));
        if (!handler->type)
            break;
    }
    return NULL;
}

static struct error *apply(struct flow *flow)
{
    const struct java_instruction *instruction = &flow->instruction;
    uint32_t count = (uint32_t)strlen(instruction->pushes);
    if (instruction->pops > flow->operands)
        return cannot_follow();
    flow->operands -= instruction->pops;
    uint32_t top = flow->locals + flow->operands;
    char popped[MOST_POPS_COPIED] = {0};
    memcpy(popped, flow->slots + top, min_u64(instruction->pops, sizeof(popped)));
    uint32_t first = instruction->is_store ? instruction->local : top;
    if ((uint64_t)first + count > (instruction->is_store ? flow->locals : flow->width))
        return cannot_follow();
    for (uint32_t i = 0; i < count; i++) {
        char slot = instruction->pushes[i];
        if (slot != SLOT_REFERENCE && slot != SLOT_VALUE)
            slot = popped[slot - '0'];
        flow->slots[first + i] = slot;
    }
    if (instruction->stored && count > 0)
        flow->slots[first] = instruction->stored;
    flow->operands += instruction->is_store ? 0 : count;
    return NULL;
}

static struct error *follow(struct flow *flow, uint32_t position)
{
    struct java_instruction *instruction = &flow->instruction;
    flow->positions[position].is_pending = false;
    flow->work += WORK_PER_INSTRUCTION;
    TRY(program_check_interrupt(flow->bytecode.jvm->program));
    TRY(java_instruction_decode(&flow->bytecode, position, instruction));
    if (instruction->may_throw)
        TRY(reach_handlers(flow, position));
    take_state(flow, position);
    TRY(apply(flow));
    vector_each (target, &instruction->targets)
        TRY(reach(flow, *target));
    return instruction->next ? reach(flow, instruction->next) : NULL;
}

static struct error *append_parameters(struct flow *flow, uint64_t constant, bool is_static,
                                       struct text *slots)
{
    struct hotspot *jvm = flow->bytecode.jvm;
    uint64_t index;
    AUTO_TEXT struct text text = {0};
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_DESCRIPTOR, constant, sizeof(uint16_t), &index));
    TRY(pool_append_symbol(jvm, flow->bytecode.pool, (uint32_t)index, &text));
    const char *descriptor = text_string(&text);
    if (*descriptor++ != '(')
        return cannot_follow();
    if (!is_static)
        text_append_char(slots, SLOT_REFERENCE);
    while (*descriptor && *descriptor != ')')
        text_append(slots, descriptor_take_slots(&descriptor));
    return text_check(slots);
}

static struct error *prepare(struct flow *flow, uint64_t constant, struct address_range code,
                             const struct text *parameters)
{
    struct hotspot *jvm = flow->bytecode.jvm;
    uint64_t locals;
    uint64_t operands;
    uint64_t size = code.end - code.start;
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_LOCALS, constant, sizeof(uint16_t), &locals));
    TRY(layout_read(&jvm->layout, JVM_CONSTANT_OPERANDS, constant, sizeof(uint16_t), &operands));
    flow->locals = (uint32_t)locals;
    flow->width = (uint32_t)(locals + max_u64(operands, 1));
    if (parameters->length > locals || size * flow->width > MOST_STATE_BYTES)
        return cannot_follow();
    uint8_t *bytes = ALLOCATED(arena_new(&flow->arena, uint8_t, size));
    TRY(target_read(jvm->target, code.start, size, bytes));
    flow->bytecode.code = (struct bytes){bytes, size};
    flow->positions = ALLOCATED(arena_new(&flow->arena, struct position, size));
    flow->states = ALLOCATED(arena_new(&flow->arena, char, size * flow->width));
    flow->slots = ALLOCATED(arena_new(&flow->arena, char, flow->width));
    memset(flow->slots, SLOT_VALUE, flow->width);
    memcpy(flow->slots, text_string(parameters), parameters->length);
    return read_handlers(flow, constant);
}

static struct error *solve(struct flow *flow, struct arena *arena, uint32_t position,
                           struct interpreter_map *map)
{
    TRY(reach(flow, 0));
    while (flow->pending.count)
        TRY(follow(flow, flow->pending.items[--flow->pending.count]));
    if (!flow->positions[position].is_reached)
        return cannot_follow();
    TRY(java_instruction_decode(&flow->bytecode, position, &flow->instruction));
    take_state(flow, position);
    map->locals = flow->locals;
    map->operands = flow->operands;
    map->arguments = flow->instruction.is_call ? flow->instruction.pops : 0;
    map->slots = ALLOCATED(arena_substring(arena, flow->slots, map->locals + map->operands));
    return NULL;
}

struct error *interpreter_map_compute(struct hotspot *jvm, struct arena *arena, uint64_t method,
                                      uint64_t instruction, struct interpreter_map *map)
{
    CLEANUP(flow_deinit) struct flow flow = {.bytecode.jvm = jvm};
    AUTO_TEXT struct text parameters = {0};
    const struct java_method *record;
    uint64_t constant;
    uint64_t access;
    TRY(method_find_record(jvm, method, &record));
    TRY(layout_read_word(&jvm->layout, JVM_METHOD_CONSTANT, method, &constant));
    TRY(layout_read(&jvm->layout, JVM_METHOD_ACCESS, method, sizeof(uint16_t), &access));
    TRY(layout_read_word(&jvm->layout, JVM_CONSTANT_POOL, constant, &flow.bytecode.pool));
    TRY(append_parameters(&flow, constant, access & ACCESS_STATIC, &parameters));
    *map = (struct interpreter_map){.is_native = access & ACCESS_NATIVE};
    if (map->is_native) {
        map->locals = (uint32_t)parameters.length;
        map->slots = ALLOCATED(arena_string(arena, text_string(&parameters)));
        return NULL;
    }
    if (instruction < record->bytecode.start || instruction >= record->bytecode.end)
        return cannot_follow();
    TRY(prepare(&flow, constant, record->bytecode, &parameters));
    return solve(&flow, arena, (uint32_t)(instruction - record->bytecode.start), map);
}
