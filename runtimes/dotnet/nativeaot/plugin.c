#include "runtimes/dotnet/nativeaot/plugin.h"

#include "runtimes/dotnet/counters/counter_feed.h"
#include "runtimes/dotnet/counters/metric_names.h"
#include "runtimes/dotnet/gc/gc_roots.h"
#include "runtimes/dotnet/hangs/rules.h"
#include "runtimes/dotnet/hangs/tasks.h"
#include "runtimes/dotnet/library/exceptions.h"
#include "runtimes/dotnet/library/library_rules.h"
#include "runtimes/dotnet/nativeaot/hangs/crash.h"
#include "runtimes/dotnet/nativeaot/hangs/monitors.h"
#include "runtimes/dotnet/nativeaot/hangs/thread_objects.h"
#include "runtimes/dotnet/nativeaot/heap/roots.h"
#include "runtimes/dotnet/nativeaot/heap/slot_names.h"
#include "runtimes/dotnet/nativeaot/heap/stack_roots.h"
#include "runtimes/dotnet/nativeaot/live/following.h"
#include "runtimes/dotnet/nativeaot/types/delegates.h"
#include "runtimes/dotnet/nativeaot/types/method_names.h"
#include "runtimes/dotnet/nativeaot/types/origins.h"
#include "runtimes/dotnet/nativeaot/types/shapes.h"
#include "runtimes/dotnet/nativeaot/types/statics.h"
#include "runtimes/dotnet/nativeaot/types/type_list.h"
#include "runtimes/dotnet/nativeaot/types/unmangle.h"
#include "runtimes/dotnet/nativeaot/vm/contract.h"
#include "runtimes/dotnet/nativeaot/vm/debug_header.h"
#include "runtimes/dotnet/nativeaot/vm/faults.h"
#include "runtimes/dotnet/nativeaot/vm/method_table.h"
#include "runtimes/dotnet/nativeaot/vm/processor.h"
#include "runtimes/dotnet/nativeaot/vm/sections.h"
#include "runtimes/dotnet/nativeaot/vm/start_up.h"
#include "runtimes/dotnet/nativeaot/vm/system.h"
#include "runtimes/dotnet/nativeaot/vm/threads.h"
#include "runtimes/dotnet/recorder/recorder.h"
#include "runtimes/dotnet/regions/regions.h"

// This compilation unit holds all managed code; statics.c says what is wrong with it.
#define MANAGED_UNIT "il.cpp"

static struct error *detect(struct program *program, void **instance)
{
    struct module *module;
    uint64_t header;
    uint64_t descriptor;
    TRY(debug_header_find(program, &module, &header, &descriptor));
    if (!module)
        return NULL;
    struct nativeaot *aot = ALLOCATED(calloc(1, sizeof(*aot)));
    static const struct aot_system *const systems[] = {
        [SYSTEM_LINUX] = &aot_on_linux, [SYSTEM_WINDOWS] = &aot_on_windows};
    static const struct aot_processor *const processors[] = {
        [TARGET_X86_64] = &aot_on_x86_64, [TARGET_ARM64] = &aot_on_arm64};
    *aot = (struct nativeaot){.program = program,
                              .target = program_target(program),
                              .module = module,
                              .system = systems[target_system(program_target(program))],
                              .processor = processors[target_processor(program_target(program))],
                              .debug_header = header,
                              .descriptor = descriptor};
    module_distrust_unit(module, MANAGED_UNIT);
    *instance = aot;
    return NULL;
}

static void close_instance(void *instance)
{
    struct nativeaot *aot = instance;
    thread_table_clear(&aot->threads);
    statics_destroy(aot->statics);
    unmangler_destroy(aot->unmangler);
    method_names_destroy(aot->method_names);
    type_names_destroy(aot->type_names);
    metadata_destroy(aot->metadata);
    dotnet_gc_deinit(&aot->gc);
    layout_deinit(&aot->layout);
    map_deinit(&aot->shapes);
    published_deinit(&aot->published);
    arena_deinit(&aot->arena);
    free(aot);
}

static struct error *resolve(void *instance)
{
    struct nativeaot *aot = instance;
    TRY(aot->descriptor ? aot_contract_read(aot) : debug_header_read(aot));
    if (!aot->has_started)
        return error_create(
            ERROR_UNSUPPORTED,
            "the Native AOT runtime had not started yet; only the native commands work");
    if (!aot->full_version)
        aot->full_version = ALLOCATED(arena_format(&aot->arena, "%u", aot->version));
    struct layout_sources sources = {
        .find_published = published_find,
        .context = &aot->published,
        .module = aot->module,
        .version = aot->version,
    };
    TRY(layout_init(&aot->layout, aot_layout_sections, &sources));
    aot->layout.derive = start_up_derive_row;
    aot->layout.derive_context = aot;
    if (aot->descriptor)
        TRY(aot_contract_set_rows(aot));
    else
        layout_set(&aot->layout, AOT_DEBUG_HEADER, aot->debug_header, SOURCE_SEARCH);
    if (aot->debug_header && !aot->is_unknown_version)
        TRY(error_keep_fatal(start_up_find_version(aot)));
    TRY(method_table_resolve_format(aot));
    TRY(sections_resolve(aot));
    uint64_t variables;
    TRY(layout_get(&aot->layout, AOT_GC_VARIABLES, &variables));
    TRY(dotnet_gc_init(&aot->gc, aot->program, variables, &sources));

    // The runtime's own flag spans a pause a little more exactly than the collector's.
    struct symbol trap;
    if (!error_consume(module_find_symbol(aot->module, "RhpTrapThreads", &trap)))
        layout_set(&aot->gc.layout, GC_SUSPENDING, trap.address, SOURCE_SYMBOLS);
    return NULL;
}

static void invalidate(void *instance)
{
    struct nativeaot *aot = instance;
    thread_table_clear(&aot->threads);
}

static void describe(void *instance, struct runtime_description *description)
{
    const struct nativeaot *aot = instance;
    *description = (struct runtime_description){
        .title = ".NET Native AOT",
        .version = aot->full_version,
        .module = aot->module,
        .collector = gc_name(&aot->gc),
        .debug_file_adds = "names of fields, statics and native functions, and source lines",
        .is_unknown_version = aot->is_unknown_version,
    };
}

static struct error *list_layout(void *instance, layout_visitor *visit, void *context)
{
    struct nativeaot *aot = instance;
    TRY(layout_each(&aot->layout, visit, context));
    return layout_each(&aot->gc.layout, visit, context);
}

static struct error *read_machine(void *instance, struct machine *machine)
{
    struct nativeaot *aot = instance;
    uint64_t processors;
    TRY(gc_read_machine(&aot->gc, machine));
    TRY(layout_read(&aot->layout, AOT_PROCESSOR_COUNT, 0, sizeof(uint32_t), &processors));
    machine->cpu_count = cell_count(processors);
    return NULL;
}

static struct error *add_contexts(void *instance, struct heap_map *map)
{
    return threads_add_allocation_contexts(instance, map);
}

static struct error *map_heap(void *instance, struct heap_map *map)
{
    return gc_map_heap(instance, add_contexts, map);
}

// Types are among the module's variables, so they are there if its header was.
static struct error *salvage(void *instance, struct heap_map *map)
{
    const struct nativeaot *aot = instance;
    gc_describe_heap(map);
    return aot->type_manager_cell ? NULL : error_create(ERROR_NOT_FOUND, "the types are lost too");
}

static struct error *name_type(void *instance, const struct heap_type *type, const char **name)
{
    return type_name_of(instance, type->id, name);
}

static struct error *unwind_frame(void *instance, const struct thread *thread,
                                  const struct physical_frame *frame, struct caller *caller,
                                  bool *stepped)
{
    const struct nativeaot *aot = instance;
    if (aot->system->describes_every_frame)
        return NULL;
    TRY(fault_unwind(instance, thread, frame, caller, stepped));
    return *stepped ? NULL : aot->processor->unwind(instance, frame, caller, stepped);
}

static const struct setup_facet setup_facet = {
    .size = sizeof(struct setup_facet),
    .resolve = resolve,
    .describe = describe,
    .layout = list_layout,
    .machine = read_machine,
    .settings = gc_each_setting,
};

static const struct objects_facet objects_facet = {
    .size = sizeof(struct objects_facet),
    .shape_type = shape_of_type,
    .string = string_of_object,
    .entries = aot_entries,
    .summarise = aot_summarise,
    .callback_method = aot_callback_method,
    .statics = statics_each,
    .thread_statics = thread_statics_each,
    .type_names = aot_list_types,
    .supertypes = aot_list_supertypes,
    .type_origin = aot_type_origin,
    .loaders = aot_loaders_each,
    .library_rules = dotnet_library_rules,
};

static const struct code_facet code_facet = {
    .size = sizeof(struct code_facet),
    .name_function = method_name_at,
    .find_function = method_find,
    .function_bodies = method_bodies,
    .unwind = unwind_frame,
    .restore_return = thread_restore_return,
    .is_own_code = aot_is_own_code,
    .stack_roots = aot_stack_roots,
    .fatal_errors = crash_each_error,
    .is_exception = dotnet_is_exception,
    .exception_chain = aot_exception_chain,
};

static const struct collector_facet collector_facet = {
    .size = sizeof(struct collector_facet),
    .collection = gc_read_collection,
    .generations = gc_each_generation,
    .finalizable = gc_each_finalizable,
    .memory = gc_claim_memory,
    .salvage = salvage,
};

static const struct threads_facet threads_facet = {
    .size = sizeof(struct threads_facet),
    .describe_thread = thread_describe,
    .thread_ids = threads_each_id,
    .role_rules = dotnet_role_rules,
};

static const struct hangs_facet hangs_facet = {
    .size = sizeof(struct hangs_facet),
    .waits = aot_waits,
    .locks = aot_locks,
    .tasks = dotnet_tasks,
    .thread_pools = dotnet_thread_pools,
    .wait_rules = dotnet_wait_rules,
    .lock_rules = dotnet_lock_rules,
};

static struct error *open_counter_feed(void *instance, const struct counter_request *request,
                                       void **feed)
{
    struct error *error = dotnet_open_counter_feed(instance, request, feed);
    return error && error->code == ERROR_UNSUPPORTED
               ? error_wrap(error, "Native AOT reports its counters only if it is published with "
                                   "EventSourceSupport=true, and has a diagnostic socket")
               : error;
}

static const struct live_facet live_facet = {
    .size = sizeof(struct live_facet),
    .invalidate = invalidate,
    .next_start_up_stop = start_up_next_stop,
    .is_collecting = gc_is_collecting,
    .meter = gc_read_meter,
    .finished_collections = gc_each_finished,
    .collection_probes = gc_choose_probes,
    .read_probe = gc_read_probe,
    .survivor_probes = aot_survivor_probes,
    .follow_objects = aot_follow_objects,
    .allocation_probes = gc_allocation_probes,
    .read_allocation = gc_read_allocation,
    .describe_allocation = gc_describe_allocation,
    .thread_allocated = thread_read_allocated,
    .metrics = dotnet_metrics,
    .open_counter_feed = open_counter_feed,
    .close_counter_feed = dotnet_close_counter_feed,
    .read_counter_feed = dotnet_read_counter_feed,
};

const struct runtime nativeaot_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "nativeaot",
    .detect = detect,
    .close = close_instance,
    .map_heap = map_heap,
    .describe_type = method_table_describe,
    .scan = gc_scan,
    .name_type = name_type,
    .roots = roots_each,
    .setup = &setup_facet,
    .objects = &objects_facet,
    .code = &code_facet,
    .collector = &collector_facet,
    .threads = &threads_facet,
    .hangs = &hangs_facet,
    .live = &live_facet,
    .recorder = &nativeaot_recorder_facet,
};
