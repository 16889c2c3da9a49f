#include "core/api/arm64.h"
#include "core/arch/arch.h"
#include "tests/unit/unit.h"

// These are instructions, by their text.
#define ADRP_X8 0xb0000028 // This and the next two give PAGE.
#define ADRP_X19 0xb0000033
#define ADRP_X1 0xb0000021
#define ADD_X8_0X20 0x91008108
#define LDAR_X9_AT_X8 0xc8dffd09
#define LDR_W0_AT_X8_4 0xb9400500
#define LDR_X2_AT_X19_16 0xf9400a62
#define LDR_X2_AT_X1_16 0xf9400822
#define LDR_X2_AT_X0 0xf9400002
#define LDR_X2_AT_X0_THEN_8 0xf8408402
#define LDR_X8_AT_X8_0X100 0xf9408108
#define LDR_X9_AT_X0_8 0xf9400409
#define STLR_W9_AT_X8 0x889ffd09
#define MOV_X1_X8 0xaa0803e1
#define ADR_X0_0X100 0x10000800
#define ADR_X0_0X200 0x10001000
#define ADD_X9_X10_SHIFTED 0x8b0a0929
#define CBZ_OVER_ONE 0xb4000043
#define CBNZ_BACK_ONE 0xb5ffffe2
#define BL 0x94000200
#define BR_X9 0xd61f0120
#define RET 0xd65f03c0

enum {
    START = 0x400000,
    PAGE = 0x405000,
    TABLE_ENTRY = PAGE + 0x100,
    VARIABLE = 0x777770,
};

static uint64_t read_table(void *context, uint64_t address)
{
    (void)context;
    return address == TABLE_ENTRY ? VARIABLE : 0;
}

static instructions resolve(const uint32_t *words, size_t size)
{
    AUTO_DISASSEMBLER struct disassembler *disassembler = NULL;
    struct bytes bytes = {(const uint8_t *)words, size};
    instructions code = {0};
    assert_succeeds(disassembler_create(&arch_arm64, &disassembler));
    for (size_t at = 0; at < size; at += ARM64_INSTRUCTION_SIZE) {
        struct instruction next;
        assert_true(
            disassembler_decode(disassembler, bytes_slice(bytes, at, size), START + at, &next));
        assert_succeeds(vector_push(&code, next));
    }
    assert_succeeds(arch_arm64.instructions->resolve_addresses(&code, bytes, read_table, NULL));
    return code;
}

#define RESOLVE(...) resolve((uint32_t[]){__VA_ARGS__}, sizeof((uint32_t[]){__VA_ARGS__}))

TEST(an_address_goes_to_those_that_complete_or_use_it)
{
    AUTO_VECTOR instructions code =
        RESOLVE(ADRP_X8, ADD_X8_0X20, LDAR_X9_AT_X8, LDR_W0_AT_X8_4, RET);
    assert_int_equal(code.items[0].target, 0);
    assert_int_equal(code.items[1].target, PAGE + 0x20);
    assert_true(code.items[1].is_base);
    assert_int_equal(code.items[2].target, PAGE + 0x20);
    assert_int_equal(code.items[3].target, PAGE + 0x24);
    assert_int_equal(code.items[3].access_size, 4);
}

TEST(a_load_from_the_offset_table_only_takes_an_address)
{
    AUTO_VECTOR instructions code =
        RESOLVE(ADRP_X8, LDR_X8_AT_X8_0X100, STLR_W9_AT_X8, MOV_X1_X8, BL);
    assert_int_equal(code.items[1].target, VARIABLE);
    assert_int_equal(code.items[1].access_size, 0);
    assert_false(code.items[1].is_base);
    assert_int_equal(code.items[2].target, VARIABLE);
    assert_int_equal(code.items[3].target, VARIABLE);
}

TEST(a_call_keeps_only_the_preserved_registers)
{
    AUTO_VECTOR instructions code =
        RESOLVE(ADRP_X19, ADRP_X1, BL, LDR_X2_AT_X19_16, LDR_X2_AT_X1_16);
    assert_int_equal(code.items[3].target, PAGE + 16);
    assert_int_equal(code.items[4].target, 0);
}

TEST(a_register_is_unknown_where_paths_disagree)
{
    AUTO_VECTOR instructions forked =
        RESOLVE(ADR_X0_0X100, CBZ_OVER_ONE, ADR_X0_0X200, LDR_X2_AT_X0);
    AUTO_VECTOR instructions looped = RESOLVE(ADR_X0_0X100, LDR_X2_AT_X0_THEN_8, CBNZ_BACK_ONE);
    AUTO_VECTOR instructions agreed = RESOLVE(ADR_X0_0X100, CBZ_OVER_ONE, RET, LDR_X2_AT_X0);
    assert_int_equal(forked.items[3].target, 0);
    assert_int_equal(looped.items[1].target, 0);
    assert_int_equal(agreed.items[3].target, START + 0x100);
}

TEST(a_switch_may_lead_anywhere_but_a_tail_call_leaves)
{
    AUTO_VECTOR instructions switched =
        RESOLVE(ADR_X0_0X200, ADD_X9_X10_SHIFTED, BR_X9, ADR_X0_0X100, LDR_X2_AT_X0);
    AUTO_VECTOR instructions called = RESOLVE(ADR_X0_0X100, LDR_X9_AT_X0_8, BR_X9);
    assert_int_equal(switched.items[4].target, 0);
    assert_int_equal(called.items[1].target, START + 0x108);
}

TEST(every_kind_of_write_makes_a_register_unknown)
{
    static const struct {
        uint32_t word;
        bool writes;
    } cases[] = {
        {0xa94023e7, true},  // ldp x7, x8, [sp]
        {0xc8087c41, true},  // stxr w8, x1, [x2]
        {0x9e790008, true},  // fcvtzu x8, d0
        {0xd53bd048, true},  // mrs x8, tpidr_el0
        {0x52800028, true},  // mov w8, #1
        {0xf8408d01, true},  // ldr x1, [x8, #8]!
        {0xfd4003e8, false}, // ldr d8, [sp]
    };
    array_each (each, cases) {
        AUTO_VECTOR instructions code = RESOLVE(ADRP_X8, each->word, LDR_W0_AT_X8_4);
        assert_int_equal(code.items[2].target, each->writes ? 0 : PAGE + 4);
    }
}

int run_arm64_addresses_tests(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_address_goes_to_those_that_complete_or_use_it),
        cmocka_unit_test(a_load_from_the_offset_table_only_takes_an_address),
        cmocka_unit_test(a_call_keeps_only_the_preserved_registers),
        cmocka_unit_test(a_register_is_unknown_where_paths_disagree),
        cmocka_unit_test(a_switch_may_lead_anywhere_but_a_tail_call_leaves),
        cmocka_unit_test(every_kind_of_write_makes_a_register_unknown),
    };
    return cmocka_run_group_tests_name("arm64 addresses", tests, NULL, NULL);
}
