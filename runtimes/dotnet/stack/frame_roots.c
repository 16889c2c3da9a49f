#include "runtimes/dotnet/stack/frame_roots.h"

enum {
    MOST_ADJACENT_SLOTS = 1 << 16
};

// This is what is known of one place in the code, which the frames of a recursion share.
struct code_point {
    struct frame_code code;
    struct live_slots live;
};

struct frame_state {
    const struct code_point *point;
    bool is_superseded; // An exception has unwound the frame, or a funclet speaks for it.
    bool is_doubtful;   // The frame may hold more than its map says.
};

struct analysis {
    struct frame_walk *walk;
    struct map points;
    struct frame_state *states;
    size_t thrown_funclets; // This counts the funclets that an exception has called.
    size_t first_provable;  // A register that a map needs was lost in the frames before this one.
};

static void analysis_deinit(struct analysis *analysis)
{
    struct code_point *point;
    for (size_t place = 0; (point = map_next(&analysis->points, &place));) {
        vector_deinit(&point->live.slots);
        free(point);
    }
    map_deinit(&analysis->points);
    free(analysis->states);
}

static uint64_t register_of(const struct frame_walk *walk, size_t index, unsigned number)
{
    return walk->frames[index].frame.registers.values[number];
}

static uint64_t stack_pointer_of(const struct frame_walk *walk, size_t index)
{
    return register_of(walk, index, target_register_roles(program_target(walk->program))->sp);
}

static uint64_t frame_pointer_of(const struct frame_walk *walk, size_t index)
{
    return register_of(walk, index,
                       target_register_roles(program_target(walk->program))->frame_pointer);
}

struct address_range frame_walk_extent(const struct frame_walk *walk, size_t index)
{
    if (index >= walk->count)
        return (struct address_range){0};
    return (struct address_range){stack_pointer_of(walk, index),
                                  index + 1 < walk->count
                                      ? stack_pointer_of(walk, index + 1)
                                      : walk->frames[index].frame.frame_address};
}

static struct error *visit_slot(struct frame_walk *walk, size_t index, uint64_t slot,
                                bool is_pinning)
{
    struct frame_root root = {.slot = slot, .frame = index, .is_pinning = is_pinning};
    TRY(target_read_word(program_target(walk->program), slot, &root.address));
    return root.address ? walk->visit(walk->context, &root) : NULL;
}

struct error *frame_walk_visit_slots(struct frame_walk *walk, uint64_t first, uint64_t count)
{
    size_t index = 0;
    while (index + 1 < walk->count && frame_walk_extent(walk, index).end <= first)
        index++;
    if (count > MOST_ADJACENT_SLOTS)
        return error_create(ERROR_CORRUPT, "a frame protects too many references");
    TRY(program_check_interrupt(walk->program));
    for (uint64_t i = 0; i < count; i++)
        TRY(visit_slot(walk, index, first + i * sizeof(uint64_t), false));
    return NULL;
}

void frame_walk_correct(struct frame_walk *walk, size_t index, unsigned number, uint64_t value)
{
    uint64_t stale = index < walk->count ? register_of(walk, index, number) : value;
    for (; stale != value && index < walk->count && register_of(walk, index, number) == stale;
         index++)
        walk->frames[index].frame.registers.values[number] = value;
}

static bool is_managed(const struct frame_state *state)
{
    return state->point->code.kind >= CODE_BODY;
}

static bool is_funclet(const struct frame_state *state)
{
    return state->point->code.kind > CODE_BODY;
}

static struct error *read_point(struct frame_walk *walk, const struct physical_frame *frame,
                                struct code_point *point)
{
    struct error *error = walk->source->find_code(
        walk->instance, frame->address - frame->is_return_address, &point->code);
    if (error)
        point->code.kind = CODE_UNKNOWN;
    if (point->code.kind < CODE_BODY)
        return error_keep_fatal(error);
    struct bit_stream stream = {.read = walk->source->read_gc_info,
                                .context = walk->instance,
                                .address = point->code.gc_info};
    error = gc_info_find_live(walk->format, &stream, frame->address - point->code.method_start,
                              frame->is_return_address, &point->live);
    if (error)
        point->live.point = POINT_UNSAFE;
    return error_keep_fatal(error);
}

static struct error *find_point(struct analysis *analysis, size_t index)
{
    const struct physical_frame *frame = &analysis->walk->frames[index].frame;
    uint64_t key = frame->address << 1 | frame->is_return_address;
    analysis->states[index].point = map_get(&analysis->points, key);
    if (analysis->states[index].point)
        return NULL;
    AUTO_FREE struct code_point *made = ALLOCATED(calloc(1, sizeof(*made)));
    TRY(map_put(&analysis->points, key, made));
    analysis->states[index].point = made;
    return read_point(analysis->walk, frame, TAKE(made));
}

static struct error *read_register(struct analysis *analysis, size_t index, uint64_t own_number,
                                   uint64_t *value)
{
    const struct registers *registers = &analysis->walk->frames[index].frame.registers;
    unsigned number = processor_register(analysis->walk->format->encoding, own_number);
    if (!registers_have(registers, number)) {
        analysis->first_provable = index + 1;
        return error_create(ERROR_NOT_FOUND, "a register has been lost");
    }
    *value = registers->values[number];
    return NULL;
}

static struct error *visit_live_slot(struct analysis *analysis, size_t index,
                                     const struct gc_slot *slot)
{
    struct frame_walk *walk = analysis->walk;
    if (slot->base == SLOT_IS_REGISTER) {
        struct frame_root root = {.frame = index, .is_pinning = slot->is_pinning};
        unsigned number = processor_register(walk->format->encoding, (uint64_t)slot->place);
        // What a call does not preserve belongs to the callee.
        if (walk->frames[index].frame.is_return_address && number < MOST_REGISTERS &&
            !(target_callee_saved(program_target(walk->program)) >> number & 1))
            return NULL;
        TRY(read_register(analysis, index, (uint64_t)slot->place, &root.address));
        return walk->visit(walk->context, &root);
    }
    struct address_range extent = frame_walk_extent(walk, index);
    uint64_t base = slot->base == SLOT_FROM_CALLER ? extent.end : extent.start;
    if (slot->base == SLOT_FROM_FRAME_POINTER)
        TRY(read_register(analysis, index, analysis->states[index].point->live.frame_register,
                          &base));
    return visit_slot(walk, index, base + (uint64_t)slot->place, slot->is_pinning);
}

static struct error *visit_live_slots(struct analysis *analysis, size_t index)
{
    vector_each (slot, &analysis->states[index].point->live.slots)
        TRY(visit_live_slot(analysis, index, slot));
    return NULL;
}

static bool runs_same_method(const struct analysis *analysis, size_t one, size_t other)
{
    return is_managed(&analysis->states[other]) &&
           analysis->states[one].point->code.method_start ==
               analysis->states[other].point->code.method_start;
}

// A funclet has its parent's frame pointer. This returns the count of frames if none has it.
static size_t find_parent(const struct analysis *analysis, size_t funclet)
{
    const struct frame_walk *walk = analysis->walk;
    size_t parent = funclet + 1;
    while (parent < walk->count &&
           !(runs_same_method(analysis, funclet, parent) &&
             frame_pointer_of(walk, parent) == frame_pointer_of(walk, funclet)))
        parent++;
    return parent;
}

// While a handler runs, the frames from the throw to its parent are still on the stack, but dead.
// The code that dispatches the exception lives on, below the exception's record.
static void supersede_unwound(struct analysis *analysis, size_t handler, size_t parent)
{
    struct frame_walk *walk = analysis->walk;
    uint64_t lowest = stack_pointer_of(walk, handler);
    uint64_t thrown = UINT64_MAX;
    vector_each (record, &walk->dispatches) {
        if (*record > lowest && *record < stack_pointer_of(walk, parent))
            thrown = min_u64(thrown, *record);
    }
    for (size_t i = handler + 1; i <= parent; i++) {
        if (thrown == UINT64_MAX || stack_pointer_of(walk, i) > thrown)
            analysis->states[i].is_superseded = true;
    }
    if (walk->source->inherit_registers)
        walk->source->inherit_registers(walk, handler + 1, parent);
}

// A funclet's locals lie in its parent's frame, and its map has all of those that are still live.
static void follow_funclet(struct analysis *analysis, size_t funclet, bool is_mapped)
{
    size_t count = analysis->walk->count;
    size_t parent = is_mapped ? find_parent(analysis, funclet) : count;
    analysis->thrown_funclets += funclet + 1 < count && !is_managed(&analysis->states[funclet + 1]);
    if (parent == count) {
        for (size_t i = funclet + 1; i < count; i++)
            analysis->states[i].is_doubtful |= runs_same_method(analysis, funclet, i);
    } else if (analysis->states[funclet].point->code.kind == CODE_HANDLER) {
        supersede_unwound(analysis, funclet, parent);
    }
}

// A callee answers for the arguments that it was passed on the stack, in its caller's frame. So
// the caller of a frame that is not understood is doubtful too.
static struct error *follow_managed(struct analysis *analysis, size_t index, bool *is_understood)
{
    struct frame_state *state = &analysis->states[index];
    enum point_kind point = state->point->live.point;
    bool is_mapped = point == POINT_SAFE || (point == POINT_UNLISTED && *is_understood);
    struct frame_root keeper = {.address = state->point->code.keeper, .frame = index};
    if (keeper.address)
        TRY(analysis->walk->visit(analysis->walk->context, &keeper));
    if (is_mapped && !state->is_superseded) {
        struct error *error = visit_live_slots(analysis, index);
        is_mapped = !error;
        TRY(error_keep_fatal(error));
    }
    is_mapped |= state->is_superseded;
    if (is_funclet(state))
        follow_funclet(analysis, index, is_mapped && !state->is_doubtful);
    analysis->walk->frames[index].is_covered =
        is_mapped && !state->is_doubtful && (*is_understood || state->is_superseded);
    *is_understood = is_mapped;
    return NULL;
}

// This moves `index` to the run's last frame.
static struct error *follow_native(struct analysis *analysis, size_t *index, bool *is_understood)
{
    struct frame_walk *walk = analysis->walk;
    struct native_run run = {.first = *index, .end = *index};
    bool is_plain = true;
    for (; run.end < walk->count && !is_managed(&analysis->states[run.end]); run.end++)
        is_plain &= analysis->states[run.end].point->code.kind == CODE_NATIVE &&
                    !walk->frames[run.end].frame.is_signal_trampoline;
    run.stack = (struct address_range){frame_walk_extent(walk, run.first).start,
                                       frame_walk_extent(walk, run.end - 1).end};
    if (run.first > 0) {
        const struct frame_state *callee = &analysis->states[run.first - 1];
        run.calls_funclet = is_funclet(callee);
        run.calls_entry_point = !run.calls_funclet && callee->point->live.is_called_by_native_code;
    }
    bool is_explained = false;
    TRY(walk->source->explain_run(walk, &run, &is_explained));
    for (size_t i = run.first; i < run.end; i++)
        walk->frames[i].is_covered = is_plain && is_explained;
    walk->frames[run.first].is_covered &= *is_understood;
    *is_understood = is_plain && is_explained;
    *index = run.end - 1;
    return NULL;
}

// Frames that cannot be followed may have registers saved in any of the others. And between the
// handlers of an exception, a method may have locals that its call's map does not know of.
static void withdraw_unproven(struct analysis *analysis)
{
    struct frame_walk *walk = analysis->walk;
    if (!walk->frames[walk->count - 1].frame.frame_address)
        analysis->first_provable = walk->count;
    bool is_between_handlers = analysis->thrown_funclets < walk->dispatches.count;
    for (size_t i = 0; i < walk->count; i++) {
        if (i < analysis->first_provable ||
            (is_between_handlers && is_managed(&analysis->states[i])))
            walk->frames[i].is_covered = false;
    }
}

struct error *frame_walk_run(struct frame_walk *walk)
{
    if (walk->count == 0)
        return NULL;
    CLEANUP(analysis_deinit) struct analysis analysis = {.walk = walk};
    analysis.states = ALLOCATED(calloc(walk->count, sizeof(*analysis.states)));
    for (size_t i = 0; i < walk->count; i++) {
        TRY(program_check_interrupt(walk->program));
        TRY(find_point(&analysis, i));
    }
    bool is_understood = true; // This is said of the callee of the frame in hand.
    for (size_t i = 0; i < walk->count; i++) {
        TRY(program_check_interrupt(walk->program));
        TRY(is_managed(&analysis.states[i]) ? follow_managed(&analysis, i, &is_understood)
                                            : follow_native(&analysis, &i, &is_understood));
    }
    withdraw_unproven(&analysis);
    return NULL;
}
