#include "runtimes/dotnet/coreclr/plugin.h"
#include "runtimes/dotnet/coreclr/live/object_feed.h"
#include "runtimes/dotnet/counters/counter_feed.h"
#include "runtimes/dotnet/counters/metric_names.h"

#include "runtimes/dotnet/coreclr/code/bodies.h"
#include "runtimes/dotnet/coreclr/code/delegates.h"
#include "runtimes/dotnet/coreclr/code/method_names.h"
#include "runtimes/dotnet/coreclr/code/origins.h"
#include "runtimes/dotnet/coreclr/code/rows.h"
#include "runtimes/dotnet/coreclr/frames/unwind.h"
#include "runtimes/dotnet/coreclr/hangs/crash.h"
#include "runtimes/dotnet/coreclr/hangs/monitor_code.h"
#include "runtimes/dotnet/coreclr/hangs/monitors.h"
#include "runtimes/dotnet/coreclr/hangs/rows.h"
#include "runtimes/dotnet/coreclr/heap/roots.h"
#include "runtimes/dotnet/coreclr/heap/rows.h"
#include "runtimes/dotnet/coreclr/heap/stack_roots.h"
#include "runtimes/dotnet/coreclr/older/rows.h"
#include "runtimes/dotnet/coreclr/source/frame_sources.h"
#include "runtimes/dotnet/coreclr/source/locals.h"
#include "runtimes/dotnet/coreclr/source/pdb_search.h"
#include "runtimes/dotnet/coreclr/source/rows.h"
#include "runtimes/dotnet/coreclr/types/rows.h"
#include "runtimes/dotnet/coreclr/types/shapes.h"
#include "runtimes/dotnet/coreclr/types/statics.h"
#include "runtimes/dotnet/coreclr/types/type_list.h"
#include "runtimes/dotnet/coreclr/vm/contexts.h"
#include "runtimes/dotnet/coreclr/vm/discovery.h"
#include "runtimes/dotnet/coreclr/vm/loader_heaps.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"
#include "runtimes/dotnet/gc/gc_roots.h"
#include "runtimes/dotnet/hangs/rules.h"
#include "runtimes/dotnet/hangs/tasks.h"
#include "runtimes/dotnet/library/exceptions.h"
#include "runtimes/dotnet/library/library_rules.h"
#include "runtimes/dotnet/recorder/recorder.h"
#include "runtimes/dotnet/regions/regions.h"

static void invalidate(void *instance)
{
    struct coreclr *clr = instance;
    thread_table_clear(&clr->threads);
    clr_statics_destroy(TAKE(clr->statics));
    clr_contexts_destroy(TAKE(clr->contexts));
    map_deinit(&clr->value_types);
    map_deinit(&clr->assemblies.passing);
    map_deinit(&clr->signatures.passing);
    map_deinit(&clr->frame_sources.passing);
    map_deinit(&clr->types.passing);
    map_deinit(&clr->method_names.passing);
}

static void close_instance(void *instance)
{
    struct coreclr *clr = instance;
    invalidate(clr);
    pdbs_close(clr);
    assemblies_close(clr);
    map_deinit(&clr->signatures.lasting);
    map_deinit(&clr->frame_sources.lasting);
    map_deinit(&clr->assemblies.lasting);
    map_deinit(&clr->types.lasting);
    map_deinit(&clr->method_names.lasting);
    dotnet_gc_deinit(&clr->gc);
    layout_deinit(&clr->layout);
    published_deinit(&clr->published);
    arena_deinit(&clr->arena);
    free(clr);
}

static const struct clr_processor *const processors[] = {
    [TARGET_X86_64] = &clr_on_x86_64,
    [TARGET_ARM64] = &clr_on_arm64,
};

static struct error *detect(struct program *program, void **instance)
{
    struct coreclr *clr = ALLOCATED(calloc(1, sizeof(*clr)));
    *clr = (struct coreclr){.program = program, .target = program_target(program)};
    clr->processor = processors[target_processor(clr->target)];
    bool is_dotnet = false;
    struct error *error = discover_runtime(clr, &is_dotnet);
    if (error || !is_dotnet)
        close_instance(clr);
    else
        *instance = clr;
    return error;
}

static const struct layout_section *const layout_sections[CLR_SECTION_COUNT + 1] = {
    [CLR_VM_SECTION] = &clr_vm_rows,     [CLR_TYPES_SECTION] = &clr_types_rows,
    [CLR_CODE_SECTION] = &clr_code_rows, [CLR_SOURCE_SECTION] = &clr_source_rows,
    [CLR_HEAP_SECTION] = &clr_heap_rows, [CLR_HANGS_SECTION] = &clr_hangs_rows,
};

static struct error *resolve(void *instance)
{
    TRY(discover_layout(instance, layout_sections, clr_set_older_rows));
    if (clr_is_before_8(instance))
        clr_complete_older_rows(instance);
    return NULL;
}

static void describe(void *instance, struct runtime_description *description)
{
    const struct coreclr *clr = instance;
    *description = (struct runtime_description){
        .title = ".NET",
        .version = clr->full_version,
        .collector = gc_name(&clr->gc),
        .module = clr->module,
        .is_unknown_version = clr_is_unknown_version(clr),
        .has_unproven_module = clr->has_unproven_assembly,
        .refused_debug_file = clr->refused_pdb,
        .addresses_tell_sources = true,
    };
}

static struct error *list_layout(void *instance, layout_visitor *visit, void *context)
{
    struct coreclr *clr = instance;
    TRY(layout_each(&clr->layout, visit, context));
    return layout_each(&clr->gc.layout, visit, context);
}

static struct error *read_machine(void *instance, struct machine *machine)
{
    struct coreclr *clr = instance;
    uint64_t processors;
    TRY(gc_read_machine(&clr->gc, machine));
    TRY(layout_read(&clr->layout, CLR_PROCESSOR_COUNT, 0, sizeof(uint32_t), &processors));
    machine->cpu_count = cell_if(processors, cell_count(processors));
    return NULL;
}

static struct error *add_contexts(void *instance, struct heap_map *map)
{
    return clr_threads_add_contexts(instance, map);
}

static struct error *map_heap(void *instance, struct heap_map *map)
{
    return gc_map_heap(instance, add_contexts, map);
}

static struct error *list_settings(void *instance, setting_visitor *visit, void *context)
{
    const struct coreclr *clr = instance;
    if (clr->version < 7)
        return error_create(ERROR_UNSUPPORTED,
                            ".NET %s has no list of its collector's settings; `gc` and `machine` "
                            "show those in effect",
                            clr->full_version);
    return gc_each_setting(instance, visit, context);
}

static struct error *claim_memory(void *instance, claim_visitor *visit, void *context)
{
    AUTO_ERROR struct error *error = loader_heaps_claim(instance, visit, context);
    const struct coreclr *clr = instance;
    if (clr_is_before_8(clr))
        return error_create(ERROR_UNSUPPORTED,
                            "coredig cannot find the collector's tables on .NET %s, so they count "
                            "as unexplained",
                            clr->full_version);
    TRY(gc_claim_memory(instance, visit, context));
    return TAKE(error);
}

// Types are in the loader's heaps, which come before the runtime's library in a dump.
static struct error *salvage(void *instance, struct heap_map *map)
{
    const struct coreclr *clr = instance;
    gc_describe_heap(map);
    return clr->layout.rows && !clr_is_unknown_version(clr)
               ? NULL
               : error_create(ERROR_NOT_FOUND, "the layout of types is unknown");
}

static struct error *count_assembly(struct coreclr *clr, uint64_t module, void *context)
{
    (void)clr;
    (void)module;
    ++*(unsigned *)context;
    return NULL;
}

// A host loads the runtime, which loads the core library and then the program's assembly. To
// compile Main it opens one more file, so each `open` is a stop until then.
static uint64_t next_start_up_stop(void *instance)
{
    struct coreclr *clr = instance;
    unsigned assemblies = 0;
    if (clr->string_type && !error_consume(assemblies_each(clr, count_assembly, &assemblies)) &&
        assemblies > 1)
        return 0;
    struct module *library;
    struct symbol open;
    if (clr_is_unknown_version(clr) ||
        error_consume(modules_find(program_modules(clr->program), "libc", &library)) ||
        error_consume(module_find_symbol(library, "open", &open)))
        return 0;
    return open.address;
}

static const struct setup_facet setup_facet = {
    .size = sizeof(struct setup_facet),
    .resolve = resolve,
    .describe = describe,
    .layout = list_layout,
    .machine = read_machine,
    .settings = list_settings,
};

static const struct objects_facet objects_facet = {
    .size = sizeof(struct objects_facet),
    .shape_type = clr_shape_type,
    .string = clr_string,
    .entries = clr_entries,
    .summarise = clr_summarise,
    .callback_method = clr_callback_method,
    .statics = clr_statics_each,
    .thread_statics = clr_thread_statics_each,
    .type_names = clr_list_types,
    .supertypes = clr_list_supertypes,
    .type_origin = clr_type_origin,
    .loaders = clr_contexts_each,
    .library_rules = dotnet_library_rules,
};

static const struct code_facet code_facet = {
    .size = sizeof(struct code_facet),
    .name_function = clr_name_function,
    .find_function = clr_find_function,
    .function_bodies = clr_function_bodies,
    .unwind = clr_unwind,
    .restore_return = clr_thread_restore_return,
    .frame_sources = clr_frame_sources,
    .frame_locals = clr_frame_locals,
    .is_own_code = clr_is_own_code,
    .stack_roots = clr_stack_roots,
    .modules = assemblies_list,
    .module_debug_file = clr_module_debug_file,
    .fatal_errors = clr_crash_each_error,
    .is_exception = dotnet_is_exception,
    .exception_chain = clr_exception_chain,
};

static const struct collector_facet collector_facet = {
    .size = sizeof(struct collector_facet),
    .collection = gc_read_collection,
    .generations = gc_each_generation,
    .finalizable = gc_each_finalizable,
    .memory = claim_memory,
    .salvage = salvage,
};

static const struct threads_facet threads_facet = {
    .size = sizeof(struct threads_facet),
    .describe_thread = clr_thread_describe,
    .thread_ids = clr_threads_each_id,
    .role_rules = dotnet_role_rules,
};

static const struct hangs_facet hangs_facet = {
    .size = sizeof(struct hangs_facet),
    .waits = clr_waits,
    .locks = clr_locks,
    .tasks = dotnet_tasks,
    .thread_pools = dotnet_thread_pools,
    .wait_rules = dotnet_wait_rules,
    .lock_rules = dotnet_lock_rules,
};

static const struct live_facet live_facet = {
    .size = sizeof(struct live_facet),
    .invalidate = invalidate,
    .next_start_up_stop = next_start_up_stop,
    .is_collecting = gc_is_collecting,
    .meter = gc_read_meter,
    .finished_collections = gc_each_finished,
    .collection_probes = gc_choose_probes,
    .read_probe = gc_read_probe,
    .allocation_probes = gc_allocation_probes,
    .read_allocation = gc_read_allocation,
    .describe_allocation = gc_describe_allocation,
    .thread_allocated = clr_thread_allocated,
    .open_object_feed = clr_open_object_feed,
    .close_object_feed = clr_close_object_feed,
    .read_object_feed = clr_read_object_feed,
    .name_unnamed = clr_name_monitor_code,
    .metrics = dotnet_metrics,
    .open_counter_feed = dotnet_open_counter_feed,
    .close_counter_feed = dotnet_close_counter_feed,
    .read_counter_feed = dotnet_read_counter_feed,
};

const struct runtime coreclr_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "coreclr",
    .detect = detect,
    .close = close_instance,
    .map_heap = map_heap,
    .describe_type = clr_table_describe,
    .scan = gc_scan,
    .name_type = clr_name_type,
    .roots = clr_roots_each,
    .setup = &setup_facet,
    .objects = &objects_facet,
    .code = &code_facet,
    .collector = &collector_facet,
    .threads = &threads_facet,
    .hangs = &hangs_facet,
    .live = &live_facet,
    .recorder = &coreclr_recorder_facet,
};
