#include "core/profile/recording/stack_copy.h"

#include "core/target/linux/live.h"

#define OVERLAP (4 * KIB)
#define LARGEST_REST (1 * MIB)

// The rest is read from the running process, and believed only if the outermost frames of the copy
// are still there, byte for byte. They are some hundreds of calls away from where the thread was.
static void read_rest(const struct stack_copy *copy)
{
    struct stack_rest *rest = copy->rest;
    uint64_t start = copy->overlay.range.start + copy->bytes.size - OVERLAP;
    rest->was_read = true;
    if (copy->bytes.size < OVERLAP || !(rest->buffer || (rest->buffer = malloc(LARGEST_REST))))
        return;
    size_t size = min_u64(copy->overlay.range.end - start, LARGEST_REST);
    struct bytes now = {rest->buffer, live_target_copy(copy->target, start, size, rest->buffer)};
    if (bytes_start_with(now, bytes_slice(copy->bytes, copy->bytes.size - OVERLAP, OVERLAP)))
        rest->bytes = bytes_slice(now, OVERLAP, size);
}

static struct error *read_copy(const struct target_overlay *overlay, uint64_t size,
                               struct window *window)
{
    const struct stack_copy *copy = (const struct stack_copy *)overlay;
    uint64_t offset = window->address - overlay->range.start;
    if (offset >= copy->bytes.size && !copy->rest->was_read)
        read_rest(copy);
    window->bytes = offset < copy->bytes.size
                        ? bytes_slice(copy->bytes, offset, size)
                        : bytes_slice(copy->rest->bytes, offset - copy->bytes.size, size);
    return window->bytes.size
               ? NULL
               : error_fault(window->address, "is beyond the sampled part of the stack");
}

void stack_copy_init(struct stack_copy *copy, struct target *target,
                     const struct perf_record *sample, struct stack_rest *rest)
{
    uint64_t pointer = sample->thread.registers.values[target->arch->sp];
    uint64_t end = pointer + sample->stack.size;
    if (sample->is_stack_cut) {
        // A new thread's stack may not be among the mappings yet.
        const struct mapping *mapping = target_find_mapping(target, pointer);
        end = max_u64(mapping ? mapping->end : end + LARGEST_REST, end);
    }
    *rest = (struct stack_rest){.buffer = rest->buffer};
    *copy = (struct stack_copy){
        {.range = {pointer, end}, .window = read_copy}, target, sample->stack, rest};
    target_add_overlay(target, &copy->overlay);
}

void stack_copy_deinit(struct stack_copy *copy)
{
    target_remove_overlay(copy->target, &copy->overlay);
}
