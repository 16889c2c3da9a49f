// This file follows allocation's slow path: the call for a new allocation context, or for an object
// that needs one of its own.

#include "runtimes/dotnet/gc/derive.h"

enum {
    CONTEXT_SIZE = 8192,
    FLAG_FINALIZE = 1, // An object with a finalizer always takes the slow path.
    FLAGS_LARGE_OR_PINNED = 0x60,
    SEARCHED_WORDS = 24,
};

struct error *gc_allocation_probes(void *instance, struct allocation_probes *probes)
{
    probes->count = 1;
    return gc_find_method(instance, GC_ALLOCATE, probes->addresses);
}

static bool is_type_of_size(struct program *program, uint64_t word, uint64_t size,
                            const char **name)
{
    AUTO_ARENA struct arena arena = {0};
    struct heap_type type = {.id = word};
    if (word % GC_ALIGNMENT || !target_find_mapping(program_target(program), word) ||
        error_consume(
            program_runtime(program)->describe_type(program_instance(program), &arena, &type)) ||
        type.is_free)
        return false;
    bool fits =
        type.element_size
            ? size >= type.base_size && (size - type.base_size) % type.element_size < GC_ALIGNMENT
            : align_up(size, GC_ALIGNMENT) == align_up(type.base_size, GC_ALIGNMENT);
    return fits &&
           !error_consume(
               program_runtime(program)->name_type(program_instance(program), &type, name)) &&
           *name;
}

// The collector is not told the type, but its caller has kept it, to write it into the object.
struct error *gc_read_allocation(void *instance, const struct thread *thread,
                                 struct allocation *allocation)
{
    struct program *program = ((struct dotnet_gc *)instance)->program;
    static const unsigned kept[] = {X86_64_RBX, X86_64_R12, X86_64_R13, X86_64_R14, X86_64_R15};
    const uint64_t *registers = thread->registers.values;
    uint64_t size = registers[X86_64_RDX];
    bool is_alone = registers[X86_64_RCX] & (FLAG_FINALIZE | FLAGS_LARGE_OR_PINNED);
    allocation->bytes = is_alone ? size : max_u64(size, CONTEXT_SIZE);
    array_each (number, kept) {
        if (is_type_of_size(program, registers[*number], size, &allocation->type))
            return NULL;
    }
    uint64_t words[SEARCHED_WORDS] = {0};
    target_read_some(program_target(program), registers[X86_64_RSP], sizeof(words), words);
    array_each (word, words) {
        if (is_type_of_size(program, *word, size, &allocation->type))
            break;
    }
    return NULL;
}
