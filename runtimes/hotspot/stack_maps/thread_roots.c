// A stack is runs of Java frames between runs of native ones. Java leaves an anchor, which says
// where its last frame is, when it calls out in a way that lets the collector run. Native code
// calls Java through an entry frame, which keeps the previous anchor.

#include "runtimes/hotspot/stack_maps/thread_roots.h"

#include "runtimes/hotspot/frames/rows.h"
#include "runtimes/hotspot/stack_maps/handles.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/threads.h"

// These stubs take nothing from their caller that its map does not list. Others may be on their way
// to a method, whose arguments are then in no map.
static const char *const plain_stubs[] = {"monitor",        "Safepoint", "new_",
                                          "multianewarray", "patching",  "nep_invoker"};

struct stack_walk {
    struct frame_reader reader;
    frame_root_visitor *visit;
    void *context;
    uint64_t thread;
    uint64_t thread_object;
    size_t index;
    uint64_t callee; // This is as reference_resolve_local() takes it.

    // These describe what the frames so far mean for the next.
    struct registers anchor;
    bool follows_java;
    bool may_have_arguments; // Its callee has no map that lists those on the stack.
    bool is_native_clean;    // Native code has all of its references in handles.
    const struct oop_map *stub_map;
    uint64_t stub_stack_pointer;
};

// The thread is the holder of its own Thread, whichever frames have that too.
static struct error *visit_reference(void *context, uint64_t object, uint64_t slot,
                                     const char *method)
{
    const struct stack_walk *walk = context;
    object = reference_resolve_local(walk->reader.jvm->format.references, object, walk->callee);
    struct frame_root root = {
        .address = object, .slot = slot, .frame = walk->index, .method = method};
    return object && object != walk->thread_object ? walk->visit(walk->context, &root) : NULL;
}

static struct error *visit_handle(void *context, uint64_t object, uint64_t slot, const char *method)
{
    (void)method;
    return visit_reference(context, object, slot, "the JVM's own code");
}

static struct error *holds_address(struct hotspot *jvm, size_t variable, uint64_t address,
                                   bool *holds)
{
    uint64_t value = 0;
    TRY(error_keep_fatal(layout_read_word(&jvm->layout, variable, 0, &value)));
    *holds = value == address;
    return NULL;
}

static struct error *visit_entry_frame(struct stack_walk *walk, const struct java_frame *frame)
{
    struct hotspot *jvm = walk->reader.jvm;
    struct layout *layout = &jvm->layout;
    uint64_t call;
    uint64_t word;
    TRY(layout_get(layout, JVM_ENTRY_CALL, &word));
    TRY(target_read_word(jvm->target, frame->frame_pointer + (uint64_t)(int32_t)word * sizeof(word),
                         &call));
    TRY(layout_read_word(layout, JVM_CALL_THREAD, call, &word));
    if (word != walk->thread)
        return error_create(ERROR_CORRUPT, "an entry frame belongs to another thread");
    TRY(layout_read_word(layout, JVM_CALL_RECEIVER, call, &word));
    TRY(visit_handle(walk, word, 0, NULL));
    TRY(layout_read_word(layout, JVM_CALL_HANDLES, call, &word));
    TRY(jni_handles_each(jvm, word, visit_handle, walk));
    TRY(layout_get(layout, JVM_CALL_ANCHOR, &word));
    TRY(java_anchor_read(jvm, call + word, &walk->anchor));
    walk->is_native_clean = true;
    return NULL;
}

// This takes the frame as the anchor has it, since its map may be at another address than its call,
// and it may have pushed more since. The frame ends at `top`.
static struct error *take_anchor(struct stack_walk *walk, const struct registers *anchor,
                                 uint64_t top, struct java_frame *frame,
                                 const struct code_site **site)
{
    struct hotspot *jvm = walk->reader.jvm;
    bool is_interpreted = (*site)->blob.kind == CODE_INTERPRETER;
    uint64_t blob = (*site)->blob.address;
    uint64_t start = anchor->values[jvm->roles.sp];
    bool matches = is_interpreted
                       ? anchor->values[jvm->roles.frame_pointer] == frame->frame_pointer
                       : start == frame->stack_pointer || start + (*site)->blob.frame_size == top;
    frame->address = anchor->values[jvm->roles.pc];
    frame->stack_pointer = start;
    TRY(code_site_find(jvm, frame->address, site));
    return matches && (*site)->blob.address == blob
               ? NULL
               : error_create(ERROR_CORRUPT, "a thread's frames differ from its anchor");
}

// An interpreted frame's place is up to date only while it calls Java, or has left an anchor.
static struct error *visit_mapped_frame(struct stack_walk *walk, const struct code_site *site,
                                        struct java_frame *frame)
{
    if (site->blob.kind == CODE_INTERPRETER && frame->calls_java) {
        TRY(frame_read_address(&walk->reader, frame->frame_pointer, FRAME_LAST_OPERAND,
                               &frame->stack_pointer));
        if (!frame->stack_pointer)
            return error_create(ERROR_NOT_FOUND, "an interpreted frame is running");
    }
    return frame_each_reference(&walk->reader, site, frame);
}

static bool is_plain_stub(const struct code_blob *blob)
{
    array_each (name, plain_stubs) {
        if (strstr(blob->name, *name))
            return true;
    }
    return false;
}

// `is_complete` says whether the maps have listed everything that the frame uses.
static struct error *visit_stopped_frame(struct stack_walk *walk, const struct code_site *site,
                                         struct java_frame *frame, bool *is_complete)
{
    struct hotspot *jvm = walk->reader.jvm;
    bool is_stub = site->blob.kind == CODE_STUB;
    bool is_entry = false;
    if (is_stub) {
        // This stands for the entry of a virtual thread whose callers are still in their chunk. Its
        // caller has the Continuation.
        TRY(holds_address(jvm, JVM_THAW_RETURN, frame->address, is_complete));
        if (*is_complete)
            return NULL;
        TRY(holds_address(jvm, JVM_ENTRY_RETURN, frame->address, &is_entry));
    }
    struct error *error =
        is_entry ? visit_entry_frame(walk, frame) : visit_mapped_frame(walk, site, frame);
    *is_complete = !error && (!is_stub || is_entry || is_plain_stub(&site->blob));
    if (!error && is_stub && !is_entry) {
        walk->stub_map = &site->map;
        walk->stub_stack_pointer = frame->stack_pointer;
    }
    return error_keep_fatal(error);
}

static struct error *visit_java_frame(struct stack_walk *walk, const struct code_site *site,
                                      struct mapped_frame *mapped)
{
    const struct hotspot *jvm = walk->reader.jvm;
    const struct registers *registers = &mapped->frame.registers;
    struct registers anchor = walk->anchor;
    struct java_frame frame = {.address = mapped->frame.address,
                               .stack_pointer = registers->values[jvm->roles.sp],
                               .frame_pointer = registers->values[jvm->roles.frame_pointer],
                               .calls_java = walk->follows_java,
                               .stub_map = walk->stub_map,
                               .stub_stack_pointer = walk->stub_stack_pointer};
    bool is_anchored = registers_have(&anchor, jvm->roles.sp);
    bool is_complete = false;
    walk->anchor = (struct registers){0};
    walk->is_native_clean = false;
    walk->stub_map = NULL;
    if (is_anchored) {
        frame.calls_java = false;
        TRY(take_anchor(walk, &anchor, mapped->frame.frame_address, &frame, &site));
    }
    if (is_anchored || (walk->follows_java && mapped->frame.is_return_address &&
                        registers_have(registers, jvm->roles.frame_pointer)))
        TRY(visit_stopped_frame(walk, site, &frame, &is_complete));
    mapped->is_covered = is_complete && !walk->may_have_arguments;
    walk->may_have_arguments = !is_complete;
    walk->follows_java = true;
    return NULL;
}

static struct error *visit_frame(struct stack_walk *walk, struct mapped_frame *mapped)
{
    struct hotspot *jvm = walk->reader.jvm;
    const struct code_site *site = NULL;
    if (!modules_at(program_modules(jvm->program), mapped->frame.address))
        TRY(code_site_find(jvm, mapped->frame.address, &site));
    if (site && site->blob.kind != CODE_NONE)
        return visit_java_frame(walk, site, mapped);
    mapped->is_covered = walk->is_native_clean;
    walk->follows_java = walk->may_have_arguments = false;
    walk->stub_map = NULL;
    return NULL;
}

// This report may dump the heap, so its callers are ready for the collector.
static bool is_reporting_exhaustion(struct hotspot *jvm, const struct mapped_frame *frames,
                                    size_t count)
{
    struct symbol report;
    if (error_consume(module_find_symbol(jvm->module, "report_java_out_of_memory", &report)))
        return false;
    for (size_t i = 0; i < count; i++) {
        const struct physical_frame *frame = &frames[i].frame;
        if (frame->address - frame->is_return_address - report.address < report.size)
            return true;
    }
    return false;
}

// The collector runs beside a thread that is blocked or in native code. One that is in the JVM may
// have references outside handles, and one that is in Java has no anchor to rely on.
static struct error *read_state(struct stack_walk *walk)
{
    struct hotspot *jvm = walk->reader.jvm;
    uint64_t state;
    uint64_t blocked;
    uint64_t in_native;
    uint64_t in_java;
    TRY(layout_read(&jvm->layout, JVM_THREAD_STATE, walk->thread, sizeof(int32_t), &state));
    TRY(layout_get(&jvm->layout, JVM_STATE_BLOCKED, &blocked));
    TRY(layout_get(&jvm->layout, JVM_STATE_IN_NATIVE, &in_native));
    TRY(layout_get(&jvm->layout, JVM_STATE_IN_JAVA, &in_java));
    walk->is_native_clean = state == blocked || state == in_native;
    return state == in_java ? NULL : java_thread_last_frame(jvm, walk->thread, &walk->anchor);
}

struct error *java_stack_roots(void *instance, const struct thread *thread,
                               struct mapped_frame *frames, size_t count, frame_root_visitor *visit,
                               void *context)
{
    struct hotspot *jvm = instance;
    struct stack_walk walk = {.reader = {.jvm = jvm, .visit = visit_reference, .context = &walk},
                              .visit = visit,
                              .context = context};
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    walk.thread = thread_table_find(&jvm->threads, thread->own_id);
    if (!walk.thread || count == 0 || !jvm_is_known_version(jvm))
        return NULL;
    TRY(jvm_read_handle(jvm, JVM_THREAD_OBJECT, walk.thread, &walk.thread_object));
    TRY(read_state(&walk));
    if (!walk.is_native_clean && registers_have(&walk.anchor, jvm->roles.sp))
        walk.is_native_clean = is_reporting_exhaustion(jvm, frames, count);
    for (; walk.index < count; walk.index++) {
        walk.callee = frames[walk.index ? walk.index - 1 : 0].frame.registers.values[jvm->roles.sp];
        TRY(visit_frame(&walk, &frames[walk.index]));
    }
    // The handles go with the innermost frame, so that a method that has the object names it.
    walk.index = 0;
    walk.callee = frames->frame.registers.values[jvm->roles.sp];
    return vm_handles_each(jvm, walk.thread, visit_handle, &walk);
}
