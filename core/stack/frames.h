// Frames as people read them: named, with source lines, and one for each inlined function.
#pragma once

#include "core/stack/unwind.h"

struct frame {
    uint64_t address;
    uint64_t stack_pointer; // 0 if unknown
    const char *function;   // NULL if unknown
    uint64_t offset;        // from the start of the function that has the frame
    const char *module;     // NULL if none
    uint64_t module_start;  // It is 0 unless the module is an ELF file.
    const char *file;       // NULL if unknown
    unsigned line;
    const char *parameters; // These two are as in struct source_position.
    uint64_t method;
    bool is_inlined;
    bool is_managed;
    bool is_library; // managed code that comes with the runtime
    bool is_signal_trampoline;
    size_t inlined;                        // its place in its physical frame's source chain
    const struct physical_frame *physical; // lasts as long as the visit
};

typedef struct error *frame_visitor(void *context, const struct frame *frame);

// Innermost first.
struct error *stack_each_frame(struct program *program, const struct thread *thread,
                               frame_visitor *visit, void *context, struct partial *partial)
    MUST_CHECK;

// The same for a virtual thread that is not mounted.
struct error *parked_each_frame(struct program *program, uint64_t object, frame_visitor *visit,
                                void *context, struct partial *partial) MUST_CHECK;

// The same for one address, such as those that an exception records.
struct error *address_each_frame(struct program *program, uint64_t address, bool is_return_address,
                                 frame_visitor *visit, void *context) MUST_CHECK;

// Appends the function's name, or else "module+offset", or else the address.
void text_append_function(struct text *text, const struct frame *frame);

// As "function (file:line)", with whatever is known.
void text_append_frame(struct text *text, const struct frame *frame);

bool frame_is_in_c_library(const struct frame *frame);

// Says whether the frame runs the program's own code. Where there is a runtime, only managed code
// can be that.
struct error *frame_is_own(struct program *program, const struct frame *frame, bool *is_own)
    MUST_CHECK;
