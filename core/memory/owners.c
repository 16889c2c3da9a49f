// The claims come in the order of their precision: a direct buffer lies in malloc's memory, and
// anything may lie in a mapped file.

#include "core/memory/owners.h"

#include <inttypes.h>
#include <stdio.h>

#include "core/heap/walk/walk.h"
#include "core/memory/glibc_malloc.h"
#include "core/memory/musl_malloc.h"
#include "core/target/thread_block.h"

static struct error *open_ledger(struct program *program, struct ledger *ledger)
{
    vector_each (mapping, &program->target->mappings) {
        if (mapping->permissions || !mapping->permissions_known)
            TRY(ranges_append(&ledger->unclaimed[COMMITTED],
                              (struct address_range){mapping->start, mapping->end}));
    }
    if (program->target->omission)
        return NULL;
    return target_find_resident(program->target, NULL, program->options.progress,
                                &ledger->unclaimed[RESIDENT]);
}

struct object_tally {
    const struct ledger *ledger;
    struct memory_amount *amounts; // Each worker has an amount of its own.
};

static struct error *tally_objects(void *context, const struct object_batch *batch)
{
    const struct object_tally *tally = context;
    struct memory_amount *amount = &tally->amounts[batch->worker];
    struct address_range adjacent = {0};
    for (size_t i = 0; i < batch->count; i++) {
        const struct heap_object *object = &batch->objects[i];
        if (object->type->is_free)
            continue;
        if (object->address != adjacent.end) {
            ledger_measure(tally->ledger, adjacent, amount);
            adjacent.start = object->address;
        }
        adjacent.end = object->address + object->size;
    }
    ledger_measure(tally->ledger, adjacent, amount);
    return NULL;
}

// This claims the heap's regions too, which need not lie in what the collector has reserved.
static struct error *measure_objects(struct program *program, struct ledger *ledger,
                                     struct memory_amount *objects, struct partial *partial)
{
    struct heap *heap;
    TRY(program_heap(program, &heap));
    vector_each (region, &heap->map.regions) {
        uint64_t end =
            align_down(region->start + region->committed, target_page_size(program->target));
        struct memory_claim claim = {{region->start, max_u64(end, region->end)}, OWNER_HEAP, NULL};
        TRY(ledger_claim(ledger, &claim));
    }
    TRY(heap_require_walkable(heap, partial));
    AUTO_FREE struct memory_amount *amounts =
        ALLOCATED(calloc(heap_workers(heap), sizeof(*amounts)));
    struct object_tally tally = {ledger, amounts};
    struct heap_walk walk = {
        .label = "measuring objects", .visit = tally_objects, .context = &tally};
    TRY(heap_walk(heap, &walk, partial));
    for (unsigned worker = 0; worker < heap_workers(heap); worker++) {
        for (size_t i = 0; i < MEASURES; i++)
            objects->bytes[i] += amounts[worker].bytes[i];
    }
    return NULL;
}

struct runtime_claims {
    const struct target *target;
    struct ledger *ledger;
};

// A collector may map the file of its heap several times, and the kernel then counts each page as
// often.
static struct error *take_runtime_claim(void *context, const struct memory_claim *claim)
{
    const struct runtime_claims *claims = context;
    const mapping_vector *mappings = &claims->target->mappings;
    const struct mapping *first = NULL;
    vector_each (mapping, mappings) {
        if (claim->owner != OWNER_HEAP || first || mapping->start >= claim->range.end)
            break;
        if (mapping->start >= claim->range.start && mapping->path && mapping->path[0] == '/')
            first = mapping;
    }
    for (size_t i = 0; first && i < mappings->count; i++) {
        const struct mapping *twin = &mappings->items[i];
        uint64_t distance = twin->start - first->start;
        struct address_range view = {claim->range.start + distance, claim->range.end + distance};
        if ((view.end <= claim->range.start || view.start >= claim->range.end) && twin->path &&
            twin->file_offset == first->file_offset && string_equal(twin->path, first->path) &&
            twin->inode == first->inode && twin->permissions == first->permissions &&
            (twin->permissions & MAY_WRITE))
            TRY(ledger_fold_view(claims->ledger, view, claim->range.start));
    }
    return ledger_claim(claims->ledger, claim);
}

static struct error *claim_for_runtime(struct program *program, struct ledger *ledger,
                                       struct partial *partial)
{
    if (program->runtime_problem)
        partial_add(partial, 0, 0, "the runtime's memory is unexplained: %s",
                    program->runtime_problem->message);
    if (program_offers(program, collector.memory))
        TRY(partial_go_on_without(
            partial, "of the runtime's memory",
            program->runtime.collector.memory(program->instance, take_runtime_claim,
                                              &(struct runtime_claims){program->target, ledger})));
    struct memory_amount in_objects = {0};
    struct error *error = measure_objects(program, ledger, &in_objects, partial);
    bool is_divided = !error;
    TRY(error_keep_fatal(error));
    TRY(ledger_settle(ledger));
    if (!is_divided)
        return NULL;
    struct account *whole;
    struct account *objects;
    struct account *free_space;
    TRY(ledger_account(ledger, OWNER_HEAP, NULL, &whole));
    TRY(ledger_account(ledger, OWNER_OBJECTS, NULL, &objects));
    TRY(ledger_account(ledger, OWNER_HEAP_FREE, program->heap->is_traced ? "garbage too" : NULL,
                       &free_space));
    account_transfer(whole, objects, in_objects);
    account_transfer(whole, free_space, whole->amount);
    return NULL;
}

static struct error *claim_stack(struct target *target, const struct thread *thread,
                                 struct ledger *ledger)
{
    char name[32];
    struct address_range stack = thread_find_stack(target, thread);
    stack.end = align_up(stack.end, target_page_size(target));
    snprintf(name, sizeof(name), "thread %" PRIu64, thread->id);
    return ledger_claim(ledger, &(struct memory_claim){stack, OWNER_STACKS, name});
}

static bool is_file(const struct mapping *mapping)
{
    return mapping->path && !string_starts_with(mapping->path, "/memfd:") &&
           !string_starts_with(mapping->path, "/dev/zero");
}

// A module's variables that start as zeros are in no file, but are the module's.
static struct error *claim_modules(const struct modules *modules, struct ledger *ledger)
{
    vector_each (module, &modules->all) {
        struct memory_claim claim = {
            {module->start, 0}, OWNER_FILES, module->path ? module->path : module->name};
        for (size_t i = 0; i < module->gap_count; i++) {
            claim.range.end = module->gaps[i].start;
            TRY(ledger_claim(ledger, &claim));
            claim.range.start = module->gaps[i].end;
        }
        claim.range.end = align_up(module->end, SMALLEST_PAGE);
        TRY(ledger_claim(ledger, &claim));
    }
    return ledger_settle(ledger);
}

static struct error *claim_mappings(const struct target *target, struct ledger *ledger)
{
    vector_each (mapping, &target->mappings) {
        char name[32];
        struct memory_claim claim = {{mapping->start, mapping->end}, OWNER_FILES, mapping->path};
        snprintf(name, sizeof(name), "0x%" PRIx64, mapping->start);
        if (!is_file(mapping) && (mapping->permissions & MAY_EXECUTE))
            claim = (struct memory_claim){claim.range, OWNER_CODE, NULL};
        else if (!is_file(mapping))
            claim = (struct memory_claim){claim.range, OWNER_UNEXPLAINED,
                                          mapping->path ? mapping->path : name};
        TRY(ledger_claim(ledger, &claim));
    }
    TRY(ledger_settle(ledger));
    TRY(ledger_claim(ledger, &(struct memory_claim){{0, UINT64_MAX}, OWNER_UNEXPLAINED, NULL}));
    return ledger_settle(ledger);
}

struct error *memory_require_residency(const struct target *target)
{
    return target->omission ? error_create(ERROR_UNSUPPORTED,
                                           "a small dump does not show which pages were in use; %s",
                                           target_full_dump_remedy(target))
                            : NULL;
}

struct error *memory_find_owners(struct program *program, struct ledger *ledger,
                                 struct partial *partial)
{
    struct target *target = program->target;
    if (target->zeroed.count > 0)
        partial_add(partial, 0, 0,
                    "some memory is not counted: 0x%" PRIx64 " " ZEROED_STACK_EXPLANATION,
                    target->zeroed.items[0].start);
    TRY(open_ledger(program, ledger));
    TRY(claim_for_runtime(program, ledger, partial));
    TRY(malloc_claim_arenas(program, ledger, partial));
    TRY(musl_malloc_claim(program, ledger, partial));
    TRY(claim_modules(program->modules, ledger));
    vector_each (thread, &target->threads)
        TRY(claim_stack(target, thread, ledger));
    TRY(ledger_settle(ledger));
    TRY(malloc_claim_large_blocks(program, ledger));
    return claim_mappings(target, ledger);
}
