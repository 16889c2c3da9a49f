// Whenever the runtime's native code lets a collection happen, all of its references are in two
// chains of records on the stack: GCFrames, which list slots, and Frames of many kinds. Native
// frames are covered unless they have a Frame of a kind that is not read here, such as one that
// holds the arguments of a call that waits to be compiled.

#include "runtimes/dotnet/coreclr/heap/stack_roots.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/coreclr/code/frame_code.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/coreclr/vm/derive.h"
#include "runtimes/dotnet/coreclr/vm/image.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"

enum {
    LARGEST_SHIFT = 16,
    MOST_HELPER_OBJECTS = 3,
    // The kinds of HelperMethodFrame are in a row: by their count of objects, and then this one.
    HELPER_WITH_ARRAY = MOST_HELPER_OBJECTS + 1,
};

struct thread_walk {
    struct frame_walk walk; // This comes first, so that the hooks can find the rest.
    struct coreclr *clr;
    uint64_t thread;
    // The thread's innermost native code may be using references that it has not listed.
    bool is_cooperative;
    bool knows_kinds;
    int kind_shift;
    uint64_t next_record;
    struct list_guard guard;
};

static void thread_walk_deinit(struct thread_walk *state)
{
    vector_deinit(&state->walk.dispatches);
}

// A Frame begins with its kind, or before .NET 10 with its vtable, which g_dacTable lists.
static bool has_kind(const struct thread_walk *state, uint64_t first_word, size_t row,
                     uint64_t later)
{
    struct layout *layout = &state->clr->layout;
    uint64_t kind;
    if (!state->knows_kinds || error_consume(layout_get(layout, row, &kind)) || kind == 0)
        return false;
    kind += later + (uint64_t)state->kind_shift;
    if (state->clr->version >= 10)
        return first_word == kind;
    return !error_consume(clr_read_dac_table(state->clr, kind, &kind)) && first_word == kind;
}

static struct error *read_outermost_record(struct coreclr *clr, uint64_t thread,
                                           uint64_t *first_word)
{
    struct list_guard guard = {.items = "frames"};
    uint64_t record;
    TRY(layout_read_word(&clr->layout, CLR_THREAD_FRAMES, thread, &record));
    while (record != UINT64_MAX) {
        TRY(target_read_word(clr->target, record, first_word));
        TRY(list_guard_step(&guard, record));
        TRY(layout_read_word(&clr->layout, CLR_FRAME_NEXT, record, &record));
    }
    return NULL;
}

// Patch releases have moved the vtables within g_dacTable. The finalizer's outermost Frame is
// always of one kind, which shows how far. Without it, no Frame is understood.
static struct error *find_kinds(struct thread_walk *state)
{
    struct coreclr *clr = state->clr;
    uint64_t first_word = 0;
    state->knows_kinds = true;
    if (clr->version >= 10)
        return NULL;
    uint64_t finalizer;
    TRY(clr_read_global(clr, CLR_FINALIZER, &finalizer));
    if (finalizer)
        TRY(read_outermost_record(clr, finalizer, &first_word));
    for (state->kind_shift = -LARGEST_SHIFT; first_word && state->kind_shift <= LARGEST_SHIFT;
         state->kind_shift++) {
        if (has_kind(state, first_word, CLR_KIND_CATCH_MARK, 0))
            return NULL;
    }
    state->knows_kinds = false;
    return NULL;
}

static struct error *correct_registers(struct thread_walk *state, const struct native_run *run,
                                       uint64_t record, size_t row)
{
    const struct clr_processor *processor = state->clr->processor;
    for (size_t i = 0; i < processor->saved_register_count; i++) {
        const struct saved_register *saved = &processor->saved_registers[i];
        uint64_t pointer;
        uint64_t value;
        uint64_t offset = saved->place * sizeof(pointer);
        if (!(target_callee_saved(state->clr->target) >> saved->number & 1))
            continue;
        if (row == CLR_HELPER_REGISTERS && saved->helper_row)
            TRY(layout_get(&state->clr->layout, saved->helper_row, &offset));
        TRY(layout_read_word(&state->clr->layout, row, record + offset, &pointer));
        if (pointer < run->stack.start || pointer >= run->stack.end)
            continue;
        TRY(target_read_word(state->clr->target, pointer, &value));
        frame_walk_correct(&state->walk, run->end, saved->number, value);
    }
    return NULL;
}

// A fault or a suspension has interrupted the run's caller, whose registers are in a CONTEXT.
static struct error *correct_interrupted(struct thread_walk *state, const struct native_run *run,
                                         uint64_t context)
{
    const struct processor_encoding *encoding = state->walk.format->encoding;
    struct target *target = state->clr->target;
    uint64_t offset;
    uint64_t values[MOST_REGISTERS];
    struct registers saved = {0};
    TRY(layout_get(&state->clr->layout, CLR_CONTEXT_REGISTERS, &offset));
    TRY(target_read(target, context + offset, encoding->register_count * sizeof(*values), values));
    for (size_t i = 0; i < encoding->register_count; i++)
        registers_set(&saved, encoding->registers[i], values[i]);
    if (target_stack_pointer(target, &saved) != frame_walk_extent(&state->walk, run->end).start)
        return NULL;
    for (size_t i = 0; i < encoding->register_count; i++)
        frame_walk_correct(&state->walk, run->end, encoding->registers[i], values[i]);
    return NULL;
}

// A HelperMethodFrame's pointers are filled in when the runtime first walks the stack. Until then,
// a mark is 0, and they are whatever was there.
static struct error *read_helper(struct thread_walk *state, const struct native_run *run,
                                 uint64_t record, uint64_t variant)
{
    struct layout *layout = &state->clr->layout;
    uint64_t word;
    TRY(layout_read_word(layout, CLR_HELPER_THREAD, record, &word));
    if (word != state->thread)
        return error_create(ERROR_CORRUPT, "a helper's frame belongs to another thread");
    TRY(layout_read(layout, CLR_HELPER_IS_FILLED, record, state->clr->processor->helper_mark_size,
                    &word));
    if (word)
        TRY(correct_registers(state, run, record, CLR_HELPER_REGISTERS));
    if (variant == HELPER_WITH_ARRAY) {
        uint64_t count;
        TRY(layout_read_word(layout, CLR_HELPER_OBJECTS, record, &word));
        TRY(layout_read(layout, CLR_HELPER_OBJECT_COUNT, record, sizeof(uint32_t), &count));
        return frame_walk_visit_slots(&state->walk, word, count);
    }
    for (uint64_t i = 0; i < variant; i++) {
        TRY(layout_read_word(layout, CLR_HELPER_OBJECTS, record + i * sizeof(word), &word));
        TRY(frame_walk_visit_slots(&state->walk, word, 1));
    }
    return NULL;
}

static struct error *read_record(struct thread_walk *state, const struct native_run *run,
                                 uint64_t record, bool *is_explained)
{
    struct coreclr *clr = state->clr;
    uint64_t kind;
    TRY(target_read_word(clr->target, record, &kind));
    for (uint64_t variant = 0; variant <= HELPER_WITH_ARRAY; variant++) {
        if (has_kind(state, kind, CLR_KIND_HELPER, variant))
            return read_helper(state, run, record, variant);
    }
    if (has_kind(state, kind, CLR_KIND_SOFTWARE_EXCEPTION, 0))
        return correct_registers(state, run, record, CLR_SOFTWARE_EXCEPTION_REGISTERS);
    *is_explained &= has_kind(state, kind, CLR_KIND_CATCH_MARK, 0) ||
                     has_kind(state, kind, CLR_KIND_CLASS_INIT_MARK, 0);
    uint64_t context;
    if (has_kind(state, kind, CLR_KIND_FAULT, 0)) {
        TRY(layout_get(&clr->layout, CLR_FAULT_CONTEXT, &context));
        return correct_interrupted(state, run, record + context);
    }
    if (!has_kind(state, kind, CLR_KIND_REDIRECTED, 0))
        return NULL;
    TRY(layout_read_word(&clr->layout, CLR_REDIRECTED_CONTEXT, record, &context));
    return correct_interrupted(state, run, context);
}

// The Frames that lie between runs are those of P/Invoke, which hold no references.
static struct error *explain_run(struct frame_walk *walk, const struct native_run *run,
                                 bool *is_explained)
{
    struct thread_walk *state = (struct thread_walk *)walk;
    *is_explained = run->first > 0 || !state->is_cooperative;
    while (state->next_record < run->stack.end) {
        uint64_t record = state->next_record;
        TRY(list_guard_step(&state->guard, record));
        if (record >= run->stack.start)
            TRY(read_record(state, run, record, is_explained));
        TRY(layout_read_word(&state->clr->layout, CLR_FRAME_NEXT, record, &state->next_record));
    }
    return NULL;
}

static bool is_protecting_record(struct thread_walk *state, uint64_t address)
{
    struct frame_walk *walk = &state->walk;
    uint64_t owner;
    return address >= frame_walk_extent(walk, 0).start &&
           address < frame_walk_extent(walk, walk->count - 1).end &&
           !error_consume(
               layout_read_word(&state->clr->layout, CLR_GC_FRAME_THREAD, address, &owner)) &&
           owner == state->thread;
}

static struct error *visit_protected_chain(struct thread_walk *state, uint64_t record)
{
    struct layout *layout = &state->clr->layout;
    struct list_guard guard = {.items = "protected references"};
    while (is_protecting_record(state, record)) {
        uint64_t first;
        uint64_t count;
        TRY(list_guard_step(&guard, record));
        TRY(layout_read_word(layout, CLR_GC_FRAME_SLOTS, record, &first));
        TRY(layout_read(layout, CLR_GC_FRAME_COUNT, record, sizeof(uint32_t), &count));
        TRY(frame_walk_visit_slots(&state->walk, first, count));
        TRY(layout_read_word(layout, CLR_GC_FRAME_NEXT, record, &record));
    }
    return record == 0 || record == UINT64_MAX
               ? NULL
               : error_create(ERROR_CORRUPT, "a chain of protected references leaves its stack");
}

// The runtime does not publish where a thread's record has the chain, and a wrong place would pass
// for an empty chain. So the record is searched for a GCFrame, which points back to it.
static struct error *visit_protected(struct thread_walk *state)
{
    uint64_t extent;
    TRY(layout_get(&state->clr->layout, CLR_THREAD_EXTENT, &extent));
    AUTO_FREE uint64_t *words = ALLOCATED(malloc(extent));
    size_t size = target_read_some(state->clr->target, state->thread, extent, words);
    for (size_t i = 0; i < size / sizeof(*words); i++) {
        if (is_protecting_record(state, words[i]))
            TRY(visit_protected_chain(state, words[i]));
    }
    return NULL;
}

static struct error *read_thread(struct thread_walk *state)
{
    struct layout *layout = &state->clr->layout;
    uint64_t mode;
    AUTO_VECTOR clr_dispatches dispatches = {0};
    TRY(layout_read(layout, CLR_THREAD_IS_COOPERATIVE, state->thread, sizeof(uint32_t), &mode));
    state->is_cooperative = mode != 0;
    TRY(clr_thread_exceptions(state->clr, state->thread, &dispatches));
    vector_each (dispatch, &dispatches)
        TRY(vector_push(&state->walk.dispatches, dispatch->record));
    return layout_read_word(layout, CLR_THREAD_FRAMES, state->thread, &state->next_record);
}

struct error *clr_stack_roots(void *instance, const struct thread *thread,
                              struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                              void *context)
{
    static const struct frame_source source = {image_read_memory, clr_find_frame_code, explain_run,
                                               NULL};
    struct coreclr *clr = instance;
    CLEANUP(thread_walk_deinit)
    struct thread_walk state = {
        .walk = {&source, gc_info_format_of(clr->target, clr->version), clr->program, clr, frames,
                 count, visit, context, .dispatches = {0}},
        .clr = clr,
        .guard = {.items = "frames"},
    };
    TRY(clr_thread_find(clr, thread->own_id, &state.thread));
    if (!state.thread || !state.walk.format || clr_is_unknown_version(clr) || count == 0)
        return NULL;
    TRY(read_thread(&state));
    TRY(find_kinds(&state));
    TRY(frame_walk_run(&state.walk));
    return visit_protected(&state);
}
