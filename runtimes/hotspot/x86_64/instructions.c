// This file reduces the instructions of x86-64 to their effects.

#include "runtimes/hotspot/x86_64/parts.h"

enum {
    GENERAL_REGISTERS = X86_64_R15 + 1,
    LONGEST_INSTRUCTION = 15,
};

// Each register has its whole name first, and then those of its parts.
static const char *const register_names[GENERAL_REGISTERS][4] = {
    {"rax", "eax", "ax", "al"},      {"rdx", "edx", "dx", "dl"},
    {"rcx", "ecx", "cx", "cl"},      {"rbx", "ebx", "bx", "bl"},
    {"rsi", "esi", "si", "sil"},     {"rdi", "edi", "di", "dil"},
    {"rbp", "ebp", "bp", "bpl"},     {"rsp", "esp", "sp", "spl"},
    {"r8", "r8d", "r8w", "r8b"},     {"r9", "r9d", "r9w", "r9b"},
    {"r10", "r10d", "r10w", "r10b"}, {"r11", "r11d", "r11w", "r11b"},
    {"r12", "r12d", "r12w", "r12b"}, {"r13", "r13d", "r13w", "r13b"},
    {"r14", "r14d", "r14w", "r14b"}, {"r15", "r15d", "r15w", "r15b"},
};

static const struct {
    const char *mnemonic;
    enum effect_kind kind;
} mnemonics[] = {
    {"mov", EFFECT_MOVE},     {"lea", EFFECT_ADDRESS}, {"add", EFFECT_ADD},
    {"sub", EFFECT_SUBTRACT}, {"and", EFFECT_AND},     {"push", EFFECT_PUSH},
    {"pushfq", EFFECT_PUSH},  {"pop", EFFECT_POP},     {"popfq", EFFECT_POP},
    {"leave", EFFECT_LEAVE},  {"call", EFFECT_CALL},   {"ret", EFFECT_RETURN},
    {"jmp", EFFECT_JUMP},     {"hlt", EFFECT_TRAP},    {"ud2", EFFECT_TRAP},
    {"int3", EFFECT_TRAP},    {"cmp", EFFECT_NONE},    {"test", EFFECT_NONE},
    {"bt", EFFECT_NONE},      {"nop", EFFECT_NONE},
};

static bool is_word(const char *text, size_t length, const char *word)
{
    return text[0] == word[0] && strncmp(text, word, length) == 0 && !word[length];
}

// This looks among the first so many names of each register.
static bool find_register(const char *text, size_t widths, unsigned *number)
{
    size_t length = strcspn(text, " ,]*");
    for (*number = 0; *number < GENERAL_REGISTERS; ++*number) {
        for (size_t i = 0; i < widths; i++) {
            if (is_word(text, length, register_names[*number][i]))
                return true;
        }
    }
    return false;
}

// The text goes on with "rsp]", "rsp + 0x10]" or "rbp - 8]", or with an index.
static struct operand parse_address(const char *text)
{
    struct operand operand = {.kind = OPERAND_MEMORY};
    if (!find_register(text, 1, &operand.base))
        return (struct operand){0};
    const char *rest = text + strcspn(text, " ]*");
    if (string_starts_with(rest, " + ") || string_starts_with(rest, " - ")) {
        char *end;
        operand.number = strtoull(rest + strlen(" + "), &end, 0);
        operand.number = rest[1] == '-' ? -operand.number : operand.number;
        rest = end;
    }
    return *rest == ']' ? operand : (struct operand){0};
}

static struct operand parse_operand(const char *text)
{
    static const char size[] = "qword ptr ";
    struct operand operand = {.kind = OPERAND_REGISTER};
    text += string_starts_with(text, size) ? strlen(size) : 0;
    if (*text == '[')
        return parse_address(text + 1);
    if (*text == '-' || (*text >= '0' && *text <= '9'))
        return (struct operand){OPERAND_NUMBER, .number = strtoull(text, NULL, 0)};
    return find_register(text, 1, &operand.base) ? operand : (struct operand){0};
}

// Capstone lacks many of the vector instructions that the JVM's stubs use. None of those touches
// the stack pointer, so their lengths will do. The result is 0 for any other bytes.
static unsigned measure_vector_instruction(struct bytes code)
{
    enum {
        VEX_SHORT = 0xc5,
        VEX_LONG = 0xc4,
        EVEX = 0x62,
        MAP_WITH_IMMEDIATES = 3,
        BY_INDEX = 4,
        NO_BASE = 5,
        REGISTER_MODE = 3,
        MODE_SHIFT = 6,
        FIELD = 7,
    };
    static const char first_map_immediates[] = "\x70\x71\x72\x73\xc2\xc4\xc5\xc6";
    const uint8_t *bytes = code.data;
    if (code.size < LONGEST_INSTRUCTION)
        return 0;
    unsigned size = bytes[0] == EVEX ? 4 : bytes[0] == VEX_LONG ? 3 : 2;
    if (size == 2 && bytes[0] != VEX_SHORT)
        return 0;
    unsigned map = size == 2 ? 1 : bytes[1] & FIELD;
    uint8_t opcode = bytes[size++];
    unsigned mode = bytes[size] >> MODE_SHIFT;
    unsigned base = bytes[size++] & FIELD;
    if (mode != REGISTER_MODE && base == BY_INDEX)
        base = bytes[size++] & FIELD;
    size += mode == 1 ? 1 : mode == 2 || (mode == 0 && base == NO_BASE) ? 4 : 0;
    return size + (map == MAP_WITH_IMMEDIATES ||
                   (map == 1 && opcode && strchr(first_map_immediates, opcode)));
}

static struct effect decode(struct disassembler *disassembler, struct bytes code, uint64_t address)
{
    struct instruction instruction;
    if (!disassembler_decode(disassembler, code, address, &instruction)) {
        unsigned size = measure_vector_instruction(code);
        return (struct effect){size ? EFFECT_NONE : EFFECT_TRAP, .size = size};
    }
    const char *text = instruction.text;
    size_t length = strcspn(text, " ");
    const char *first = text + length + (text[length] != 0);
    const char *second = strstr(first, ", ");
    struct effect effect = {.size = instruction.size, .destination = parse_operand(first)};
    // Any other instruction spoils its destination, as does one that writes a part of a register.
    effect.kind = instruction.is_branch ? EFFECT_BRANCH : EFFECT_MOVE;
    array_each (known, mnemonics) {
        if (!is_word(text, length, known->mnemonic))
            continue;
        effect.kind = known->kind;
        effect.source = second ? parse_operand(second + strlen(", ")) : (struct operand){0};
    }
    if (effect.destination.kind == OPERAND_OTHER && effect.kind >= EFFECT_MOVE &&
        effect.kind <= EFFECT_AND &&
        find_register(first, ARRAY_SIZE(register_names[0]), &effect.destination.base)) {
        effect.kind = EFFECT_MOVE;
        effect.destination.kind = OPERAND_REGISTER;
        effect.source = (struct operand){0};
    }
    return effect;
}

size_t jvm_x86_64_decode(struct hotspot *jvm, struct disassembler *disassembler, uint64_t address,
                         struct effect *effects)
{
    uint8_t code[LONGEST_INSTRUCTION];
    size_t size = target_read_some(jvm->target, address, sizeof(code), code);
    effects[0] = decode(disassembler, (struct bytes){code, size}, address);
    return 1;
}
