// Only the instructions of prologues and epilogues are run: whatever else a function does to a
// preserved register, its epilogue undoes. A call makes the link register unknown, so a path that
// runs on into another function, after a call that never returns, comes to nothing.

#include "runtimes/dotnet/nativeaot/arm64/returns.h"

#include "runtimes/dotnet/nativeaot/arm64/words.h"

enum {
    MOST_STEPS = 2048,
    SAVED_REGISTERS = ARM64_LR - ARM64_X19 + 1,
    LINKER_REGISTER = 16, // The linker's stubs add to this register, and then jump.
};

// A prologue that has yet to run will store a register here.
struct saving {
    uint64_t slot;
    uint64_t value;
    bool is_known;
};

struct path {
    struct registers registers;
    struct saving savings[SAVED_REGISTERS];
    uint64_t return_slot;
    bool has_set_frame;
    bool has_left_frame;
};

struct search {
    struct nativeaot *aot;
    VECTOR(struct path) paths; // These are the branches that have yet to be followed.
    struct map seen;
    enum way_out way;
};

static void search_deinit(struct search *search)
{
    vector_deinit(&search->paths);
    map_deinit(&search->seen);
}

static void set_if(bool is_known, struct registers *registers, unsigned number, uint64_t value)
{
    registers_set(registers, number, value);
    registers->known ^= (uint64_t)!is_known << number;
}

static void move_register(struct target *target, struct path *path, bool loads, unsigned number,
                          uint64_t slot)
{
    struct registers *registers = &path->registers;
    struct saving *saving = &path->savings[number - ARM64_X19];
    if (!loads) {
        if (!saving->slot)
            *saving =
                (struct saving){slot, registers->values[number], registers_have(registers, number)};
        return;
    }
    uint64_t value = saving->value;
    bool is_pending = saving->slot == slot;
    bool is_known =
        is_pending ? saving->is_known : !error_consume(target_read_word(target, slot, &value));
    set_if(is_known, registers, number, value);
    if (number == ARM64_LR)
        path->return_slot = is_pending ? 0 : slot;
}

static void apply_transfer(struct target *target, struct path *path,
                           const struct transfer *transfer)
{
    struct registers *registers = &path->registers;
    bool is_placed = (transfer->base == ARM64_SP || transfer->base == ARM64_FP) &&
                     registers_have(registers, transfer->base);
    uint64_t slot = registers->values[transfer->base] + (uint64_t)transfer->offset;
    registers->values[transfer->base] += is_placed ? (uint64_t)transfer->advance : 0;
    // A function may use the link register for other values, and load those too.
    path->has_left_frame |= is_placed && transfer->loads && transfer->count == 2 &&
                            transfer->registers[0] == ARM64_FP &&
                            transfer->registers[1] == ARM64_LR;
    for (unsigned i = 0; i < transfer->count; i++, slot += sizeof(slot)) {
        unsigned number = transfer->registers[i];
        if (number < ARM64_X19 || number > ARM64_LR)
            continue;
        if (is_placed)
            move_register(target, path, transfer->loads, number, slot);
        else if (transfer->loads)
            set_if(false, registers, number, 0);
    }
}

static void apply(struct search *search, struct path *path, uint32_t word)
{
    struct registers *registers = &path->registers;
    struct addition addition;
    struct transfer transfer;
    if (word_is_transfer(word, &transfer)) {
        apply_transfer(search->aot->target, path, &transfer);
    } else if (word_is_addition(word, &addition)) {
        bool is_known = (addition.source == ARM64_SP || addition.source == ARM64_FP) &&
                        registers_have(registers, addition.source);
        path->has_set_frame |= addition.result == ARM64_FP;
        if (addition.result == ARM64_SP || addition.result == ARM64_FP)
            set_if(is_known, registers, addition.result,
                   registers->values[addition.source] + (uint64_t)addition.amount);
    } else if (word_computes_stack_pointer(word)) {
        set_if(false, registers, ARM64_SP, 0);
    } else if (word_is_call(word)) {
        if (!path->has_set_frame)
            search->way = WAY_BY_FRAME;
        set_if(false, registers, ARM64_LR, 0);
    }
}

// A jump after an epilogue is a tail call. Any other jump through a register may be a switch's.
static bool leaves(struct module *module, const struct path *path, uint32_t word)
{
    struct addition before;
    if (word_is_jump(word))
        return path->has_left_frame;
    if (!word_is_indirect_jump(word))
        return word_is_return(word);
    uint64_t address = path->registers.values[ARM64_PC] - ARM64_INSTRUCTION_SIZE;
    return path->has_left_frame || (word_is_addition(word_at(module, address), &before) &&
                                    before.result == LINKER_REGISTER);
}

// A prologue that saves a link register which a call has overwritten is another function's.
static bool goes_on(const struct path *path, uint32_t word)
{
    struct transfer transfer;
    bool traps = word >> 16 == 0 || (word & 0xffe0001f) == 0xd4200000;
    bool saves_link = word_is_transfer(word, &transfer) && !transfer.loads && transfer.count > 0 &&
                      transfer.registers[transfer.count - 1] == ARM64_LR;
    return !traps && !word_is_indirect_jump(word) &&
           (!saves_link || registers_have(&path->registers, ARM64_LR));
}

static struct error *follow_path(struct search *search, struct path *path)
{
    struct registers *registers = &path->registers;
    uint64_t *address = &registers->values[ARM64_PC];
    while (search->seen.count < MOST_STEPS && *address && !map_get(&search->seen, *address)) {
        uint32_t word = word_at(search->aot->module, *address);
        if (leaves(search->aot->module, path, word)) {
            if (registers_have(registers, ARM64_LR) && registers_have(registers, ARM64_SP))
                search->way = WAY_FOUND;
            break;
        }
        if (!goes_on(path, word))
            break;
        TRY(map_put(&search->seen, *address, search));
        apply(search, path, word);
        uint64_t target = word_branch_target(word, *address);
        if (target && !word_is_jump(word)) {
            TRY(vector_push(&search->paths, *path));
            vector_last(&search->paths)->registers.values[ARM64_PC] = target;
        }
        *address = word_is_jump(word) ? target : *address + ARM64_INSTRUCTION_SIZE;
    }
    return NULL;
}

struct error *follow_to_return(struct nativeaot *aot, const struct physical_frame *frame,
                               struct caller *caller, enum way_out *way)
{
    CLEANUP(search_deinit)
    struct search search = {.aot = aot,
                            .way = frame->is_return_address ? WAY_BY_FRAME : WAY_UNKNOWN};
    struct path path = {.registers = frame->registers};
    uint64_t preserved = target_callee_saved(aot->target) | UINT64_C(1) << ARM64_SP;
    path.registers.known &= preserved | (uint64_t)!frame->is_return_address << ARM64_LR;
    TRY(vector_push(&search.paths, path));
    while (search.way != WAY_FOUND && search.paths.count > 0) {
        path = search.paths.items[--search.paths.count];
        TRY(follow_path(&search, &path));
    }
    *way = search.way;
    if (*way != WAY_FOUND)
        return NULL;
    *caller = (struct caller){.registers = path.registers,
                              .frame_address = path.registers.values[ARM64_SP],
                              .return_slot = path.return_slot};
    caller->registers.known &= preserved;
    registers_set(&caller->registers, ARM64_PC, path.registers.values[ARM64_LR]);
    return NULL;
}
