#include "runtimes/hotspot/frames/unwind.h"

#include "runtimes/hotspot/frames/links.h"
#include "runtimes/hotspot/frames/rows.h"
#include "runtimes/hotspot/vm/methods.h"

enum {
    LARGEST_ARGUMENTS = 2048,
    LARGEST_THAW = 16384,
    STACK_ALIGNMENT = 16,
};

static bool is_method(struct hotspot *jvm, uint64_t address, const char *name)
{
    const struct java_method *method;
    return !error_consume(method_find_record(jvm, address, &method)) &&
           string_equal(method->name, name);
}

// Continuation.run alone enters continuations.
static bool returns_to_run(struct hotspot *jvm, const struct frame_link *link)
{
    const struct code_point *point;
    struct frame_link above;
    struct code_scopes scopes;
    uint64_t method = 0;
    if (error_consume(code_point_find(jvm, link->return_address, &point)))
        return false;
    if (point->blob->kind == CODE_INTERPRETER && link->frame_pointer > link->top &&
        !error_consume(link_read_interpreted(jvm, link->frame_pointer, &above)))
        method = above.method;
    uint64_t address = link->return_address;
    if (point->is_deoptimised &&
        error_consume(code_original_address(jvm, point->blob, link->top, &address)))
        return false;
    if ((point->has_place || point->is_deoptimised) &&
        !error_consume(code_scopes_at(jvm, point->blob, address, &scopes)) && scopes.count > 0)
        method = scopes.items[0].method;
    return method && is_method(jvm, method, "jdk.internal.vm.Continuation.run");
}

// A virtual thread whose callers are still in their chunk returns to the stub that thaws frames,
// which stands for the frame that entered the continuation. The thread's record says where that
// frame is now, which is of no use for a sample, so the stack is searched for it.
static struct error *leave_thawing_stub(struct hotspot *jvm, const struct physical_frame *frame,
                                        struct frame_link *link, uint64_t *continuation)
{
    const struct code_point *entry;
    uint64_t word;
    TRY(layout_read_word(&jvm->layout, JVM_CONTINUATION_RETURN, 0, &word));
    TRY(code_point_find(jvm, word, &entry));
    TRY(layout_read_word(&jvm->layout, JVM_THAW_RETURN, 0, &word));
    bool is_waiting = frame->is_return_address && frame->address == word;
    uint64_t start = align_up(frame->registers.values[jvm->roles.sp], STACK_ALIGNMENT);
    for (uint64_t offset = 0; offset < (is_waiting ? LARGEST_ARGUMENTS : LARGEST_THAW);
         offset += STACK_ALIGNMENT) {
        TRY(link_read(jvm, start + offset + entry->blob->frame_size, link));
        if (!returns_to_run(jvm, link))
            continue;
        if (is_waiting)
            TRY(layout_read_word(&jvm->layout, JVM_ENTRY_CONTINUATION, start + offset,
                                 continuation));
        return is_waiting && !*continuation ? link_is_unknown(frame) : NULL;
    }
    return link_is_unknown(frame);
}

static bool thaws(const struct code_point *point)
{
    return point->blob->kind == CODE_STUB && strstr(point->blob->name, "continuation");
}

static void note_left_frame(struct hotspot *jvm, const struct code_blob *blob,
                            const struct frame_link *link)
{
    jvm->left = blob->kind == CODE_COMPILED
                    ? (struct left_frame){blob->method, {blob->start, blob->end}, blob->frame_size}
                    : (struct left_frame){.method = link->method};
}

// A frame whose code has been given up keeps its own address, which is the one that names it.
static struct error *check_return(struct hotspot *jvm, const struct physical_frame *frame,
                                  struct frame_link *link)
{
    const struct code_point *point;
    TRY(code_point_find(jvm, link->return_address, &point));
    if (point->is_deoptimised)
        return code_original_address(jvm, point->blob, link->stack_pointer, &link->return_address);
    return point->blob->kind != CODE_NONE ||
                   modules_at(program_modules(jvm->program), link->return_address)
               ? NULL
               : link_is_unknown(frame);
}

struct error *java_unwind(void *instance, const struct thread *thread,
                          const struct physical_frame *frame, struct caller *caller, bool *stepped)
{
    (void)thread;
    struct hotspot *jvm = instance;
    const struct code_point *point;
    TRY(code_point_find(jvm, frame->address, &point));
    const struct code_blob *blob = point->blob;
    if (blob->kind == CODE_NONE)
        return NULL;
    struct frame_link link;
    uint64_t continuation = 0;
    const struct java_method *method = NULL;
    if (thaws(point)) {
        TRY(leave_thawing_stub(jvm, frame, &link, &continuation));
    } else {
        TRY(link_find(jvm, point, frame, &link));
        note_left_frame(jvm, blob, &link);
    }
    if (link.method && error_consume(method_find_record(jvm, link.method, &method)))
        return link_is_unknown(frame);
    TRY(check_return(jvm, frame, &link));

    *caller = (struct caller){
        .frame_address = link.top,
        .has_mounted = thaws(point) ||
                       (blob_wraps_native_method(blob) &&
                        is_method(jvm, blob->method, "jdk.internal.vm.Continuation.enterSpecial")),
        .parked_callees = continuation,
        .place = method ? (uintptr_t)method : point->serial};
    registers_set(&caller->registers, jvm->roles.pc, link.return_address);
    registers_set(&caller->registers, jvm->roles.sp, link.stack_pointer);
    if (!link.lacks_frame_pointer)
        registers_set(&caller->registers, jvm->roles.frame_pointer, link.frame_pointer);
    for (size_t i = 0; i < MOST_KEPT_REGISTERS; i++) {
        if (link.kept[i])
            registers_set(&caller->registers, jvm->processor->kept_registers[i], link.kept[i]);
    }
    *stepped = true;
    return NULL;
}
