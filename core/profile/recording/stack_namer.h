// A stack namer turns sampled threads into call stacks. It has each name once, and remembers the
// frames of each address. A zeroed namer is empty.
#pragma once

#include "core/profile/profile.h"
#include "core/profile/recording/call_stack.h"
#include "core/program/program.h"

struct known_code {
    struct map by_address;
    struct arena arena;
};

struct stack_namer {
    struct profile names;      // Only its frames are used.
    bool keeps_base;           // The runtime's frames at the base of a stack are not folded.
    const char *approximation; // It is that of any frame that has had one, or NULL.

    struct known_code in_modules;
    struct known_code generated;
    VECTOR(uint32_t) found; // These are the frames of the stack in hand, the innermost first.
};

void stack_namer_deinit(struct stack_namer *namer);

// Generated code may be freed, and its address used again. Modules change only when they are
// reloaded.
void stack_namer_forget(struct stack_namer *namer, bool modules_too);

// Past a limit of names, every new one is OTHER_STACKS.
#define OTHER_STACKS "[other stacks]"
struct error *stack_namer_intern(struct stack_namer *namer, const char *name, enum frame_kind kind,
                                 uint32_t *frame) MUST_CHECK;

// This loads the names and unwinding rules that most samples will need.
struct error *stack_namer_prepare(struct program *program) MUST_CHECK;

// This appends the thread's frames. It may lack its frame pointer.
struct error *stack_namer_unwind(struct stack_namer *namer, struct program *program,
                                 const struct thread *thread, struct call_stack *stack) MUST_CHECK;

// This appends the frames that a function visits, the innermost first. They are broken if it fails.
typedef struct error *frame_lister(void *source, frame_visitor *visit, void *context);
struct error *stack_namer_list(struct stack_namer *namer, struct program *program,
                               frame_lister *list, void *source, struct call_stack *stack)
    MUST_CHECK;
