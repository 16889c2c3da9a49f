#include "core/formats/dwarf/call_frames.h"

#include <inttypes.h>

#include "core/formats/dwarf/location.h"
#include "core/formats/dwarf/reader.h"

enum {
    POPPED_BYTES = 64 // An epilogue pops no more than this.
};

struct call_frames {
    const struct loaded_image *image;
    Dwarf_CFI *eh_frame; // It is NULL if there is none.

    // Rules are cached by address, since threads tend to wait in the same few places.
    struct map rules;
};

struct error *call_frames_create(const struct loaded_image *image, const struct elf_file *binary,
                                 struct call_frames **result)
{
    *result = ALLOCATED(calloc(1, sizeof(**result)));
    (*result)->image = image;
    (*result)->eh_frame = binary ? dwarf_getcfi_elf(binary->elf) : NULL;
    return NULL;
}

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

// The rules stay NULL if there are none for the address.
static struct error *find_rules(struct call_frames *frames, struct debug_info *info,
                                uint64_t address, Dwarf_Frame **rules)
{
    *rules = map_get(&frames->rules, address);
    Dwarf_CFI *tables[] = {frames->eh_frame, info ? dwarf_getcfi(info->dwarf) : NULL};
    array_each (table, tables) {
        AUTO_FREE Dwarf_Frame *read = NULL;
        if (*rules || !*table ||
            dwarf_cfi_addrframe(*table, address - frames->image->bias, &read) != 0)
            continue;
        TRY(map_put(&frames->rules, address, read));
        *rules = TAKE(read);
    }
    return NULL;
}

static struct error *restore(const struct location_context *context, Dwarf_Frame *rules,
                             unsigned column, struct caller *caller)
{
    const struct arch *arch = context->target->arch;
    unsigned number = (unsigned)arch_register_of_dwarf(arch, column);
    struct registers *restored = &caller->registers;
    Dwarf_Op storage[3];
    struct location_program program = {0};
    if (dwarf_frame_register(rules, (int)column, storage, &program.operations, &program.count) != 0)
        return NULL;
    if (program.count == 0) {
        // A leaf keeps its return address in the link register. The outermost frame has none.
        bool is_leaf = number == arch->link && number != arch->pc && !program.operations;
        if (is_leaf && !registers_have(context->registers, number))
            return error_create(ERROR_NOT_FOUND, "its return address was not saved");
        // Some versions of libdw have the wrong defaults here, so the ABI decides.
        bool preserved = is_leaf || (arch->callee_saved | arch->saved_vectors) >> number & 1;
        if (preserved && registers_have(context->registers, number))
            registers_set(restored, number, context->registers->values[number]);
        return NULL;
    }
    struct location location;
    TRY(location_evaluate(context, &program, &location));
    if (number == arch->link && number != arch->pc && !location.is_value)
        caller->return_slot = location.number;
    // GCC leaves a register's rule as it is once an epilogue has popped it. A sample has nothing
    // from below the stack pointer, but the register then has its old value again.
    bool was_popped = !location.is_value && registers_have(context->registers, number) &&
                      (arch->callee_saved >> number & 1) && target_is_live(context->target) &&
                      context->registers->values[arch->sp] - location.number - 1 < POPPED_BYTES;
    if (was_popped)
        location.number = context->registers->values[number];
    else if (!location.is_value)
        TRY(target_read_word(context->target, location.number, &location.number));
    registers_set(restored, number, location.number);
    return NULL;
}

struct error *call_frames_find_caller(struct call_frames *frames, struct debug_info *info,
                                      uint64_t address, const struct registers *registers,
                                      struct caller *caller, bool *has_rule)
{
    Dwarf_Frame *rules;
    TRY(find_rules(frames, info, address, &rules));
    *has_rule = rules != NULL;
    if (!rules)
        return NULL;
    *caller = (struct caller){0};
    dwarf_frame_info(rules, NULL, NULL, &caller->was_interrupted);

    struct target *target = frames->image->target;
    struct location_context context = {
        .target = target, .bias = frames->image->bias, .registers = registers};
    struct location_program program = {0};
    struct location frame;
    if (dwarf_frame_cfa(rules, &program.operations, &program.count) != 0)
        program.count = 0;
    TRY(error_wrap(location_evaluate(&context, &program, &frame), "the frame cannot be found"));
    caller->frame_address = context.frame_address = frame.number;

    const struct arch *arch = target->arch;
    if (caller->was_interrupted)
        caller->signal_context = registers->values[arch->sp] + arch->kernel->context_offset;
    registers_set(&caller->registers, arch->sp, frame.number);
    for (unsigned number = 0; number < arch->unwound_registers; number++) {
        struct error *error = restore(&context, rules, number, caller);
        TRY(number == arch->link ? error : error_keep_fatal(error));
    }
    for (uint64_t left = arch->saved_vectors >> arch->first_vector; left; left &= left - 1)
        TRY(error_keep_fatal(restore(&context, rules,
                                     arch->first_vector_in_dwarf + (unsigned)__builtin_ctzll(left),
                                     caller)));
    registers_return(arch, &caller->registers);
    return NULL;
}
