#include "runtimes/hotspot/allocations.h"

#include "core/arch/x86_64.h"
#include "core/stack/unwind.h"
#include "core/symbols/symbol_table.h"
#include "runtimes/hotspot/classes.h"
#include "runtimes/hotspot/threads.h"

struct stack_search {
    struct hotspot *jvm;
    uint64_t allocator;
    bool found;
};

static struct error *check_frame(void *context, const struct physical_frame *frame)
{
    struct stack_search *search = context;
    uint64_t inside = frame->address - frame->is_return_address;
    struct module *module = modules_at(search->jvm->program->modules, inside);
    struct symbol symbol;
    if (!module)
        return error_stop();
    if (module != search->jvm->module || failed(module_symbol_at(module, inside, &symbol)))
        return NULL;
    search->found = symbol.address == search->allocator;
    bool was_refused = equal(symbol.name, "report_java_out_of_memory");
    return search->found || was_refused ? error_stop() : NULL;
}

static struct error *search_stack(struct stack_search *search, const struct thread *thread)
{
    struct partial unread = {0};
    return error_keep_fatal(error_ignore(
        unwind(search->jvm->program, thread, check_frame, search, &unread), ERROR_STOP));
}

static struct error *is_called_from_java(struct hotspot *jvm, uint64_t thread, bool *called)
{
    uint64_t state;
    uint64_t in_vm;
    struct registers java;
    TRY(layout_read(&jvm->layout, JVM_THREAD_STATE, thread, sizeof(uint32_t), &state));
    TRY(layout_get(&jvm->layout, JVM_STATE_IN_VM, &in_vm));
    TRY(java_thread_last_frame(jvm, thread, &java));
    *called = state == in_vm && registers_have(&java, X86_64_RIP);
    return NULL;
}

struct error *java_is_allocating(struct hotspot *jvm, bool *allocating)
{
    struct stack_search search = {.jvm = jvm};
    bool has_symbols = !failed(layout_get(&jvm->layout, JVM_ALLOCATE, &search.allocator));
    TRY(thread_table_load(&jvm->threads, java_threads_list, jvm));
    vector_each (thread, &jvm->target->threads) {
        uint64_t record = thread_table_find(&jvm->threads, thread->own_id);
        if (!record || search.found)
            continue;
        if (has_symbols)
            TRY(search_stack(&search, thread));
        else if (!thread->signal.number)
            TRY(is_called_from_java(jvm, record, &search.found));
    }
    *allocating = search.found;
    return NULL;
}

struct error *java_allocation_probes(void *instance, struct allocation_probes *probes)
{
    struct hotspot *jvm = instance;
    probes->count = 2;
    TRY(error_wrap(layout_get(&jvm->layout, JVM_NEW_BUFFER, &probes->addresses[0]),
                   "a libjvm.so without symbols hides where it allocates"));
    return layout_get(&jvm->layout, JVM_OUTSIDE_BUFFER, &probes->addresses[1]);
}

// Both take the class first, and third the bytes of the buffer or the object.
struct error *java_read_allocation(void *instance, const struct thread *thread,
                                   struct allocation *allocation)
{
    struct java_class *class;
    allocation->bytes = thread->registers.values[X86_64_RDX];
    TRY(class_find(instance, thread->registers.values[X86_64_RDI], &class));
    allocation->type = class->name;
    return NULL;
}
