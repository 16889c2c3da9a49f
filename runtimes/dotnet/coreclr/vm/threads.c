#include "runtimes/dotnet/coreclr/vm/threads.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/common/thread_buffers.h"
#include "runtimes/dotnet/hangs/search.h"
#include "runtimes/dotnet/regions/regions.h"

enum {
    STATE_HIJACKED = 0x80,
    STATE_UNSTARTED = 0x400,
    STATE_DEAD = 0x800,
    // The thread has ended, and the finalizer has yet to tidy up after it.
    STATE_REPORTED_DEAD = 0x10000,
};

static struct error *read_state(struct coreclr *clr, uint64_t thread, uint64_t *state)
{
    return layout_read(&clr->layout, CLR_THREAD_STATE, thread, sizeof(uint32_t), state);
}

// Before .NET 11, a link points to the next link, inside its thread.
static struct error *read_list(void *instance, thread_records *records)
{
    struct coreclr *clr = instance;
    uint64_t link;
    uint64_t link_offset;
    TRY(layout_get(&clr->layout, CLR_THREAD_LINK, &link_offset));
    TRY(clr_read_global(clr, CLR_THREAD_STORE, &link));
    TRY(layout_read_word(&clr->layout, CLR_STORE_THREADS, link, &link));
    struct list_guard guard = {.items = "threads"};
    while (link) {
        TRY(list_guard_step(&guard, link));
        struct thread_record thread = {.address = link - (clr_is_before_11(clr) ? link_offset : 0)};
        uint64_t state;
        TRY(read_state(clr, thread.address, &state));
        TRY(layout_read_word(&clr->layout, CLR_THREAD_ID, thread.address, &thread.id));
        if (!(state & (STATE_UNSTARTED | STATE_DEAD)))
            TRY(vector_push(records, thread));
        TRY(target_read_word(clr->target, thread.address + link_offset, &link));
    }
    return NULL;
}

struct error *clr_threads_load(struct coreclr *clr)
{
    return thread_table_load(&clr->threads, read_list, clr);
}

struct error *clr_thread_find(struct coreclr *clr, uint64_t id, uint64_t *address)
{
    TRY(clr_threads_load(clr));
    *address = thread_table_find(&clr->threads, id);
    return NULL;
}

// From .NET 9 on, the allocation context is one of the thread's own variables, which it may not
// have yet.
static struct error *find_context(struct coreclr *clr, uint64_t thread, uint64_t *context)
{
    uint64_t holder = thread;
    uint64_t offset;
    if (!clr_is_before_9(clr))
        TRY(layout_read_word(&clr->layout, CLR_THREAD_LOCALS, thread, &holder));
    TRY(layout_get(&clr->layout, clr_is_before_9(clr) ? CLR_THREAD_CONTEXT : CLR_LOCALS_CONTEXT,
                   &offset));
    *context = holder ? holder + offset : 0;
    return NULL;
}

static struct error *add_context(struct coreclr *clr, uint64_t thread, struct heap_map *map)
{
    uint64_t context;
    TRY(find_context(clr, thread, &context));
    return context ? gc_add_allocation_context(&clr->gc, context, map) : NULL;
}

struct error *clr_thread_allocated(void *instance, uint64_t id, uint64_t *bytes)
{
    struct coreclr *clr = instance;
    uint64_t thread;
    uint64_t context = 0;
    TRY(clr_thread_find(clr, id, &thread));
    if (thread)
        TRY(find_context(clr, thread, &context));
    return context ? gc_context_allocated(&clr->gc, context, bytes)
                   : error_create(ERROR_NOT_FOUND, "the thread has no allocation context");
}

struct error *clr_threads_add_contexts(struct coreclr *clr, struct heap_map *map)
{
    TRY(clr_threads_load(clr));
    vector_each (thread, &clr->threads.records)
        TRY(thread_buffers_go_on_without(clr->target, map, add_context(clr, thread->address, map)));
    return NULL;
}

// The record is Windows's EXCEPTION_RECORD, whose codes for the processor's faults all begin alike.
static struct error *find_fault(struct coreclr *clr, uint64_t dispatch, uint64_t *instruction)
{
    enum {
        FAULT_CODE_SHIFT = 16,
        FAULT_CODES = 0xc000
    };
    struct {
        uint32_t code;
        uint32_t flags;
        uint64_t previous;
        uint64_t address;
    } record;
    uint64_t address;
    TRY(layout_read_word(&clr->layout, CLR_EXCEPTION_RECORD, dispatch, &address));
    TRY(target_read(clr->target, address, sizeof(record), &record));
    if (record.code >> FAULT_CODE_SHIFT == FAULT_CODES)
        *instruction = record.address;
    return NULL;
}

struct error *clr_thread_exceptions(struct coreclr *clr, uint64_t thread,
                                    clr_dispatches *dispatches)
{
    uint64_t dispatch;
    TRY(layout_read_word(&clr->layout, CLR_THREAD_EXCEPTIONS, thread, &dispatch));
    struct list_guard guard = {.items = "exceptions"};
    while (dispatch) {
        TRY(list_guard_step(&guard, dispatch));
        struct clr_dispatch found = {.record = dispatch};
        TRY(layout_get(&clr->layout, CLR_EXCEPTION_HANDLE, &found.handle));
        found.handle += dispatch;
        if (clr_is_before_11(clr))
            TRY(target_read_word(clr->target, found.handle, &found.handle));
        TRY(error_keep_fatal(find_fault(clr, dispatch, &found.faulted_at)));
        TRY(vector_push(dispatches, found));
        TRY(layout_read_word(&clr->layout, CLR_EXCEPTION_PREVIOUS, dispatch, &dispatch));
    }
    return NULL;
}

// A thread has an object only once managed code has asked for it.
static struct error *read_object(struct coreclr *clr, uint64_t address,
                                 struct managed_thread *thread)
{
    struct heap *heap;
    uint64_t word;
    TRY(layout_read(&clr->layout, CLR_THREAD_MANAGED_ID, address, sizeof(uint32_t), &word));
    thread->managed_id = cell_unsigned(word);
    if (!error_consume(clr_read_global(clr, CLR_FINALIZER, &word)) && word == address)
        thread->role = "finalizer";
    TRY(layout_read_word(&clr->layout, CLR_THREAD_OBJECT, address, &word));
    TRY(target_read_word(clr->target, word, &thread->object));
    if (!thread->object)
        return NULL;
    TRY(program_heap(clr->program, &heap));
    return thread_object_read_name(heap, thread->object, heap_arena(heap), &thread->name);
}

struct error *clr_thread_describe(void *instance, uint64_t id, struct managed_thread *thread)
{
    struct coreclr *clr = instance;
    uint64_t address;
    AUTO_VECTOR clr_dispatches dispatches = {0};
    TRY(clr_thread_find(clr, id, &address));
    thread->is_managed = address != 0;
    if (!address)
        return NULL;
    TRY(error_keep_fatal(read_object(clr, address, thread)));
    TRY(clr_thread_exceptions(clr, address, &dispatches));
    uint64_t handle = dispatches.count ? dispatches.items[0].handle : 0;
    return handle ? target_read_word(clr->target, handle, &thread->exception) : NULL;
}

// To suspend a thread, the runtime swaps one of its return addresses for that of a stub.
struct error *clr_thread_restore_return(void *instance, const struct thread *thread, uint64_t slot,
                                        uint64_t *return_address)
{
    struct coreclr *clr = instance;
    uint64_t address;
    uint64_t state = 0;
    uint64_t hijacked = 0;
    if (!module_contains(clr->module, *return_address))
        return NULL;
    TRY(clr_thread_find(clr, thread->own_id, &address));
    if (address)
        TRY(read_state(clr, address, &state));
    if (state & STATE_HIJACKED)
        TRY(layout_read_word(&clr->layout, CLR_THREAD_HIJACKED_SLOT, address, &hijacked));
    // An epilogue may have loaded the stub's address into its register already.
    uint64_t stub = 0;
    if (hijacked && !slot)
        TRY(target_read_word(clr->target, hijacked, &stub));
    return hijacked && (hijacked == slot || stub == *return_address)
               ? layout_read_word(&clr->layout, CLR_THREAD_HIJACKED_RETURN, address, return_address)
               : NULL;
}

struct error *clr_threads_each_id(void *instance, thread_id_visitor *visit, void *context)
{
    struct coreclr *clr = instance;
    TRY(clr_threads_load(clr));
    vector_each (thread, &clr->threads.records) {
        uint64_t state;
        TRY(read_state(clr, thread->address, &state));
        if (!(state & STATE_REPORTED_DEAD))
            TRY(visit(context, thread->id));
    }
    return NULL;
}
