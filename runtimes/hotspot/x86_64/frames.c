#include "runtimes/hotspot/x86_64/frames.h"

#include <inttypes.h>

#include "runtimes/hotspot/code/code.h"
#include "runtimes/hotspot/vm/methods.h"
#include "runtimes/hotspot/vm/threads.h"
#include "runtimes/hotspot/x86_64/rows.h"

enum {
    LARGEST_ARGUMENTS = 4096
};

// This lies below the interpreter's frame pointer.
struct interpreted_frame {
    uint64_t bytecode; // It is the frame's place as of its latest call.
    uint64_t locals;
    uint64_t constants;
    uint64_t profile;
    uint64_t mirror;
    uint64_t method;
    uint64_t last_stack_pointer;
    uint64_t caller_stack_pointer; // It is as it was before any arguments were moved.
};

// Every frame begins with this.
struct frame_link {
    uint64_t frame_pointer;
    uint64_t return_address;
};

static struct error *cannot_leave(const struct physical_frame *frame)
{
    return error_create(ERROR_NOT_FOUND,
                        "the JVM's code at 0x%" PRIx64 " was entering or leaving its frame",
                        frame->address);
}

static struct error *read_interpreted(struct hotspot *jvm, const struct physical_frame *frame,
                                      struct interpreted_frame *interpreted)
{
    const struct java_method *method;
    if (!registers_have(&frame->registers, X86_64_RBP))
        return cannot_leave(frame);
    TRY(target_read(jvm->target, frame->registers.values[X86_64_RBP] - sizeof(*interpreted),
                    sizeof(*interpreted), interpreted));
    return error_consume(method_find_record(jvm, interpreted->method, &method))
               ? cannot_leave(frame)
               : NULL;
}

// This says how much a frame has on the stack below its return address.
struct frame_extent {
    uint64_t size;
    bool has_frame_pointer; // The caller's frame pointer is right below the return address.
};

// An epilogue frees the frame, pops the frame pointer, checks for a safepoint, and returns.
static bool measure_epilogue(struct hotspot *jvm, uint64_t address, struct frame_extent *extent)
{
    static const char pop[] = "\x5d";
    static const char check[] = "\x49\x3b";
    static const char branch[] = "\x0f\x87";
    static const char leave[] = "\xc3";
    enum {
        BRANCH_SIZE = 6,
        // The byte after the check's opcode names its operands.
        OPERANDS_MASK = 0x3f,
        RSP_AND_THREAD = 0x27,
    };
    char code[BRANCH_SIZE + 2] = {0};
    target_read_some(jvm->target, address, sizeof(code) - 1, code);
    bool has_pointer = string_starts_with(code, pop);
    *extent = (struct frame_extent){has_pointer * sizeof(uint64_t), has_pointer};
    bool is_check =
        string_starts_with(code, check) && (code[strlen(check)] & OPERANDS_MASK) == RSP_AND_THREAD;
    return has_pointer || is_check || string_starts_with(code, leave) ||
           (string_starts_with(code, branch) && code[BRANCH_SIZE] == *leave);
}

// A prologue has no branch that leads back into it, so it is read from the start.
static struct error *measure_prologue(struct hotspot *jvm, uint64_t start, uint64_t address,
                                      struct frame_extent *extent)
{
    static const char growth[] = "sub rsp, ";
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    AUTO_WINDOW struct window window = {0};
    TRY(disassembler_create(target_arch(jvm->target), &disassembler));
    *extent = (struct frame_extent){0};
    if (address > start)
        TRY(target_span(jvm->target, start, address - start, &window));
    struct instruction next;
    for (uint64_t at = start; at < address; at += next.size) {
        struct bytes code = {window_at(&window, at, address - at), address - at};
        if (!disassembler_decode(disassembler, code, at, &next))
            return error_create(ERROR_NOT_FOUND, "a prologue cannot be decoded");
        extent->has_frame_pointer |= string_equal(next.text, "push rbp");
        extent->size += string_equal(next.text, "push rbp") * sizeof(uint64_t);
        if (string_starts_with(next.text, growth))
            extent->size += strtoull(next.text + strlen(growth), NULL, 0);
    }
    return NULL;
}

static struct error *measure_frame(struct hotspot *jvm, const struct code_blob *blob,
                                   const struct physical_frame *frame, struct frame_extent *extent)
{
    if (!frame->is_return_address && frame->address < blob->frame_complete)
        return measure_prologue(jvm, blob->start, frame->address, extent);
    if (frame->is_return_address || !measure_epilogue(jvm, frame->address, extent))
        *extent = (struct frame_extent){blob->frame_size - sizeof(uint64_t), true};
    return NULL;
}

// `top` is where the frame's return address ends.
static struct error *read_link(struct hotspot *jvm, const struct code_blob *blob,
                               const struct physical_frame *frame, struct frame_link *link,
                               uint64_t *top)
{
    const struct registers *registers = &frame->registers;
    struct frame_extent extent = {0};
    *top = registers->values[X86_64_RSP];
    if (blob->kind == CODE_INTERPRETER || (blob->kind != CODE_JUMP && blob->frame_size == 0)) {
        if (!registers_have(registers, X86_64_RBP))
            return cannot_leave(frame);
        *top = registers->values[X86_64_RBP];
        extent = (struct frame_extent){sizeof(uint64_t), true};
    } else if (blob->kind != CODE_JUMP) {
        TRY(measure_frame(jvm, blob, frame, &extent));
    }
    *top += extent.size + sizeof(link->return_address);
    TRY(target_read(jvm->target, *top - sizeof(*link), sizeof(*link), link));
    if (!extent.has_frame_pointer)
        link->frame_pointer = registers->values[X86_64_RBP];
    return NULL;
}

// A virtual thread whose callers are still in their chunk returns to a stub, which stands for the
// frame that entered the continuation. Only the thread's record says where that frame is. Any other
// frame is left as it is.
static struct error *restore_continuation_entry(struct hotspot *jvm, const struct thread *thread,
                                                struct physical_frame *frame,
                                                struct code_blob *blob)
{
    uint64_t word;
    uint64_t entry;
    TRY(layout_read_word(&jvm->layout, JVM_THAW_RETURN, 0, &word));
    if (frame->address != word || !frame->is_return_address)
        return NULL;
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    uint64_t record = thread_table_find(&jvm->threads, thread->own_id);
    TRY(jvm_find_member(jvm, record, JVM_THREAD_EXCEPTION, JVM_THREAD_CONTINUATION, &word));
    TRY(target_read_word(jvm->target, word, &entry));
    if (entry - frame->registers.values[X86_64_RSP] > LARGEST_ARGUMENTS)
        return NULL;
    TRY(layout_read_word(&jvm->layout, JVM_CONTINUATION_RETURN, 0, &word));
    registers_set(&frame->registers, X86_64_RSP, entry);
    TRY(code_blob_at(jvm, word, blob));
    return java_thread_mounted(jvm, record, &frame->parked_callees);
}

static bool enters_continuation(struct hotspot *jvm, const struct code_blob *blob)
{
    const struct java_method *method;
    return string_starts_with(blob->name, "native") &&
           !error_consume(method_find_record(jvm, blob->method, &method)) &&
           string_equal(method->name, "jdk.internal.vm.Continuation.enterSpecial");
}

struct error *java_unwind(void *instance, const struct thread *thread,
                          const struct physical_frame *frame, struct caller *caller, bool *stepped)
{
    struct hotspot *jvm = instance;
    struct code_blob blob;
    if (modules_at(program_modules(jvm->program), frame->address))
        return NULL;
    TRY(code_blob_at(jvm, frame->address, &blob));
    if (blob.kind == CODE_NONE)
        return NULL;
    uint64_t top = 0;
    struct frame_link link = {0};
    struct physical_frame restored = *frame;
    if (thread && strstr(blob.name, "continuation"))
        TRY(error_keep_fatal(restore_continuation_entry(jvm, thread, &restored, &blob)));
    TRY(read_link(jvm, &blob, &restored, &link, &top));
    bool has_mounted = enters_continuation(jvm, &blob);
    struct interpreted_frame interpreted = {.caller_stack_pointer = top};
    if (blob.kind == CODE_INTERPRETER)
        TRY(read_interpreted(jvm, frame, &interpreted));

    TRY(code_blob_at(jvm, link.return_address, &blob));
    if (blob.kind == CODE_NONE && !modules_at(program_modules(jvm->program), link.return_address))
        return cannot_leave(frame);
    *caller = (struct caller){.frame_address = top,
                              .has_mounted = has_mounted,
                              .parked_callees = restored.parked_callees};
    registers_set(&caller->registers, X86_64_RIP, link.return_address);
    registers_set(&caller->registers, X86_64_RBP, link.frame_pointer);
    registers_set(&caller->registers, X86_64_RSP, interpreted.caller_stack_pointer);
    *stepped = true;
    return NULL;
}

struct error *java_name_function(void *instance, uint64_t address, const struct symbol *symbol,
                                 struct function_name *function)
{
    (void)symbol;
    struct hotspot *jvm = instance;
    struct code_blob blob;
    const struct java_method *method;
    if (modules_at(program_modules(jvm->program), address))
        return NULL;
    TRY(code_blob_at(jvm, address, &blob));
    if (blob.kind != CODE_COMPILED)
        return NULL;
    TRY(method_find_record(jvm, blob.method, &method));
    *function = (struct function_name){.is_managed = true,
                                       .name = method->name,
                                       .start = blob.start,
                                       .is_library = method->is_library};
    return NULL;
}

struct error *java_frame_sources(void *instance, const struct physical_frame *frame,
                                 struct source_chain *chain)
{
    struct hotspot *jvm = instance;
    struct code_blob blob;
    TRY(code_blob_at(jvm, frame->address, &blob));
    // The stub to which a resumed virtual thread returns stands for the method that entered it.
    if (frame->has_mounted && blob.kind == CODE_STUB) {
        uint64_t entry;
        TRY(layout_read_word(&jvm->layout, JVM_CONTINUATION_RETURN, 0, &entry));
        TRY(code_blob_at(jvm, entry, &blob));
        chain->count = 1;
        return method_source(jvm, blob.method, 0, chain->positions);
    }
    if (blob.kind == CODE_COMPILED && frame->is_return_address)
        return code_sources(jvm, &blob, frame->address, frame->registers.values[X86_64_RSP], chain);
    if (blob.kind != CODE_INTERPRETER)
        return NULL;
    struct interpreted_frame interpreted = {0};
    const struct java_method *method;
    TRY(read_interpreted(jvm, frame, &interpreted));
    TRY(method_find_record(jvm, interpreted.method, &method));
    // A running frame has its place in a register.
    bool is_running = !frame->is_return_address && registers_have(&frame->registers, X86_64_R13);
    uint64_t bytecode = is_running ? frame->registers.values[X86_64_R13] : interpreted.bytecode;
    chain->count = 1;
    return method_source(jvm, interpreted.method, bytecode - method->bytecode.start,
                         chain->positions);
}
