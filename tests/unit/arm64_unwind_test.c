// These tests run prologues and epilogues an instruction at a time, and step out of the frame at
// each. The unwind data are what llvm-mc makes of the same instructions, or follow the format's
// documentation where it makes none.

#include "runtimes/dotnet/coreclr/arm64/unwind.h"

#include "runtimes/dotnet/coreclr/arm64/unwind_data.h"
#include "tests/unit/unit.h"

enum {
    CODE = 0x100,
    UNWIND_DATA = 0x1000,
    STACK_TOP = 0x20000,
    FIRST_VALUE = 0x7000,
};

#define RETURN 0xd65f03c0

struct machine_state {
    uint8_t memory[STACK_TOP];
    struct registers registers;
};

struct sample {
    uint32_t code[20];
    uint32_t packed;
    uint8_t record[32];
    uint32_t inherited; // The function begins with so many bytes of its frame made.
};

static struct error *read_memory(void *context, uint64_t address, size_t size, void *buffer)
{
    const struct machine_state *machine = context;
    if (address > sizeof(machine->memory) - size)
        return error_fault(address, "is outside the machine");
    memcpy(buffer, machine->memory + address, size);
    return NULL;
}

// A register that has been stored is free for other use, and so is a slot that has been loaded.
static void transfer(struct machine_state *machine, uint32_t word, unsigned field, uint64_t address)
{
    uint64_t *value = &machine->registers.values[(field & 31) + (word >> 26 & 1 ? ARM64_V0 : 0)];
    bool loads = word >> 22 & 1;
    void *from = loads ? (void *)(machine->memory + address) : value;
    memcpy(loads ? (void *)value : machine->memory + address, from, sizeof(*value));
    memset(from, 0, sizeof(*value));
}

static void execute(struct machine_state *machine, uint32_t word)
{
    uint64_t *values = machine->registers.values;
    uint64_t *base = &values[word >> 5 & 31];
    bool is_pair = (word & 0x3a000000) == 0x28000000;
    if ((word & 0xbf800000) == 0x91000000) {
        uint64_t amount = (uint64_t)(word >> 10 & 0xfff) << (word >> 22 & 1) * 12;
        values[word & 31] = word >> 30 & 1 ? *base - amount : *base + amount;
    } else if ((word & 0xfb000000) == 0xf9000000) {
        transfer(machine, word, word, *base + (uint64_t)(word >> 10 & 0xfff) * 8);
    } else if (is_pair || (word & 0xfb000000) == 0xf8000000) {
        unsigned mode = word >> (is_pair ? 23 : 10) & 3;
        uint64_t moved = *base + (uint64_t)(is_pair ? sign_extend(word >> 15, 7) * 8
                                                    : sign_extend(word >> 12, 9));
        transfer(machine, word, word, mode == 1 ? *base : moved);
        if (is_pair)
            transfer(machine, word, word >> 10, (mode == 1 ? *base : moved) + 8);
        if (mode & 1)
            *base = moved;
    }
}

static void enter(struct machine_state *machine, uint32_t inherited)
{
    for (unsigned number = 0; number < MOST_REGISTERS; number++)
        registers_set(&machine->registers, number, FIRST_VALUE + number);
    machine->registers.values[ARM64_SP] = STACK_TOP - inherited;
}

static void check_caller(const struct caller *caller)
{
    for (unsigned number = 0; number < MOST_REGISTERS; number++) {
        bool is_preserved =
            (number >= ARM64_X19 && number <= ARM64_FP) || number - (ARM64_V0 + 8) < 8;
        assert_int_equal(registers_have(&caller->registers, number),
                         is_preserved || number == ARM64_SP || number == ARM64_PC);
        if (is_preserved)
            assert_int_equal(caller->registers.values[number], FIRST_VALUE + number);
    }
    assert_int_equal(caller->registers.values[ARM64_PC], FIRST_VALUE + ARM64_LR);
    assert_int_equal(caller->registers.values[ARM64_SP], STACK_TOP);
}

static struct runtime_function load(struct machine_state *machine, const struct sample *sample,
                                    uint32_t start, bool *is_fragment)
{
    struct arm64_function_entry entry = {start, sample->packed ? sample->packed : UNWIND_DATA};
    struct runtime_function function;
    memcpy(machine->memory, &entry, sizeof(entry));
    memcpy(machine->memory + start, sample->code, sizeof(sample->code));
    memcpy(machine->memory + UNWIND_DATA, sample->record, sizeof(sample->record));
    assert_succeeds(arm64_read_function((struct pe_memory){read_memory, machine}, 0, 0, &function,
                                        is_fragment));
    return function;
}

static void run(struct machine_state *machine, struct runtime_function function)
{
    uint32_t word = 0;
    for (uint64_t address = function.start; word != RETURN && address < function.end;
         address += 4) {
        struct physical_frame frame = {.registers = machine->registers, .address = address};
        struct caller caller;
        assert_succeeds(arm64_find_caller((struct pe_memory){read_memory, machine}, 0, function,
                                          &frame, &caller));
        check_caller(&caller);
        word = load_u32(machine->memory + address);
        execute(machine, word);
    }
}

static void check_sample(const struct sample *sample)
{
    AUTO_FREE struct machine_state *machine = calloc(1, sizeof(*machine));
    bool is_fragment;
    bool continues;
    struct runtime_function function = load(machine, sample, CODE, &is_fragment);
    assert_false(is_fragment);
    assert_succeeds(
        arm64_continues_a_loop((struct pe_memory){read_memory, machine}, 0, function, &continues));
    assert_int_equal(continues, sample->inherited > 0);
    enter(machine, sample->inherited);
    run(machine, function);
    assert_int_equal(machine->registers.values[ARM64_SP], STACK_TOP);
}

TEST(packed_data_lead_out_of_every_instruction)
{
    // It saves x19 to x21, d8 and d9, and then chains its frame.
    check_sample(
        &(struct sample){{0xa9bd53f3, 0xf9000bf5, 0x6d01a7e8, 0xa9be7bfd, 0x910003fd, 0xd503201f,
                          0xa8c27bfd, 0x6d41a7e8, 0xf9400bf5, 0xa8c353f3, RETURN},
                         .packed = 0x02e3202d});
    // It saves x19 to x21 and the link, and allocates twice.
    check_sample(&(struct sample){{0xa9be53f3, 0xa9017bf5, 0xd13fc3ff, 0xd10183ff, 0xd503201f,
                                   0x910183ff, 0x913fc3ff, 0xa9417bf5, 0xa8c253f3, RETURN},
                                  .packed = 0x83a30029});
}

TEST(codes_lead_out_of_every_instruction)
{
    // It saves d10 and three pairs in a row, and its body moves the stack pointer.
    check_sample(&(struct sample){
        {0xd101c3ff, 0xa9017bfd, 0xfd0017ea, 0xa90353f3, 0xa9045bf5, 0xa90563f7, 0x910043fd,
         0xd10103ff, 0xd10043bf, 0xa94563f7, 0xa9445bf5, 0xa94353f3, 0xfd4017ea, 0xa9417bfd,
         0x9101c3ff, RETURN},
        .record = "\x11\x00\x40\x30\x08\x00\xc0\x02\xe2\x02\xe6\xe6\xc8\x06\xdc\x85\x42\x07\xe4"
                  "\xe2\x02\xe6\xe6\xc8\x06\xdc\x85\x42\x07\xe4"});
    // It pushes the link and d8, allocates 32 KiB, and ends with its only epilogue.
    check_sample(
        &(struct sample){{0xf81f0ffe, 0xfc1f0fe8, 0xd14023ff, 0xd503201f, 0x914023ff, 0xfc4107e8,
                          0xf84107fe, RETURN},
                         .record = "\x08\x00\x20\x18\xe0\x00\x08\x00\xde\x01\xd5\x61\xe4"});
}

TEST(code_that_takes_over_a_loop_has_no_instruction_for_the_frame_that_it_inherits)
{
    check_sample(
        &(struct sample){{0xa9be7bfd, 0x910003fd, 0xd503201f, 0xa8c27bfd, 0x9100c3ff, RETURN},
                         .record = "\x06\x00\x60\x08\xe1\x83\x03\xe4",
                         .inherited = 48});
}

TEST(a_fragment_has_the_frame_of_the_function_before_it)
{
    static const struct sample head = {{0xa9be7bfd, 0x910003fd, 0xd503201f},
                                       .record = "\x03\x00\x00\x08\xe1\x83\xe4"};
    static const struct sample middle = {{0xd503201f, 0xd503201f}, .packed = 0x0160000a};
    static const struct sample tail = {{0xd503201f, 0xa8c27bfd, RETURN},
                                       .record = "\x03\x00\xa0\x08\xe5\xe1\x83\xe4"};
    const struct sample *pieces[] = {&head, &middle, &tail};
    AUTO_FREE struct machine_state *machine = calloc(1, sizeof(*machine));
    struct runtime_function function = {.end = CODE};
    enter(machine, 0);
    array_each (piece, pieces) {
        bool is_fragment;
        function = load(machine, *piece, function.end, &is_fragment);
        assert_int_equal(is_fragment, *piece != &head);
        run(machine, function);
    }
    assert_int_equal(machine->registers.values[ARM64_SP], STACK_TOP);
}

// The sanitizers watch these runs for more.
TEST(arbitrary_unwind_data_give_a_caller_or_an_error)
{
    AUTO_FREE struct machine_state *machine = calloc(1, sizeof(*machine));
    uint64_t seed = 1;
    unsigned failures = 0;
    for (unsigned i = 0; i < 20000; i++) {
        struct sample sample = {.packed = i % 2 ? (uint32_t)next_random(&seed) | 1 : 0};
        bool is_fragment;
        array_each (byte, sample.record)
            *byte = (uint8_t)next_random(&seed);
        sample.record[2] &= 0xf3; // The header has the version 0, and some codes.
        sample.record[3] |= 0x08;
        enter(machine, STACK_TOP / 2);
        struct runtime_function function = load(machine, &sample, CODE, &is_fragment);
        struct physical_frame frame = {machine->registers, .address = CODE + i % 32 * 4};
        struct caller caller;
        if (error_consume(arm64_find_caller((struct pe_memory){read_memory, machine}, 0, function,
                                            &frame, &caller)))
            failures++;
        else
            assert_true(registers_have(&caller.registers, ARM64_PC));
    }
    assert_in_range(failures, 1000, 19000);
}

int run_arm64_unwind_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(packed_data_lead_out_of_every_instruction),
        cmocka_unit_test(codes_lead_out_of_every_instruction),
        cmocka_unit_test(
            code_that_takes_over_a_loop_has_no_instruction_for_the_frame_that_it_inherits),
        cmocka_unit_test(a_fragment_has_the_frame_of_the_function_before_it),
        cmocka_unit_test(arbitrary_unwind_data_give_a_caller_or_an_error),
    };
    return cmocka_run_group_tests_name("arm64 unwinding", tests, NULL, NULL);
}
