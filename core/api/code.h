// This facet names managed code, steps through its frames, and reads its exceptions.
#pragma once

#include "core/api/heap.h"
#include "core/api/modules.h"

struct source_position {
    const char *function; // It is NULL if nothing names it.
    const char *file;     // It is NULL if it is unknown.
    unsigned line;
    bool is_library;        // The function is managed code that comes with the runtime.
    const char *parameters; // It reads "(System.Int32, System.String)", or is NULL if unknown.
    uint64_t method;        // It is the runtime's record of a managed method, or 0.
};

enum {
    MOST_INLINED = 32
};

// These are the functions that the code at an address belongs to. The innermost inlined one is
// first, and the one that has the frame is last.
struct source_chain {
    struct source_position positions[MOST_INLINED];
    size_t count;

    // Unless it is NULL, the compiler recorded nothing for this instruction, and the chain is that
    // of a later one. A profile takes it and shows this static sentence; a thread's stack does not
    // take it.
    const char *approximation;
};

struct function_name {
    bool is_managed;    // The other members count only if this is set.
    const char *name;   // The name is NULL if the runtime has none for the code.
    const char *module; // This names the code's managed_module, or is NULL if it has none.
    uint64_t start;
    bool is_library;    // The code comes with the runtime, and is not the program's own.
    bool is_dispatcher; // The code is the runtime's own, which looks for an exception's handler.

    // The runtime generated the code for its own use. It is not managed, but has a name and a
    // start.
    bool is_stub;
};

typedef struct error *address_visitor(void *context, uint64_t address);

struct physical_frame {
    struct registers registers;
    uint64_t address;

    // The address is where a call returns to, so the call itself is the byte before it.
    bool is_return_address;
    bool is_signal_trampoline;

    // For a trampoline, this is where the kernel saved the registers, or 0 if that is unknown.
    uint64_t signal_context;

    // This is the canonical frame address of the call-frame rules, or 0 if the caller is unknown.
    uint64_t frame_address;

    // These two are as in struct caller.
    bool has_mounted;
    uint64_t parked_callees;

    // A parked frame is a virtual thread's, and lies in the heap. Core takes parked frames that
    // have the same `address` and `place` to be the same. Any other has the `place` of struct
    // caller.
    bool is_parked;
    uint64_t place;
};

typedef struct error *physical_frame_visitor(void *context, const struct physical_frame *frame);

struct caller {
    // The caller's registers lack a program counter if the frame that was left is the outermost.
    struct registers registers;

    uint64_t frame_address;  // This is the canonical address of the frame that was left.
    bool was_interrupted;    // The frame that was left is a signal's trampoline.
    uint64_t signal_context; // The kernel then saved the registers here. It is 0 if unknown.

    // Where calls leave the return address in a register, the frame had stored that here. It is 0
    // if it had not, and on other processors.
    uint64_t return_slot;

    // The frame that was left mounted a virtual thread, so it is its carrier's innermost. Unless
    // `parked_callees` is 0, it is what `parked_frames` takes for that thread, whose outer frames
    // are still in the heap.
    bool has_mounted;
    uint64_t parked_callees;

    // A profile keeps the names of frames by their addresses. Where those are used again for other
    // code, or are an interpreter's, this number must differ whenever the frame's functions do.
    uint64_t place;
};

struct frame {
    uint64_t address;
    uint64_t stack_pointer; // It is 0 if it is unknown.
    const char *function;   // It is NULL if nothing names the function.
    uint64_t offset;        // The offset is from the start of the function that has the frame.
    const char *module;     // It is NULL if the code is in no module.
    uint64_t module_start;  // It is 0 unless the module is a native one.
    const char *file;       // It is NULL if the source file is unknown.
    const char *parameters; // These two are as in struct source_position.
    uint64_t method;
    unsigned line;
    bool is_inlined;
    bool is_managed;
    bool is_library; // The code is managed, and comes with the runtime.
    bool is_signal_trampoline;
    bool is_interpreted; // The address is the interpreter's, and tells nothing of the function.
    size_t inlined;      // This is the frame's index in its physical frame's source chain.
    const struct physical_frame *physical; // It lasts only as long as the visit.
    const char *approximation;             // It is as in struct source_chain.
};

typedef struct error *frame_visitor(void *context, const struct frame *frame);

struct local {
    const char *name;
    bool is_argument;
    struct value value;  // The value is unknown if it was optimised out, or has a problem.
    const char *problem; // This says why a variable that exists cannot be read, or is NULL.
};

typedef struct error *local_visitor(void *context, const struct local *local);

// This is a frame as the hook `stack_roots` gets it.
struct mapped_frame {
    struct physical_frame frame;
    bool is_covered; // The plugin has listed all of its references.
};

// This is a reference that the runtime's own maps list for a thread.
struct frame_root {
    uint64_t address;   // It is decoded, and may point into an object, or outside the heap.
    uint64_t slot;      // The reference is stored here. The slot is 0 for a register.
    size_t frame;       // This is the index of the frame whose local it is.
    const char *method; // It may name an interpreted or inlined method; else NULL will do.
    bool is_pinning;
};

typedef struct error *frame_root_visitor(void *context, const struct frame_root *root);

// A managed module is a file of managed code, or code that was made at run time.
struct managed_module {
    const char *name;
    const char *path; // The path is NULL if the module has no file.
    uint64_t start;
    uint64_t size;               // The size is 0 if it is unknown.
    const struct error *problem; // This says why its names cannot be read, or is NULL.
    bool is_unproven; // Its names are from a file that the dump cannot tell from a rebuild.
    uint64_t id;      // The id is for the plugin's own use.
};

typedef struct error *managed_module_visitor(void *context, const struct managed_module *module);

// This is the file that has a managed module's source lines.
struct managed_debug_file {
    const char *path;            // It is NULL if there is none to use.
    const struct error *problem; // It says why one that was found is not used, or is NULL.
};

enum exhausted_memory {
    EXHAUSTED_NOTHING,
    EXHAUSTED_HEAP,
    EXHAUSTED_TYPE_DATA,
    EXHAUSTED_NATIVE,
    EXHAUSTED_LENGTH, // No object may be as long as the one that was asked for.
    EXHAUSTED_UNKNOWN,
    EXHAUSTED_UNRECORDED, // The dump shows neither the memory, nor its limit, nor the request.
};

// A shortage says which memory ran out, if any did.
struct shortage {
    enum exhausted_memory memory;
    const char *name; // This static string has the runtime's own words for it, or is NULL.
};

// A fatal error is one exception of a fatal chain, or the runtime's own reason for giving up. Its
// `thread` is the id that people are shown, as target_shown_thread_id() gives it.
struct fatal_error {
    const char *reason;
    uint64_t thread;
    uint64_t address; // This is the exception's object, or 0 if there is no exception.
    const char *type;
    const char *message;
    unsigned depth; // The outermost exception has the depth 0.
    const uint64_t *return_addresses;
    size_t frame_count;
    const char *detail; // This is the collector's record of a request that it refused, or NULL.
    uint64_t requested; // That request was for so many bytes. It is 0 if that is unknown.
    bool is_signal;     // Only core sets this, for an end of which the runtime knows nothing.

    // A runtime that records methods, and not addresses, gives these in place of the addresses.
    const struct source_position *positions;

    bool is_suppressed;   // It was set aside while the one before it was thrown, and is no cause.
    bool is_preallocated; // The runtime made it in advance, and it has recorded no stack.
    const char *problem;  // It says why a part of the exception is missing, or is NULL.
    struct shortage shortage;
};

typedef struct error *fatal_error_visitor(void *context, const struct fatal_error *fatal);

// A profile has an instance of its own, whose hooks run on the profile's thread while the process
// runs. A sampled thread's stack is then a copy, and only its ids and registers are known.
struct code_facet {
    uint32_t size; // It is sizeof(struct code_facet), as the plugin was compiled.

    // This names the managed code at an address, and leaves `is_managed` false for any other.
    // `symbol` is the native symbol there, or NULL.
    struct error *(*name_function)(void *instance, uint64_t address, const struct symbol *symbol,
                                   struct function_name *function);

    // This gives the start of the code that `name_function` calls by this name, or 0. Of several,
    // it gives the one that runs now, or else the first.
    struct error *(*find_function)(void *instance, const char *name, uint64_t *start);

    // This visits the start of each body of code that may run for the methods of this name,
    // overloads included. It appends to `missed` a sentence about calls that will pass none of
    // them. Core asks only about names that have a dot.
    struct error *(*function_bodies)(void *instance, const char *name, address_visitor *visit,
                                     void *context, struct text *missed);

    // Core asks this before it tries a frame's call-frame rules. For a frame that has no rules, or
    // wrong ones, it fills in the caller and sets `stepped`. The caller begins with a copy of the
    // frame's registers.
    struct error *(*unwind)(void *instance, const struct thread *thread,
                            const struct physical_frame *frame, struct caller *caller,
                            bool *stepped);

    // This undoes the runtime's redirection of the return address that is stored at `slot`. It is
    // given the address that unwinding found, and leaves one that was not redirected. The slot is 0
    // for an address that is still in its register.
    struct error *(*restore_return)(void *instance, const struct thread *thread, uint64_t slot,
                                    uint64_t *return_address);

    // This gives the methods and lines of a frame whose code is in no native module. It leaves the
    // count 0 for a frame that it does not know.
    struct error *(*frame_sources)(void *instance, const struct physical_frame *frame,
                                   struct source_chain *chain);

    // This visits the arguments and then the variables of the method at this place in the chain of
    // `frame_sources`. It fails with ERROR_NOT_FOUND, and says why, if the runtime recorded none.
    // Core asks only about frames whose code is in no native module.
    struct error *(*frame_locals)(void *instance, const struct physical_frame *frame,
                                  size_t inlined, local_visitor *visit, void *context);

    // This says whether a managed frame runs the program's own code, and not a library's. Core asks
    // only about named frames that are not `is_library`. The frame may have nothing but the name of
    // a method or a field.
    struct error *(*is_own_code)(void *instance, const struct frame *frame, bool *is_own);

    // This visits what the runtime's maps list for a thread's frames, which come innermost first.
    // It marks each frame that has no other references, and core searches the words of the rest.
    struct error *(*stack_roots)(void *instance, const struct thread *thread,
                                 struct mapped_frame *frames, size_t count,
                                 frame_root_visitor *visit, void *context);

    // This visits each file of managed code that is loaded.
    struct error *(*modules)(void *instance, managed_module_visitor *visit, void *context);

    // This looks for the file that has the source lines of one that `modules` has given.
    struct error *(*module_debug_file)(void *instance, const struct managed_module *module,
                                       struct managed_debug_file *file);

    // This visits why the runtime ended the process, and nothing if it did not. Unless `thorough`
    // is set, it gives only what is quick to find.
    struct error *(*fatal_errors)(void *instance, bool thorough, fatal_error_visitor *visit,
                                  void *context);

    // This says whether a type's instances can be thrown.
    struct error *(*is_exception)(void *instance, const struct heap_type *type, bool *is_exception);

    // This visits an object that `is_exception` has passed, and then its inner exceptions.
    struct error *(*exception_chain)(void *instance, struct heap *heap, uint64_t address,
                                     fatal_error_visitor *visit, void *context);
};

// The rest of this header reads stacks by way of those hooks, so the hooks that unwind and name
// frames may call only the next two.

// This steps out of a frame by the module's call-frame rules. The address lies inside the frame's
// current instruction. It fails with ERROR_NOT_FOUND if there is no rule for that.
struct error *module_find_caller(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller)
    MUST_CHECK;

// This is what the kernel saves on a stack when it calls a signal's handler.
struct signal_frame {
    struct signal_record signal; // Its number is 0 if the frame does not show the signal.
    struct registers registers;  // They are those of the code that was interrupted.
};

// This reads a signal's frame. `context` is the address of its ucontext_t or CONTEXT, as in struct
// caller.
struct error *signal_frame_read(struct target *target, uint64_t context, struct signal_frame *frame)
    MUST_CHECK;

// A place is the function or the variable that an address belongs to.
struct place {
    const char *name; // The name is NULL if nothing names the place.
    uint64_t start;
    struct module *module;
    const char *module_name; // This names that module or a managed one, or is NULL for neither.
    bool is_function;
    bool is_managed;
    bool is_library;    // The code is managed, and comes with the runtime.
    bool is_dispatcher; // It is as in struct function_name.
};

struct error *program_place(struct program *program, uint64_t address, struct place *place)
    MUST_CHECK;

// These two visit a thread's frames, the innermost first. A stack that cannot be followed to its
// end is partial.
struct error *stack_unwind(struct program *program, const struct thread *thread,
                           physical_frame_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;
struct error *stack_each_frame(struct program *program, const struct thread *thread,
                               frame_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;

bool frame_is_in_c_library(const struct frame *frame);

// This says whether the frame runs the program's own code. Where there is a runtime, only managed
// code can be that.
struct error *frame_is_own(struct program *program, const struct frame *frame, bool *is_own)
    MUST_CHECK;

struct stack_reference {
    uint64_t object;
    size_t frame;   // This is the frame's index, counted from the innermost.
    uint64_t order; // This is its rank among the thread's references, the innermost first.
    uint64_t slot;  // The reference is stored here. The slot is 0 for a register.

    // This is an address in the frame's function, or 0 beyond the frames that can be followed.
    uint64_t code;

    const char *method; // This names the frame's method where `code` cannot, or is NULL.
    bool is_possible;
    bool is_pinning;
};

typedef struct error *stack_reference_visitor(void *context,
                                              const struct stack_reference *reference);

// This visits each object that a thread refers to once, at its innermost exact reference, or else
// at its innermost possible one. The references come innermost first.
struct error *thread_each_reference(struct heap *heap, const struct thread *thread,
                                    stack_reference_visitor *visit, void *context,
                                    struct partial *partial) MUST_CHECK;
