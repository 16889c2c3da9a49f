#include "core/formats/dwarf/call_frames.h"

#include <inttypes.h>

#include "core/formats/dwarf/location.h"
#include "core/formats/dwarf/reader.h"

struct call_frames {
    Dwarf_CFI *eh_frame; // NULL if there is none
    struct map rules;    // by address: threads tend to wait in the same few places
};

void call_frames_destroy(struct call_frames *frames)
{
    if (!frames)
        return;
    Dwarf_Frame *rules;
    for (size_t place = 0; (rules = map_next(&frames->rules, &place));)
        free(rules);
    map_deinit(&frames->rules);
    dwarf_cfi_end(frames->eh_frame);
    free(frames);
}

static struct error *read_rules(struct module *module, uint64_t address, Dwarf_Frame **rules)
{
    Dwarf_CFI *eh_frame = module->call_frames->eh_frame;
    if (eh_frame && dwarf_cfi_addrframe(eh_frame, address - module->bias, rules) == 0)
        return NULL;
    struct debug_info *info;
    TRY(debug_info_open(module, &info));
    Dwarf_CFI *debug_frame = info->dwarf ? dwarf_getcfi(info->dwarf) : NULL;
    if (debug_frame && dwarf_cfi_addrframe(debug_frame, address - module->bias, rules) == 0)
        return NULL;
    struct elf_file *binary;
    TRY(module_binary(module, &binary));
    return error_create(ERROR_NOT_FOUND, "%s has no unwind rule for 0x%" PRIx64, module->name,
                        address);
}

static struct error *find_rules(struct module *module, uint64_t address, Dwarf_Frame **rules)
{
    if (!module->call_frames) {
        module->call_frames = ALLOCATED(calloc(1, sizeof(struct call_frames)));
        struct elf_file *binary;
        if (!failed(module_binary(module, &binary)))
            module->call_frames->eh_frame = dwarf_getcfi_elf(binary->elf);
    }
    *rules = map_get(&module->call_frames->rules, address);
    if (*rules)
        return NULL;
    AUTO_FREE Dwarf_Frame *read = NULL;
    TRY(read_rules(module, address, &read));
    TRY(map_put(&module->call_frames->rules, address, read));
    *rules = TAKE(read);
    return NULL;
}

static struct error *restore(const struct location_context *context, Dwarf_Frame *rules,
                             unsigned number, struct registers *restored)
{
    Dwarf_Op storage[3];
    struct location_program program = {0};
    if (dwarf_frame_register(rules, (int)number, storage, &program.operations, &program.count) != 0)
        return NULL;
    if (program.count == 0) {
        // Some versions of libdw have the wrong defaults here, so the ABI decides.
        bool preserved = context->target->arch->callee_saved >> number & 1;
        if (preserved && registers_have(context->registers, number))
            registers_set(restored, number, context->registers->values[number]);
        return NULL;
    }
    struct location location;
    TRY(location_evaluate(context, &program, &location));
    if (!location.is_value)
        TRY(target_read_word(context->target, location.number, &location.number));
    registers_set(restored, number, location.number);
    return NULL;
}

struct error *module_find_caller(struct module *module, uint64_t address,
                                 const struct registers *registers, struct caller *caller)
{
    Dwarf_Frame *rules;
    TRY(find_rules(module, address, &rules));
    *caller = (struct caller){0};
    dwarf_frame_info(rules, NULL, NULL, &caller->was_interrupted);

    struct target *target = module->owner->target;
    struct location_context context = {
        .target = target, .bias = module->bias, .registers = registers};
    struct location_program program = {0};
    struct location frame;
    if (dwarf_frame_cfa(rules, &program.operations, &program.count) != 0)
        program.count = 0;
    TRY(error_wrap(location_evaluate(&context, &program, &frame), "the frame cannot be found"));
    caller->frame_address = context.frame_address = frame.number;

    const struct arch *arch = target->arch;
    if (caller->was_interrupted)
        caller->signal_context = registers->values[arch->sp];
    registers_set(&caller->registers, arch->sp, frame.number);
    for (unsigned number = 0; number < arch->unwound_registers; number++) {
        struct error *error = restore(&context, rules, number, &caller->registers);
        TRY(number == arch->pc ? error : error_keep_fatal(error));
    }
    return NULL;
}
