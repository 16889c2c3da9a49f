#include "core/base/fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/asan_interface.h>
#define BEGIN_SWITCH(stack, size) __sanitizer_start_switch_fiber(NULL, stack, size)
#define END_SWITCH(stack, size) __sanitizer_finish_switch_fiber(NULL, stack, size)
#else
#define BEGIN_SWITCH(stack, size)
#define END_SWITCH(stack, size)
#endif

#ifdef __SANITIZE_THREAD__
#include <sanitizer/tsan_interface.h>
#define FOR_THREAD_SANITIZER(statement) statement
#else
#define FOR_THREAD_SANITIZER(statement)
#endif

#define STACK_SIZE (8 * MIB)
#define GUARD_SIZE (256 * KIB)

struct fiber {
    void (*function)(void *context);
    void *context;
    uint8_t *stack;
    ucontext_t own;
    ucontext_t caller;

    // The address sanitizer must be told of the stack that a switch leads to.
    const void *caller_stack;
    size_t caller_stack_size;

    // The thread sanitizer keeps a record of calls for each stack.
    void *own_record;
    void *caller_record;
};

// This does the work of swapcontext, of which the address sanitizer would warn on each run.
static void switch_context(ucontext_t *from, const ucontext_t *to)
{
    volatile bool has_left = false;
    getcontext(from);
    if (has_left)
        return;
    has_left = true;
    setcontext(to);
}

// glibc passes a pointer whole, though makecontext promises only ints.
static void enter(struct fiber *fiber)
{
    END_SWITCH(&fiber->caller_stack, &fiber->caller_stack_size);
    fiber->function(fiber->context);
    fiber_yield(fiber);
}

struct error *fiber_create(void (*function)(void *context), void *context, struct fiber **result)
{
    AUTO_FREE struct fiber *fiber = ALLOCATED(calloc(1, sizeof(*fiber)));
    void *stack = mmap(NULL, STACK_SIZE, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (stack == MAP_FAILED)
        return error_no_memory();
    mprotect(stack, GUARD_SIZE, PROT_NONE);
    *fiber = (struct fiber){.function = function, .context = context, .stack = stack};
    getcontext(&fiber->own);
    fiber->own.uc_stack = (stack_t){.ss_sp = stack, .ss_size = STACK_SIZE};
    makecontext(&fiber->own, (void (*)(void))enter, 1, fiber);
    FOR_THREAD_SANITIZER(fiber->own_record = __tsan_create_fiber(0));
    *result = TAKE(fiber);
    return NULL;
}

void fiber_destroy(struct fiber *fiber)
{
    if (!fiber)
        return;
#ifdef __SANITIZE_ADDRESS__
    ASAN_UNPOISON_MEMORY_REGION(fiber->stack, STACK_SIZE);
#endif
    FOR_THREAD_SANITIZER(__tsan_destroy_fiber(fiber->own_record));
    munmap(fiber->stack, STACK_SIZE);
    free(fiber);
}

void fiber_resume(struct fiber *fiber)
{
    FOR_THREAD_SANITIZER(fiber->caller_record = __tsan_get_current_fiber());
    FOR_THREAD_SANITIZER(__tsan_switch_to_fiber(fiber->own_record, 0));
    BEGIN_SWITCH(fiber->stack, STACK_SIZE);
    switch_context(&fiber->caller, &fiber->own);
    END_SWITCH(NULL, NULL);
}

void fiber_yield(struct fiber *fiber)
{
    FOR_THREAD_SANITIZER(__tsan_switch_to_fiber(fiber->caller_record, 0));
    BEGIN_SWITCH(fiber->caller_stack, fiber->caller_stack_size);
    switch_context(&fiber->own, &fiber->caller);
    END_SWITCH(&fiber->caller_stack, &fiber->caller_stack_size);
}
