// An outside plugin that names the frame of jit.c's generated code, and steps out of it.

#include <core/plugin.h>

// This is as the target has it.
struct method {
    uint64_t name;
    uint64_t code;
    uint64_t size;
    uint64_t frame_size;
};

struct instance {
    struct target *target;
    struct method method;
    struct text name;
};

static void close_instance(void *context)
{
    struct instance *instance = context;
    text_deinit(&instance->name);
    free(instance);
}

static struct error *detect(struct program *program, void **result)
{
    uint64_t address;
    struct method method;
    AUTO_TEXT struct text name = {0};
    struct target *target = program_target(program);
    struct error *error = program_find_symbol(program, "jit_method", &address);
    if (error)
        return error_ignore(error, ERROR_NOT_FOUND);
    TRY(target_read(target, address, sizeof(method), &method));
    TRY(target_read_string(target, method.name, 100, &name));
    struct instance *instance = *result = ALLOCATED(malloc(sizeof(*instance)));
    *instance = (struct instance){target, method, name};
    name = (struct text){0};
    return NULL;
}

static bool is_generated(const struct instance *instance, uint64_t address)
{
    return address - instance->method.code < instance->method.size;
}

static struct error *name_function(void *context, uint64_t address, const struct symbol *symbol,
                                   struct function_name *function)
{
    const struct instance *instance = context;
    if (!symbol && is_generated(instance, address))
        *function = (struct function_name){
            .is_managed = true, .name = instance->name.data, .start = instance->method.code};
    return NULL;
}

static struct error *frame_sources(void *context, const struct physical_frame *frame,
                                   struct source_chain *chain)
{
    const struct instance *instance = context;
    if (!is_generated(instance, frame->address))
        return NULL;
    chain->positions[chain->count++] =
        (struct source_position){.function = "Script.shout", .file = "greet.script", .line = 7};
    chain->positions[chain->count++] = (struct source_position){
        .function = instance->name.data, .file = "greet.script", .line = 3};
    return NULL;
}

static struct error *unwind(void *context, const struct thread *thread,
                            const struct physical_frame *frame, struct caller *caller,
                            bool *stepped)
{
    (void)thread;
    const struct instance *instance = context;
    if (!is_generated(instance, frame->address))
        return NULL;
    uint64_t slot = frame->registers.values[X86_64_RSP] + instance->method.frame_size;
    uint64_t return_address;
    TRY(target_read_word(instance->target, slot, &return_address));
    *caller = (struct caller){.registers = frame->registers, .frame_address = slot + sizeof(slot)};
    registers_set(&caller->registers, X86_64_RIP, return_address);
    registers_set(&caller->registers, X86_64_RSP, caller->frame_address);
    *stepped = true;
    return NULL;
}

static const struct code_facet code = {
    .size = sizeof(struct code_facet),
    .name_function = name_function,
    .unwind = unwind,
    .frame_sources = frame_sources,
};

const struct runtime coredig_plugin = {
    .size = sizeof(struct runtime),
    .interface_version = RUNTIME_INTERFACE_VERSION,
    .name = "jit",
    .detect = detect,
    .close = close_instance,
    .code = &code,
};
