#include "runtimes/hotspot/virtual/threads.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/virtual/rows.h"
#include "runtimes/hotspot/virtual/running.h"
#include "runtimes/hotspot/vm/fields.h"
#include "runtimes/hotspot/vm/methods.h"
#include "runtimes/hotspot/vm/threads.h"

enum {
    STATE_COUNT = 128
};

// The numbers differ between updates of one JDK, so they are read from the class's constants.
static const struct known_state known_states[] = {
    {"NEW", NULL, false},
    {"TERMINATED", NULL, false},
    {"PARKED", "WAITING", false},
    {"PINNED", "WAITING", true},
    {"WAIT", "WAITING", false},
    {"TIMED_PARKED", "TIMED_WAITING", false},
    {"TIMED_PINNED", "TIMED_WAITING", true},
    {"TIMED_WAIT", "TIMED_WAITING", false},
    {"BLOCKING", "BLOCKED", false},
    {"BLOCKED", "BLOCKED", false},
    {"UNBLOCKED", "RUNNABLE", false},
};

struct virtual_states {
    const struct known_state *by_number[STATE_COUNT]; // Any other state can run.
};

static struct error *read_states(struct hotspot *jvm, uint64_t address)
{
    struct java_class *class;
    uint64_t mirror;
    TRY(class_find(jvm, address, &class));
    TRY(class_load_fields(jvm, class));
    TRY(class_follow(jvm, address, LINK_STATICS, &mirror));
    struct virtual_states *states = ALLOCATED(arena_new(&jvm->arena, struct virtual_states, 1));
    for (size_t i = 0; mirror && i < class->field_count; i++) {
        const struct java_field *field = &class->fields[i];
        array_each (known, known_states) {
            uint64_t number;
            if (!field->is_static || !string_equal(field->name, known->constant))
                continue;
            TRY(value_bits(jvm->target, value_at(field->type, mirror + field->offset), &number));
            states->by_number[number % STATE_COUNT] = known;
        }
    }
    jvm->virtual_states = states;
    return NULL;
}

struct error *virtual_state_find(struct hotspot *jvm, uint64_t class, uint64_t number,
                                 const struct known_state **state)
{
    static const struct known_state runnable = {"", "RUNNABLE", false};
    if (!jvm->virtual_states)
        TRY(read_states(jvm, class));
    // A higher bit says that a debugger has suspended the thread.
    *state = jvm->virtual_states->by_number[number % STATE_COUNT];
    *state = *state ? *state : &runnable;
    return NULL;
}

struct error *virtual_thread_read(struct hotspot *jvm, struct heap *heap,
                                  const struct heap_object *object, struct virtual_thread *thread,
                                  bool *is_pinned)
{
    uint64_t number;
    *thread = (struct virtual_thread){.object = object->address};
    TRY(object_inherited_field(heap, object, VIRTUAL_THREAD_CLASS, "state", &number));
    const struct known_state *known;
    TRY(virtual_state_find(jvm, object->type->id, number, &known));
    thread->state = known->state;
    *is_pinned = known->is_pinned;
    TRY(java_thread_field(heap, object, "tid", &thread->id));
    return thread->state ? java_thread_name(jvm, heap, object, &thread->name) : NULL;
}

struct thread_search {
    struct hotspot *jvm;
    struct heap *heap;
    uint64_t class;
    virtual_threads *threads;
    struct partial *partial;
};

// The class makes its scheduler before it makes any thread.
static struct error *match_class(void *context, uint64_t address)
{
    struct thread_search *search = context;
    struct java_class *class;
    uint64_t state;
    uint64_t initialising;
    TRY(class_find(search->jvm, address, &class));
    if (!string_equal(class->name, VIRTUAL_THREAD_CLASS))
        return NULL;
    TRY(layout_read(&search->jvm->layout, JVM_CLASS_STATE, address, 1, &state));
    TRY(layout_get(&search->jvm->layout, JVM_STATE_INITIALISING, &initialising));
    search->class = state > initialising ? address : 0;
    return error_stop();
}

static struct error *keep_thread(void *context, const struct heap_object *object,
                                 const struct heap_region *region)
{
    (void)region;
    struct thread_search *search = context;
    struct virtual_thread thread;
    bool is_pinned;
    struct error *error =
        virtual_thread_read(search->jvm, search->heap, object, &thread, &is_pinned);
    if (error)
        return partial_go_on_without(search->partial, "virtual threads", error);
    return thread.state && thread.id ? vector_push(search->threads, thread) : NULL;
}

struct error *java_virtual_threads(void *instance, virtual_threads *threads,
                                   struct partial *partial)
{
    struct thread_search search = {.jvm = instance, .threads = threads, .partial = partial};
    if (search.jvm->version < FIRST_WITH_VIRTUAL_THREADS)
        return NULL;
    TRY(error_ignore(classes_each(search.jvm, match_class, &search), ERROR_STOP));
    return search.class ? virtual_threads_list(search.jvm, search.class, threads, partial) : NULL;
}

struct error *virtual_threads_list(struct hotspot *jvm, uint64_t class, virtual_threads *threads,
                                   struct partial *partial)
{
    struct thread_search search = {
        .jvm = jvm, .class = class, .threads = threads, .partial = partial};
    TRY(program_heap(search.jvm->program, &search.heap));
    TRY(heap_require_walkable(search.heap, partial));
    return heap_each_object(search.heap, &(struct object_filter){.type_id = search.class},
                            keep_thread, &search, partial);
}

// The object is a virtual thread or its continuation.
static struct error *find_tail(struct hotspot *jvm, uint64_t object, uint64_t *tail)
{
    uint64_t continuation;
    if (!error_consume(running_field(jvm, object, "cont", &continuation)))
        object = continuation;
    return running_field(jvm, object, "tail", tail);
}

struct error *virtual_thread_top_chunk(struct hotspot *jvm, uint64_t object, struct window *window,
                                       struct chunk *chunk)
{
    TRY(find_tail(jvm, object, &object));
    return chunk_read_at(jvm, object, window, chunk);
}

struct frame_listing {
    physical_frame_visitor *visit;
    void *context;
};

// A native method has no instruction, so there the method is the place.
static struct error *read_place(const struct frame_reader *reader, const struct code_site *site,
                                const struct java_frame *frame, uint64_t *place)
{
    uint64_t base = frame->frame_pointer;
    if (site->is_deoptimised)
        return code_original_address(reader->jvm, &site->blob, frame->stack_pointer, place);
    if (site->blob.kind != CODE_INTERPRETER)
        return NULL;
    TRY(frame_read_word(reader, frame_slot(reader->jvm, base, FRAME_INSTRUCTION), place));
    return *place ? NULL
                  : frame_read_word(reader, frame_slot(reader->jvm, base, FRAME_METHOD), place);
}

// A thread that was made to leave while it entered a monitor has one of the JVM's stubs on top.
static struct error *visit_frame(const struct frame_reader *reader, const struct code_site *site,
                                 const struct java_frame *frame)
{
    const struct frame_listing *listing = reader->context;
    struct physical_frame parked = {
        .address = frame->address, .is_return_address = true, .is_parked = true};
    if (site->blob.kind == CODE_STUB)
        return NULL;
    registers_set(&parked.registers, reader->jvm->roles.pc, frame->address);
    registers_set(&parked.registers, reader->jvm->roles.sp, frame->stack_pointer);
    registers_set(&parked.registers, reader->jvm->roles.frame_pointer, frame->frame_pointer);
    uint64_t method = site->blob.method;
    if (site->blob.kind == CODE_INTERPRETER)
        TRY(frame_read_word(reader, frame_slot(reader->jvm, frame->frame_pointer, FRAME_METHOD),
                            &method));
    registers_set(&parked.registers, PARKED_METHOD, method);
    TRY(read_place(reader, site, frame, &parked.place));
    return listing->visit(listing->context, &parked);
}

static struct error *chunks_each_parked_frame(struct hotspot *jvm, struct window *window,
                                              struct chunk chunk, physical_frame_visitor *visit,
                                              void *context)
{
    struct frame_listing listing = {visit, context};
    struct frame_reader reader = {.jvm = jvm, .context = &listing, .window = window};
    struct list_guard guard = {.items = "a virtual thread's chunks"};
    while (chunk.address) {
        TRY(list_guard_step(&guard, chunk.address));
        TRY(chunk_each_frame(&reader, &chunk, visit_frame));
        TRY(chunk_read_at(jvm, chunk.parent, window, &chunk));
    }
    return NULL;
}

static struct error *keep_frame(void *context, const struct physical_frame *frame)
{
    return vector_push((physical_frames *)context, *frame);
}

struct error *chunks_list_frames(struct hotspot *jvm, struct window *window, struct chunk chunk,
                                 physical_frames *frames)
{
    const struct java_method *outermost = NULL;
    frames->count = 0;
    TRY(chunks_each_parked_frame(jvm, window, chunk, keep_frame, frames));
    if (frames->count > 0)
        TRY(method_find_record(jvm, vector_last(frames)->registers.values[PARKED_METHOD],
                               &outermost));
    return outermost && string_equal(outermost->name, "jdk.internal.vm.Continuation.enter")
               ? NULL
               : error_create(ERROR_NOT_FOUND,
                              "a virtual thread's frames changed as they were read");
}

struct error *java_parked_frames(void *instance, uint64_t object, physical_frame_visitor *visit,
                                 void *context)
{
    struct hotspot *jvm = instance;
    struct heap *heap;
    struct chunk chunk;
    AUTO_WINDOW struct window window = {0};
    TRY(program_heap(jvm->program, &heap));
    enum heap_state state = heap_description(heap)->state;
    if (state == HEAP_UNWALKABLE || state == HEAP_RELINKING)
        return error_create(ERROR_REFUSED, "%s", heap_description(heap)->why);
    TRY(virtual_thread_top_chunk(jvm, object, &window, &chunk));
    return chunks_each_parked_frame(jvm, &window, chunk, visit, context);
}
