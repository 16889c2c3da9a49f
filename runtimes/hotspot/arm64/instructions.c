// This file reduces the instructions of arm64 to their effects. It goes by the classes of their
// encoding, which also cover the atomic and vector instructions that capstone lacks.

#include "runtimes/hotspot/arm64/parts.h"

enum {
    ZERO_OR_SP = 31,
    SLOT = 8,
    PAGE_BITS = 12,
};

struct decoding {
    struct hotspot *jvm;
    uint64_t address;
    uint32_t word;
    struct effect *effects;
    size_t count;
};

static const struct operand unknown;

static uint32_t field(const struct decoding *code, unsigned first, unsigned width)
{
    return (uint32_t)zero_extend(code->word >> first, width);
}

static uint64_t signed_field(const struct decoding *code, unsigned first, unsigned width)
{
    return (uint64_t)sign_extend(field(code, first, width), width);
}

static struct operand number(uint64_t value)
{
    return (struct operand){OPERAND_NUMBER, .number = value};
}

static struct operand memory(unsigned base, uint64_t offset)
{
    return (struct operand){OPERAND_MEMORY, base, offset};
}

// These two read the field of a register. Its last value means one or the other.
static struct operand register_or_sp(const struct decoding *code, unsigned first)
{
    return (struct operand){OPERAND_REGISTER, field(code, first, 5), 0};
}

static struct operand register_or_zero(const struct decoding *code, unsigned first)
{
    return field(code, first, 5) == ZERO_OR_SP ? number(0) : register_or_sp(code, first);
}

static void emit(struct decoding *code, enum effect_kind kind, struct operand destination,
                 struct operand source)
{
    code->effects[code->count++] =
        (struct effect){kind, ARM64_INSTRUCTION_SIZE, destination, source};
}

static void spoil(struct decoding *code, struct operand destination)
{
    emit(code, EFFECT_MOVE, destination, unknown);
}

static bool is_wide(const struct decoding *code)
{
    return field(code, 31, 1);
}

static struct operand relative(const struct decoding *code, unsigned first, unsigned width)
{
    return number(code->address + signed_field(code, first, width) * ARM64_INSTRUCTION_SIZE);
}

static void decode_address(struct decoding *code)
{
    uint64_t distance = signed_field(code, 5, 19) << 2 | field(code, 29, 2);
    unsigned shift = is_wide(code) ? PAGE_BITS : 0;
    emit(code, EFFECT_MOVE, register_or_zero(code, 0),
         number(((code->address >> shift) + distance) << shift));
}

// An addition that sets the flags cannot have the stack pointer as its result.
static struct operand sum_register(const struct decoding *code)
{
    return field(code, 29, 1) ? register_or_zero(code, 0) : register_or_sp(code, 0);
}

static void decode_add_number(struct decoding *code)
{
    uint64_t amount = (uint64_t)field(code, 10, 12) << field(code, 22, 1) * PAGE_BITS;
    unsigned base = field(code, 5, 5);
    // Other code has the frame pointer point to the top of the stack.
    if (field(code, 0, 5) == ARM64_FP && base == ARM64_SP && amount)
        emit(code, EFFECT_BUILD, unknown, unknown);
    emit(code, EFFECT_ADDRESS, sum_register(code),
         is_wide(code) ? memory(base, field(code, 30, 1) ? -amount : amount) : unknown);
}

// Large frames are made and freed in this way.
static void decode_add_extended(struct decoding *code)
{
    struct operand result = sum_register(code);
    bool is_plain = is_wide(code) && field(code, 13, 2) == 3 && field(code, 10, 3) == 0 &&
                    field(code, 16, 5) != result.base;
    emit(code, EFFECT_MOVE, result, is_plain ? register_or_sp(code, 5) : unknown);
    emit(code, field(code, 30, 1) ? EFFECT_SUBTRACT : EFFECT_ADD, result,
         register_or_zero(code, 16));
}

// Only a mask that is one rotated run of ones in 64 bits is followed.
static void decode_logic_number(struct decoding *code)
{
    enum {
        AND,
        OR,
        AND_WITH_FLAGS = 3
    };
    unsigned operation = field(code, 29, 2);
    unsigned rotation = field(code, 16, 6);
    uint64_t ones = (UINT64_C(2) << field(code, 10, 6)) - 1;
    struct operand mask =
        field(code, 22, 1) ? number(ones >> rotation | ones << (-rotation & 63)) : unknown;
    struct operand result =
        operation == AND_WITH_FLAGS ? register_or_zero(code, 0) : register_or_sp(code, 0);
    if (operation != AND) {
        emit(code, EFFECT_MOVE, result,
             operation == OR && field(code, 5, 5) == ZERO_OR_SP ? mask : unknown);
        return;
    }
    emit(code, EFFECT_MOVE, result, register_or_zero(code, 5));
    emit(code, EFFECT_AND, result, mask);
}

static void decode_move_number(struct decoding *code)
{
    enum {
        INVERTED = 0,
        INSERTED = 3
    };
    unsigned operation = field(code, 29, 2);
    unsigned shift = field(code, 21, 2) * 16;
    uint64_t bits = (uint64_t)field(code, 5, 16) << shift;
    uint64_t width = is_wide(code) ? UINT64_MAX : UINT32_MAX;
    struct operand result = register_or_zero(code, 0);
    if (operation != INSERTED) {
        emit(code, EFFECT_MOVE, result, number((operation == INVERTED ? ~bits : bits) & width));
        return;
    }
    emit(code, EFFECT_AND, result, number(~((uint64_t)UINT16_MAX << shift) & width));
    emit(code, EFFECT_ADD, result, number(bits));
}

static void decode_move(struct decoding *code)
{
    emit(code, EFFECT_MOVE, register_or_zero(code, 0), register_or_zero(code, 16));
}

static void decode_other_result(struct decoding *code)
{
    spoil(code, register_or_zero(code, 0));
}

// A trampoline has its target in such a constant.
static void decode_literal(struct decoding *code)
{
    uint64_t value;
    bool is_read =
        !error_consume(target_read_word(code->jvm->target, relative(code, 5, 19).number, &value));
    emit(code, EFFECT_MOVE, register_or_zero(code, 0), is_read ? number(value) : unknown);
}

static void transfer(struct decoding *code, bool loads, bool is_whole, unsigned first,
                     struct operand place)
{
    if (loads)
        emit(code, EFFECT_MOVE, register_or_zero(code, first), is_whole ? place : unknown);
    else
        emit(code, EFFECT_MOVE, place, is_whole ? register_or_zero(code, first) : unknown);
}

static void move_base(struct decoding *code, uint64_t offset)
{
    emit(code, EFFECT_ADD, register_or_sp(code, 5), number(offset));
}

// Both single and paired accesses have a field of two bits for this.
enum indexing {
    MOVES_BASE_AFTER = 1,
    MOVES_BASE_BEFORE = 3,
};

static void decode_pair(struct decoding *code)
{
    bool is_vector = field(code, 26, 1);
    bool loads = field(code, 22, 1);
    unsigned base = field(code, 5, 5);
    unsigned indexing = field(code, 23, 2);
    uint64_t offset = signed_field(code, 15, 7)
                      << (2 + field(code, is_vector ? 30 : 31, is_vector ? 2 : 1));
    uint64_t start = indexing == MOVES_BASE_AFTER || indexing == MOVES_BASE_BEFORE ? 0 : offset;
    if (indexing == MOVES_BASE_BEFORE)
        move_base(code, offset);
    // The base must not be overwritten before both words have been read.
    bool second_first = field(code, 0, 5) == base;
    for (unsigned i = 0; !is_vector && i < 2; i++) {
        bool is_second = i != second_first;
        transfer(code, loads, is_wide(code), is_second ? 10 : 0,
                 memory(base, start + (is_second ? SLOT : 0)));
    }
    if (indexing == MOVES_BASE_AFTER)
        move_base(code, offset);
}

static void access_one(struct decoding *code, struct operand place)
{
    unsigned operation = field(code, 22, 2);
    bool is_whole = field(code, 30, 2) == 3;
    bool is_prefetch = is_whole && operation == 2;
    if (!field(code, 26, 1) && !is_prefetch)
        transfer(code, operation != 0, is_whole, 0, place);
}

static void decode_scaled(struct decoding *code)
{
    access_one(code,
               memory(field(code, 5, 5), (uint64_t)field(code, 10, 12) << field(code, 30, 2)));
}

static void decode_unscaled(struct decoding *code)
{
    unsigned indexing = field(code, 10, 2);
    uint64_t offset = signed_field(code, 12, 9);
    bool moves = indexing == MOVES_BASE_AFTER || indexing == MOVES_BASE_BEFORE;
    if (indexing == MOVES_BASE_BEFORE)
        move_base(code, offset);
    access_one(code, memory(field(code, 5, 5), moves ? 0 : offset));
    if (indexing == MOVES_BASE_AFTER)
        move_base(code, offset);
}

static void decode_indexed(struct decoding *code)
{
    access_one(code, unknown);
}

// The interpreter reads its caller's stack pointer only to take its frame down.
static void decode_dismantling(struct decoding *code)
{
    emit(code, EFFECT_DISMANTLE, unknown, unknown);
    decode_unscaled(code);
}

static void decode_exclusive(struct decoding *code)
{
    if (field(code, 22, 1))
        spoil(code, register_or_zero(code, 0));
    spoil(code, register_or_zero(code, 16));
}

// Stubs save the vector registers with these, up to four at a time.
static void decode_vectors(struct decoding *code)
{
    static const uint8_t counts[16] = {4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    uint64_t size = (uint64_t)counts[field(code, 12, 4)] * SLOT << field(code, 30, 1);
    struct operand fixed = field(code, 24, 1) ? unknown : number(size);
    emit(code, EFFECT_ADD, register_or_sp(code, 5),
         field(code, 16, 5) == ZERO_OR_SP ? fixed : register_or_sp(code, 16));
}

static void decode_scalable_sum(struct decoding *code)
{
    spoil(code, register_or_sp(code, 0));
}

static void decode_jump(struct decoding *code)
{
    emit(code, EFFECT_JUMP, relative(code, 0, 26), unknown);
}

static void decode_branch(struct decoding *code)
{
    emit(code, EFFECT_BRANCH, relative(code, 5, 19), unknown);
}

static void decode_test_branch(struct decoding *code)
{
    emit(code, EFFECT_BRANCH, relative(code, 5, 14), unknown);
}

// What sort of jump it is shows in the instruction before it, which makes its target.
static void decode_register_jump(struct decoding *code)
{
    uint32_t maker = arm64_instruction_at(code->jvm, code->address - ARM64_INSTRUCTION_SIZE);
    struct operand target = register_or_zero(code, 5);
    if (zero_extend(maker, 5) != target.base)
        maker = 0;
    bool is_fixed = (maker & 0xff800000) == 0xf2800000 ||  // movk
                    (maker & 0xff800000) == 0x91000000 ||  // add, of a number
                    (maker & 0xff000000) == 0x58000000;    // ldr, of a literal
    bool is_listed = (maker & 0xffe00c00) == 0xf8600800 || // ldr, with an index
                     (maker & 0xffc003e0) == (0xf9400000 | ARM64_METHOD << 5);
    // A target that is a sum lies in the unrolled loop that follows.
    if ((maker & 0xbf200000) != 0x8b000000)
        emit(code, is_fixed ? EFFECT_FAR_JUMP : EFFECT_JUMP, is_listed ? unknown : target, unknown);
}

// The first class that matches counts. One without a decoder has just the effect of its kind.
static const struct instruction_class {
    uint32_t mask;
    uint32_t bits;
    void (*decode)(struct decoding *code);
    enum effect_kind kind;
} classes[] = {
    {0xfc000000, 0x14000000, .decode = decode_jump},
    {0xfc000000, 0x94000000, .kind = EFFECT_CALL},
    {0xff000000, 0x54000000, .decode = decode_branch},
    {0x7e000000, 0x34000000, .decode = decode_branch},
    {0x7e000000, 0x36000000, .decode = decode_test_branch},
    {0xfffffc1f, 0xd61f0000, .decode = decode_register_jump},
    {0xfffffc1f, 0xd63f0000, .kind = EFFECT_CALL},
    {0xffff0000, 0xd65f0000, .kind = EFFECT_RETURN},
    {0xff000000, 0xd4000000, .kind = EFFECT_TRAP},
    {0x1c000000, 0x00000000, .kind = EFFECT_TRAP},
    {0xffa0f800, 0x04205000, .decode = decode_scalable_sum},
    {0x1f000000, 0x10000000, .decode = decode_address},
    {0x1f800000, 0x11000000, .decode = decode_add_number},
    {0x1f800000, 0x12000000, .decode = decode_logic_number},
    {0x1f800000, 0x12800000, .decode = decode_move_number},
    {0x1c000000, 0x10000000, .decode = decode_other_result},
    {0xffe0ffe0, 0xaa0003e0, .decode = decode_move},
    {0x1fe00000, 0x0b200000, .decode = decode_add_extended},
    {0xffff0000, 0xdac10000,
     .kind = EFFECT_NONE}, // A signature is taken off where an address is used.
    {0x1fe00000, 0x1a400000, .kind = EFFECT_NONE}, // A conditional comparison has no result.
    {0x0e000000, 0x0a000000, .decode = decode_other_result},
    {0xfff00000, 0xd5300000, .decode = decode_other_result}, // It reads a system register.
    {0xff000000, 0x58000000, .decode = decode_literal},
    {0xbf000000, 0x18000000, .decode = decode_other_result},
    {0x3a000000, 0x28000000, .decode = decode_pair},
    {0x3b000000, 0x39000000, .decode = decode_scaled},
    {0xffffffe0, 0xf85f83a0, .decode = decode_dismantling},
    {0x3b200000, 0x38000000, .decode = decode_unscaled},
    {0x3b200c00, 0x38200800, .decode = decode_indexed},
    {0x3f200000, 0x38200000, .decode = decode_other_result}, // It is an atomic operation.
    {0x3f000000, 0x08000000, .decode = decode_exclusive},
    {0xbe800000, 0x0c800000, .decode = decode_vectors},
    {0x5f27fc00, 0x1e260000, .decode = decode_other_result}, // These three take a vector's value.
    {0x5f26fc00, 0x1e200000, .decode = decode_other_result},
    {0xbfe0ec00, 0x0e002c00, .decode = decode_other_result},
};

size_t jvm_arm64_decode(struct hotspot *jvm, struct disassembler *disassembler, uint64_t address,
                        struct effect *effects)
{
    (void)disassembler;
    struct decoding code = {jvm, address, arm64_instruction_at(jvm, address), effects, 0};
    const struct instruction_class *found = NULL;
    array_each (class, classes) {
        if (!found && (code.word & class->mask) == class->bits)
            found = class;
    }
    if (found && found->decode)
        found->decode(&code);
    if (code.count == 0)
        emit(&code, found ? found->kind : EFFECT_NONE, unknown, unknown);
    return code.count;
}
