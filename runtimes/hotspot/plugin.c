#include "runtimes/hotspot/plugin.h"

#include "runtimes/hotspot/arm64/processor.h"
#include "runtimes/hotspot/attach/recorder.h"
#include "runtimes/hotspot/code/bodies.h"
#include "runtimes/hotspot/code/lambdas.h"
#include "runtimes/hotspot/code/points.h"
#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/concurrent/collector.h"
#include "runtimes/hotspot/concurrent/rows.h"
#include "runtimes/hotspot/exceptions/crash.h"
#include "runtimes/hotspot/exceptions/rows.h"
#include "runtimes/hotspot/exceptions/throwables.h"
#include "runtimes/hotspot/export/export.h"
#include "runtimes/hotspot/frames/emulator.h"
#include "runtimes/hotspot/frames/names.h"
#include "runtimes/hotspot/frames/rows.h"
#include "runtimes/hotspot/frames/unwind.h"
#include "runtimes/hotspot/hangs/executors.h"
#include "runtimes/hotspot/hangs/futures.h"
#include "runtimes/hotspot/hangs/locks.h"
#include "runtimes/hotspot/hangs/rows.h"
#include "runtimes/hotspot/hangs/rules.h"
#include "runtimes/hotspot/heap/allocations.h"
#include "runtimes/hotspot/heap/finalizers.h"
#include "runtimes/hotspot/heap/memory.h"
#include "runtimes/hotspot/heap/objects.h"
#include "runtimes/hotspot/heap/pause.h"
#include "runtimes/hotspot/heap/roots.h"
#include "runtimes/hotspot/heap/rows.h"
#include "runtimes/hotspot/heap/spaces.h"
#include "runtimes/hotspot/live/following.h"
#include "runtimes/hotspot/live/metric_names.h"
#include "runtimes/hotspot/live/rows.h"
#include "runtimes/hotspot/live/state.h"
#include "runtimes/hotspot/live/watching.h"
#include "runtimes/hotspot/objects/collections.h"
#include "runtimes/hotspot/objects/identity.h"
#include "runtimes/hotspot/objects/library_rules.h"
#include "runtimes/hotspot/objects/loaders.h"
#include "runtimes/hotspot/objects/memory_reader.h"
#include "runtimes/hotspot/objects/origins.h"
#include "runtimes/hotspot/objects/rows.h"
#include "runtimes/hotspot/objects/shapes.h"
#include "runtimes/hotspot/objects/statics.h"
#include "runtimes/hotspot/objects/summaries.h"
#include "runtimes/hotspot/objects/type_list.h"
#include "runtimes/hotspot/old_versions.h"
#include "runtimes/hotspot/stack_maps/frame_roots.h"
#include "runtimes/hotspot/stack_maps/locals.h"
#include "runtimes/hotspot/stack_maps/rows.h"
#include "runtimes/hotspot/stack_maps/thread_roots.h"
#include "runtimes/hotspot/virtual/chunk_roots.h"
#include "runtimes/hotspot/virtual/description.h"
#include "runtimes/hotspot/virtual/parked.h"
#include "runtimes/hotspot/virtual/resumed.h"
#include "runtimes/hotspot/virtual/rows.h"
#include "runtimes/hotspot/virtual/threads.h"
#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/configuration.h"
#include "runtimes/hotspot/vm/flags.h"
#include "runtimes/hotspot/vm/threads.h"
#include "runtimes/hotspot/vm/vm_structs.h"
#include "runtimes/hotspot/x86_64/processor.h"

static const struct jvm_processor *const processors[] = {
    [TARGET_X86_64] = &jvm_x86_64,
    [TARGET_ARM64] = &jvm_arm64,
};

static struct error *detect(struct program *program, void **instance)
{
    // The launcher has only its own library until it has chosen a JVM.
    struct module *module;
    if (error_consume(modules_find(program_modules(program), "libjvm", &module)) &&
        (!program_was_launched(program) ||
         error_consume(modules_find(program_modules(program), "libjli", &module))))
        return NULL;
    struct hotspot *jvm = ALLOCATED(calloc(1, sizeof(*jvm)));
    struct target *target = program_target(program);
    *jvm = (struct hotspot){.program = program,
                            .target = target,
                            .module = module,
                            .reader = &jvm_memory_reader,
                            .processor = processors[target_processor(target)],
                            .roles = *target_register_roles(target)};
    *instance = jvm;
    return NULL;
}

static void invalidate(void *instance)
{
    struct hotspot *jvm = instance;
    pause_forget(jvm);
    classes_forget(jvm);
    stack_maps_forget(jvm);
    concurrent_forget(jvm);
    code_points_trim(jvm);
    thread_table_clear(&jvm->threads);
}

static void close_instance(void *instance)
{
    struct hotspot *jvm = instance;
    invalidate(jvm);
    concurrent_close(jvm);
    map_deinit(&jvm->methods);
    map_deinit(&jvm->running_fields);
    code_points_destroy(jvm->code_points);
    emulator_destroy(jvm->emulator);
    resumptions_destroy(jvm->resumptions);
    free(jvm->watching);
    published_deinit(&jvm->counters);
    map_deinit(&jvm->causes);
    layout_deinit(&jvm->layout);
    published_deinit(&jvm->published);
    arena_deinit(&jvm->arena);
    free(jvm);
}

// Until JDK 8, HotSpot had two numbers of its own: 25.472 is that JDK's update 472.
static struct error *read_version(struct hotspot *jvm)
{
    enum {
        OWN_NUMBER_OF_8 = 25
    };
    uint64_t major;
    uint64_t minor;
    uint64_t update;
    TRY(layout_read(&jvm->layout, JVM_VERSION_MAJOR, 0, sizeof(int32_t), &major));
    TRY(layout_read(&jvm->layout, JVM_VERSION_MINOR, 0, sizeof(int32_t), &minor));
    if (jvm_has_row(jvm, JVM_VERSION_SECURITY)) {
        TRY(layout_read(&jvm->layout, JVM_VERSION_SECURITY, 0, sizeof(int32_t), &update));
    } else {
        major = major == OWN_NUMBER_OF_8 ? 8 : 7;
        update = minor;
        minor = 0;
    }
    jvm->version = jvm->layout.sources.version = (unsigned)major;
    jvm->update = (unsigned)update;
    jvm->full_version = ALLOCATED(
        arena_format(&jvm->arena, "%u.%u.%u", jvm->version, (unsigned)minor, jvm->update));
    return old_versions_adapt(jvm);
}

static bool has_jvm(const struct hotspot *jvm)
{
    return module_name_matches(module_name(jvm->module), "libjvm");
}

static struct error *not_started(void)
{
    return error_create(ERROR_UNSUPPORTED,
                        "the JVM had not started yet; only the native commands work");
}

static const struct layout_section *const layout_sections[JVM_SECTION_COUNT + 1] = {
    [JVM_VM_SECTION] = &jvm_vm_rows,
    [JVM_CODE_SECTION] = &jvm_code_rows,
    [JVM_FRAMES_SECTION] = &jvm_frames_rows,
    [JVM_STACK_MAPS_SECTION] = &jvm_stack_maps_rows,
    [JVM_VIRTUAL_SECTION] = &jvm_virtual_rows,
    [JVM_HEAP_SECTION] = &jvm_heap_rows,
    [JVM_OBJECTS_SECTION] = &jvm_objects_rows,
    [JVM_EXCEPTIONS_SECTION] = &jvm_exceptions_rows,
    [JVM_HANGS_SECTION] = &jvm_hangs_rows,
    [JVM_LIVE_SECTION] = &jvm_live_rows,
    [JVM_CONCURRENT_SECTION] = &jvm_concurrent_rows,
};

static struct error *resolve(void *instance)
{
    struct hotspot *jvm = instance;
    if (!has_jvm(jvm))
        return not_started();
    TRY(vm_structs_read(jvm, layout_sections));
    TRY(read_version(jvm));
    TRY(layout_read_word(&jvm->layout, JVM_KNOWN_OBJECT, 0, &jvm->object_class));
    TRY(layout_read_word(&jvm->layout, JVM_KNOWN_STRING, 0, &jvm->string_class));
    TRY(layout_read_word(&jvm->layout, JVM_KNOWN_CLASS, 0, &jvm->mirror_class));
    if (!jvm->mirror_class)
        return not_started();
    if (jvm->traits.has_untagged_handles)
        TRY(memory_find_heap(jvm, &jvm->reserved));
    uint64_t heap;
    TRY(configuration_read(jvm));
    TRY(layout_read_word(&jvm->layout, JVM_HEAP, 0, &heap));
    return concurrent_open(jvm, heap);
}

static void describe(void *instance, struct runtime_description *description)
{
    const struct hotspot *jvm = instance;
    *description = (struct runtime_description){
        .title = "HotSpot",
        .version = jvm->full_version,
        .collector = collector_name(jvm->collector),
        .module = jvm->module,
        .is_unknown_version = jvm->version != 0 && !jvm_is_known_version(jvm),
    };
}

static struct error *list_layout(void *instance, layout_visitor *visit, void *context)
{
    struct hotspot *jvm = instance;
    return layout_each(&jvm->layout, visit, context);
}

// The launcher looks up the entry points of the JVM that it has loaded, starts it, and has it load
// the main class. Its first call of a method that returns nothing is that of `main`.
static uint64_t next_start_up_stop(void *instance)
{
    struct hotspot *jvm = instance;
    struct module *module = jvm->module;
    struct symbol stop;
    if (jvm->mirror_class ||
        (!has_jvm(jvm) &&
         error_consume(modules_find(program_modules(jvm->program), "libc", &module))))
        return 0;
    const char *name = has_jvm(jvm) ? "jni_CallStaticVoidMethod" : "dlsym";
    return error_consume(module_find_symbol(module, name, &stop)) ? 0 : stop.address;
}

static const struct setup_facet setup_facet = {
    .size = sizeof(struct setup_facet),
    .resolve = resolve,
    .describe = describe,
    .layout = list_layout,
    .machine = flags_read_machine,
    .settings = flags_each,
    .identify = java_identify,
};

static const struct objects_facet objects_facet = {
    .size = sizeof(struct objects_facet),
    .shape_type = java_shape_type,
    .string = java_string,
    .entries = java_entries,
    .summarise = java_summarise,
    .callback_method = java_callback_method,
    .statics = java_statics_each,
    .type_names = java_list_types,
    .supertypes = java_list_supertypes,
    .type_origin = java_type_origin,
    .loaders = java_loaders_each,
    .export_heap = hprof_export,
    .library_rules = java_library_rules,
    .unlisted_references = chunk_each_reference,
};

static const struct code_facet code_facet = {
    .size = sizeof(struct code_facet),
    .name_function = java_name_function,
    .find_function = java_find_function,
    .function_bodies = java_function_bodies,
    .unwind = java_unwind,
    .frame_sources = java_frame_sources,
    .frame_locals = java_frame_locals,
    .is_own_code = java_is_own_code,
    .stack_roots = java_stack_roots,
    .fatal_errors = java_fatal_errors,
    .is_exception = java_is_exception,
    .exception_chain = java_exception_chain,
};

static const struct collector_facet collector_facet = {
    .size = sizeof(struct collector_facet),
    .collection = state_read_collection,
    .generations = state_each_generation,
    .finalizable = java_finalizable_each,
    .memory = java_claim_memory,
};

static const struct threads_facet threads_facet = {
    .size = sizeof(struct threads_facet),
    .describe_thread = java_thread_describe,
    .thread_ids = java_threads_each_id,
    .virtual_threads = java_virtual_threads,
    .parked_frames = java_parked_frames,
    .role_rules = java_role_rules,
    .sampled_parked_frames = java_sampled_parked_frames,
};

static const struct hangs_facet hangs_facet = {
    .size = sizeof(struct hangs_facet),
    .waits = java_waits,
    .locks = java_locks,
    .tasks = java_tasks,
    .thread_pools = java_thread_pools,
    .wait_rules = java_wait_rules,
    .lock_rules = java_lock_rules,
};

static const struct live_facet live_facet = {
    .size = sizeof(struct live_facet),
    .invalidate = invalidate,
    .next_start_up_stop = next_start_up_stop,
    .is_collecting = spaces_is_collecting,
    .meter = state_read_meter,
    .finished_collections = state_each_finished,
    .collection_probes = watching_choose_probes,
    .read_probe = watching_read_probe,
    .survivor_probes = following_choose_probes,
    .follow_objects = following_read_stop,
    .allocation_probes = java_allocation_probes,
    .read_allocation = java_read_allocation,
    .sample_parked = java_sample_parked,
    .describe_allocation = java_describe_allocation,
    .thread_allocated = state_thread_allocated,
    .metrics = java_metrics,
};

const struct runtime hotspot_runtime = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "hotspot",
    .detect = detect,
    .close = close_instance,
    .map_heap = spaces_map_heap,
    .describe_type = objects_describe_type,
    .scan = objects_scan,
    .name_type = java_name_type,
    .roots = java_roots_each,
    .setup = &setup_facet,
    .objects = &objects_facet,
    .code = &code_facet,
    .collector = &collector_facet,
    .threads = &threads_facet,
    .hangs = &hangs_facet,
    .live = &live_facet,
    .recorder = &jfr_recorder_facet,
};
