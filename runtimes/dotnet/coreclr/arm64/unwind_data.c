// A record has a header, a word for each epilogue, the codes, and perhaps a routine's address.

#include "runtimes/dotnet/coreclr/arm64/unwind_data.h"

#include <inttypes.h>
#include <limits.h>

enum {
    SLOT = sizeof(uint64_t),
    STACK_UNIT = 16,
    FIRST_SAVED_VECTOR = ARM64_V0 + 8,
    LAST_SAVED_VECTOR = ARM64_V0 + 15,
};

struct header {
    uint32_t length : 18; // Lengths and places in the code count instructions.
    uint32_t version : 2;
    uint32_t has_routine : 1;
    uint32_t ends_with_epilogue : 1;
    uint32_t epilogues : 5; // If it ends with its only epilogue, this is that one's first code.
    uint32_t code_words : 5;
};

// This follows a header whose last two members are 0.
struct extension {
    uint16_t epilogues;
    uint8_t code_words;
    uint8_t unused;
};

struct epilogue {
    uint32_t start : 18;
    uint32_t unused : 4;
    uint32_t first_code : 10;
};

struct unwind_record {
    struct header header;
    uint64_t epilogues;
    size_t epilogue_count;
    size_t last_epilogue_code;
    uint64_t codes;
    size_t codes_size;
};

enum packing {
    NOT_PACKED,
    PACKED_FUNCTION,
    PACKED_FRAGMENT,
};

enum chain {
    KEEPS_LINK,
    SAVES_LINK,
    SIGNS_AND_CHAINS,
    CHAINS,
};

struct packed {
    uint32_t packing : 2;
    uint32_t length : 11;
    uint32_t vectors : 3; // Unless it is 0, one more than this are saved.
    uint32_t integers : 4;
    uint32_t stores_arguments : 1;
    uint32_t chain : 2;
    uint32_t frame_size : 9;
};

enum code {
    SAVE_FIRST_PAIR = 0x20,
    ALLOCATE_MEDIUM = 0xc0,
    SAVE_PAIR = 0xc8,
    ALLOCATE_LARGE = 0xe0,
    SET_FRAME = 0xe1,
    SET_FRAME_ABOVE = 0xe2,
    NO_CHANGE = 0xe3,
    END = 0xe4,
    END_OF_OWN = 0xe5,
    SAVE_NEXT_PAIR = 0xe6,
    SIGN_LINK = 0xfc,
};

enum partner {
    ALONE,
    WITH_NEXT,
    WITH_LINK, // The code then counts registers by twos.
};

// After its first bits, such a code has a register's distance from `first`, and a count of slots.
static const struct saving_code {
    uint8_t lowest;
    uint8_t highest;
    uint8_t first;
    uint8_t register_bits;
    uint8_t slot_bits;
    uint8_t partner;
    bool allocates; // The instruction first lowers the stack pointer by those slots.
    uint8_t added_slots;
} saving_codes[] = {
    {0x20, 0x3f, ARM64_X19, 0, 5, WITH_NEXT, true, 0},
    {0x40, 0x7f, ARM64_FP, 0, 6, WITH_NEXT, false, 0},
    {0x80, 0xbf, ARM64_FP, 0, 6, WITH_NEXT, true, 1},
    {0xc8, 0xcb, ARM64_X19, 4, 6, WITH_NEXT, false, 0},
    {0xcc, 0xcf, ARM64_X19, 4, 6, WITH_NEXT, true, 1},
    {0xd0, 0xd3, ARM64_X19, 4, 6, ALONE, false, 0},
    {0xd4, 0xd5, ARM64_X19, 4, 5, ALONE, true, 1},
    {0xd6, 0xd7, ARM64_X19, 3, 6, WITH_LINK, false, 0},
    {0xd8, 0xd9, FIRST_SAVED_VECTOR, 3, 6, WITH_NEXT, false, 0},
    {0xda, 0xdb, FIRST_SAVED_VECTOR, 3, 6, WITH_NEXT, true, 1},
    {0xdc, 0xdd, FIRST_SAVED_VECTOR, 3, 6, ALONE, false, 0},
    {0xde, 0xde, FIRST_SAVED_VECTOR, 3, 5, ALONE, true, 1},
};

static const struct unwind_step no_change = {.registers = {NO_REGISTER, NO_REGISTER}};

static struct error *malformed(uint64_t base, struct runtime_function function)
{
    return error_create(ERROR_CORRUPT, "the unwind data for 0x%" PRIx64 " are malformed",
                        base + function.start);
}

static enum packing packing_of(uint64_t unwind_data)
{
    return (enum packing)(unwind_data % sizeof(uint32_t));
}

static struct packed packed_of(struct runtime_function function)
{
    struct packed packed;
    memcpy(&packed, &function.unwind_data, sizeof(packed));
    return packed;
}

static struct error *read_record(struct pe_memory memory, uint64_t address,
                                 struct unwind_record *record)
{
    struct header header;
    TRY(memory.read(memory.context, address, sizeof(header), &header));
    if (header.version != 0)
        return error_create(ERROR_CORRUPT, "the unwind data at 0x%" PRIx64 " are malformed",
                            address);
    struct extension counts = {header.epilogues, header.code_words, 0};
    *record = (struct unwind_record){.header = header, .epilogues = address + sizeof(header)};
    if (!counts.epilogues && !counts.code_words) {
        TRY(memory.read(memory.context, record->epilogues, sizeof(counts), &counts));
        record->epilogues += sizeof(counts);
    }
    if (header.ends_with_epilogue)
        record->last_epilogue_code = counts.epilogues;
    else
        record->epilogue_count = counts.epilogues;
    record->codes = record->epilogues + record->epilogue_count * sizeof(struct epilogue);
    record->codes_size = counts.code_words * sizeof(uint32_t);
    return NULL;
}

struct error *arm64_read_function(struct pe_memory memory, uint64_t base, uint64_t entry,
                                  struct runtime_function *function, bool *is_fragment)
{
    struct arm64_function_entry stored;
    TRY(memory.read(memory.context, entry, sizeof(stored), &stored));
    *function = (struct runtime_function){.start = stored.start, .unwind_data = stored.unwind_data};
    uint32_t length = packed_of(*function).length;
    *is_fragment = packing_of(stored.unwind_data) == PACKED_FRAGMENT;
    if (packing_of(stored.unwind_data) == NOT_PACKED) {
        struct unwind_record record = {0};
        uint8_t first_code;
        TRY(read_record(memory, base + stored.unwind_data, &record));
        TRY(memory.read(memory.context, record.codes, sizeof(first_code), &first_code));
        length = record.header.length;
        *is_fragment = first_code == END_OF_OWN;
    }
    function->end = stored.start + length * ARM64_INSTRUCTION_SIZE;
    return NULL;
}

struct error *arm64_find_gc_info(struct pe_memory memory, uint64_t unwind_data, uint64_t *gc_info)
{
    struct unwind_record record = {0};
    if (packing_of(unwind_data) != NOT_PACKED)
        return error_create(ERROR_CORRUPT, "a method with packed unwind data has no GC info");
    TRY(read_record(memory, unwind_data, &record));
    *gc_info = record.codes + record.codes_size + record.header.has_routine * sizeof(uint32_t);
    return NULL;
}

// A code of several bytes has its highest bits first.
static uint32_t take_rest(struct cursor *codes, uint32_t code, unsigned more_bytes)
{
    for (unsigned i = 0; i < more_bytes; i++)
        code = code << CHAR_BIT | (uint32_t)cursor_unsigned(codes, 1);
    return code;
}

static struct unwind_step take_saving(struct cursor *codes, const struct saving_code *form,
                                      uint32_t first_byte)
{
    uint32_t code = take_rest(codes, first_byte, first_byte >= SAVE_PAIR);
    uint32_t bytes = (uint32_t)(zero_extend(code, form->slot_bits) + form->added_slots) * SLOT;
    uint32_t distance = code >> form->slot_bits & ((1U << form->register_bits) - 1);
    uint8_t first = (uint8_t)(form->first + distance * (form->partner == WITH_LINK ? 2 : 1));
    uint8_t second = form->partner == WITH_NEXT   ? first + 1
                     : form->partner == WITH_LINK ? ARM64_LR
                                                  : NO_REGISTER;
    return (struct unwind_step){{first, second},
                                .offset = form->allocates ? 0 : bytes,
                                .released = form->allocates ? bytes : 0};
}

static bool take_step(struct cursor *codes, uint32_t code, struct unwind_step *step)
{
    *step = no_change;
    array_each (form, saving_codes) {
        if (code >= form->lowest && code <= form->highest) {
            *step = take_saving(codes, form, code);
            return step->registers[0] + (form->partner == WITH_NEXT) <=
                   (form->first < ARM64_V0 ? ARM64_LR : LAST_SAVED_VECTOR);
        }
    }
    if (code < SAVE_FIRST_PAIR)
        step->released = code * STACK_UNIT;
    else if (code < SAVE_PAIR)
        step->released = take_rest(codes, code - ALLOCATE_MEDIUM, 1) * STACK_UNIT;
    else if (code == ALLOCATE_LARGE)
        step->released = take_rest(codes, 0, 3) * STACK_UNIT;
    else if (code == SET_FRAME_ABOVE)
        step->offset = take_rest(codes, 0, 1) * SLOT;
    else if (code != SET_FRAME && code != NO_CHANGE && code != SIGN_LINK)
        return false;
    step->sets_frame = code == SET_FRAME || code == SET_FRAME_ABOVE;
    return true;
}

// The steps before the last each save the pair after that of the step that follows them.
static bool fill_next_pairs(struct unwind_steps *steps, size_t count)
{
    for (size_t i = steps->count - 1; count > 0; i--, count--) {
        struct unwind_step later = steps->items[i];
        uint8_t last = later.registers[1] + 2;
        if (later.registers[1] != later.registers[0] + 1 ||
            last > (later.registers[0] < ARM64_V0 ? ARM64_LR : LAST_SAVED_VECTOR))
            return false;
        steps->items[i - 1] =
            (struct unwind_step){{last - 1, last}, .offset = later.offset + 2 * SLOT};
    }
    return true;
}

static bool decode_steps(struct cursor codes, struct unwind_steps *steps)
{
    size_t next_pairs = 0;
    steps->count = 0;
    steps->own_count = SIZE_MAX;
    while (cursor_has_more(&codes) && steps->count < MOST_UNWIND_STEPS) {
        uint32_t code = (uint32_t)cursor_unsigned(&codes, 1);
        if (code == END || code == END_OF_OWN) {
            steps->own_count = min_u64(steps->own_count, steps->count);
            if (code == END || next_pairs > 0)
                return next_pairs == 0;
        } else if (code == SAVE_NEXT_PAIR) {
            steps->count++;
            next_pairs++;
        } else if (take_step(&codes, code, &steps->items[steps->count++]) &&
                   fill_next_pairs(steps, next_pairs)) {
            next_pairs = 0;
        } else {
            return false;
        }
    }
    return false;
}

static struct error *read_steps(struct pe_memory memory, const struct unwind_record *record,
                                size_t first_code, struct unwind_steps *steps)
{
    uint8_t codes[UINT8_MAX * sizeof(uint32_t)];
    if (first_code < record->codes_size) {
        TRY(memory.read(memory.context, record->codes, record->codes_size, codes));
        if (decode_steps(cursor_at((struct bytes){codes, record->codes_size}, first_code), steps))
            return NULL;
    }
    return error_create(ERROR_CORRUPT, "the unwind codes at 0x%" PRIx64 " are malformed",
                        record->codes);
}

// Packed data describe a prologue in its own order, so each step goes before the others.
static void add_step(struct unwind_steps *steps, struct unwind_step step)
{
    memmove(steps->items + 1, steps->items, steps->count++ * sizeof(step));
    steps->items[0] = step;
}

static void add_allocation(struct unwind_steps *steps, uint32_t bytes)
{
    if (bytes > 0)
        add_step(steps, (struct unwind_step){{NO_REGISTER, NO_REGISTER}, .released = bytes});
}

// The first store makes the whole of the area for registers, whose size it takes from `unmade`.
static void add_store(struct unwind_steps *steps, unsigned first, unsigned second, uint32_t offset,
                      uint32_t *unmade)
{
    add_step(steps, (struct unwind_step){
                        {(uint8_t)first, (uint8_t)second}, .offset = offset, .released = *unmade});
    *unmade = 0;
}

// This adds the steps that save registers, and returns the size of their area.
static uint32_t add_saving(struct packed packed, bool is_prologue, struct unwind_steps *steps)
{
    enum {
        ARGUMENT_REGISTERS = 8
    };
    uint32_t integers = (uint32_t)packed.integers + (packed.chain == SAVES_LINK);
    uint32_t vectors = (uint32_t)packed.vectors + (packed.vectors > 0);
    uint32_t arguments = packed.stores_arguments * ARGUMENT_REGISTERS;
    uint32_t size =
        (uint32_t)align_up((uint64_t)(integers + vectors + arguments) * SLOT, STACK_UNIT);
    uint32_t unmade = size;
    for (uint32_t i = 0; i < integers; i += 2) {
        unsigned second = i + 1 < packed.integers ? ARM64_X19 + i + 1 : ARM64_LR;
        add_store(steps, i < packed.integers ? ARM64_X19 + i : ARM64_LR,
                  i + 1 < integers ? second : NO_REGISTER, i * SLOT, &unmade);
    }
    for (uint32_t i = 0; i < vectors; i += 2)
        add_store(steps, FIRST_SAVED_VECTOR + i,
                  i + 1 < vectors ? FIRST_SAVED_VECTOR + i + 1 : NO_REGISTER, (integers + i) * SLOT,
                  &unmade);
    for (uint32_t i = 0; i < arguments && (is_prologue || unmade); i += 2)
        add_store(steps, NO_REGISTER, NO_REGISTER, 0, &unmade);
    return size;
}

// An epilogue neither loads the arguments, nor sets the stack pointer from the frame pointer.
static bool expand_packed(struct packed packed, bool is_prologue, struct unwind_steps *steps)
{
    enum {
        LARGEST_INDEX = 512,
        LARGEST_SUBTRACTION = 4080,
    };
    steps->count = 0;
    if (packed.packing > PACKED_FRAGMENT || ARM64_X19 + packed.integers > ARM64_FP)
        return false;
    if (packed.chain == SIGNS_AND_CHAINS)
        add_step(steps, no_change);
    uint32_t saved = add_saving(packed, is_prologue, steps);
    uint32_t size = packed.frame_size * STACK_UNIT;
    uint32_t locals = size - saved;
    bool chains = packed.chain >= SIGNS_AND_CHAINS;
    if (!chains || locals > LARGEST_INDEX) {
        add_allocation(steps, (uint32_t)min_u64(locals, LARGEST_SUBTRACTION));
        add_allocation(steps, locals - (uint32_t)min_u64(locals, LARGEST_SUBTRACTION));
        locals = 0;
    }
    if (chains)
        add_store(steps, ARM64_FP, ARM64_LR, 0, &locals);
    if (chains && is_prologue)
        add_step(steps, (struct unwind_step){{NO_REGISTER, NO_REGISTER}, .sets_frame = true});
    steps->own_count = packed.packing == PACKED_FRAGMENT ? 0 : steps->count;
    return saved <= size;
}

struct error *arm64_read_prologue(struct pe_memory memory, uint64_t base,
                                  struct runtime_function function, struct unwind_steps *steps)
{
    struct unwind_record record = {0};
    if (packing_of(function.unwind_data) != NOT_PACKED)
        return expand_packed(packed_of(function), true, steps) ? NULL : malformed(base, function);
    TRY(read_record(memory, base + function.unwind_data, &record));
    return read_steps(memory, &record, 0, steps);
}

// This finds the last epilogue that starts at the instruction or before it. They are in order.
static struct error *find_latest_epilogue(struct pe_memory memory,
                                          const struct unwind_record *record, uint64_t instruction,
                                          struct epilogue *latest, bool *is_found)
{
    for (size_t low = 0, high = record->epilogue_count; low < high;) {
        size_t middle = low + (high - low) / 2;
        struct epilogue epilogue;
        TRY(memory.read(memory.context, record->epilogues + middle * sizeof(epilogue),
                        sizeof(epilogue), &epilogue));
        if (epilogue.start > instruction) {
            high = middle;
        } else {
            low = middle + 1;
            *latest = epilogue;
            *is_found = true;
        }
    }
    return NULL;
}

// An epilogue has an instruction for each step, and then one that leaves.
struct error *arm64_find_epilogue(struct pe_memory memory, uint64_t base,
                                  struct runtime_function function, uint64_t instruction,
                                  struct unwind_steps *steps, size_t *done)
{
    struct packed packed = packed_of(function);
    struct epilogue listed = {0};
    bool is_listed = false;
    *done = SIZE_MAX;
    if (packed.packing == NOT_PACKED) {
        struct unwind_record record = {0};
        TRY(read_record(memory, base + function.unwind_data, &record));
        TRY(find_latest_epilogue(memory, &record, instruction, &listed, &is_listed));
        if (!is_listed && !record.header.ends_with_epilogue)
            return NULL;
        TRY(read_steps(memory, &record, is_listed ? listed.first_code : record.last_epilogue_code,
                       steps));
    } else if (packed.packing != PACKED_FUNCTION || !expand_packed(packed, false, steps)) {
        return NULL;
    }
    uint64_t length = (function.end - function.start) / ARM64_INSTRUCTION_SIZE;
    uint64_t start = is_listed ? listed.start : length - steps->own_count - 1;
    if (instruction >= start && instruction - start <= steps->own_count)
        *done = instruction - start;
    return NULL;
}
