#include "runtimes/hotspot/stack_maps/instructions.h"

#include "runtimes/hotspot/stack_maps/constants.h"

enum form {
    UNSUPPORTED,
    PLAIN,
    THROWING,
    CONSTANT,
    STORE,
    BRANCH,
    JUMP,
    TABLE_SWITCH,
    LOOKUP_SWITCH,
    RETURN,
    THROW,
    GET,
    PUT,
    CALL,
    DYNAMIC_CALL,
    NEW_ARRAYS,
};

enum {
    FIRST_SHORT_STORE = 59,
    SHORT_STORES_PER_TYPE = 4,
    WIDE = 196,
    SWITCH_ALIGNMENT = 4,
};

// For a field or a call, `pops` counts only the receiver.
struct opcode {
    enum form form;
    uint8_t length;
    uint8_t pops;
    const char *pushes;
};

// The JVM's own opcodes start at 203. One that fuses several instructions leaves the later ones in
// place, so it counts as the first.
// clang-format off
static const struct opcode opcodes[UINT8_MAX + 1] = {
    [0]           = {PLAIN, 1, 0, ""},          // nop
    [1]           = {PLAIN, 1, 0, "r"},         // aconst_null
    [2 ... 8]     = {PLAIN, 1, 0, "v"},         // iconst
    [9 ... 10]    = {PLAIN, 1, 0, "vv"},        // lconst
    [11 ... 13]   = {PLAIN, 1, 0, "v"},         // fconst
    [14 ... 15]   = {PLAIN, 1, 0, "vv"},        // dconst
    [16]          = {PLAIN, 2, 0, "v"},         // bipush
    [17]          = {PLAIN, 3, 0, "v"},         // sipush
    [18]          = {CONSTANT, 2, 0, ""},       // ldc
    [19]          = {CONSTANT, 3, 0, ""},       // ldc_w
    [20]          = {THROWING, 3, 0, "vv"},     // ldc2_w
    [21]          = {PLAIN, 2, 0, "v"},         // iload
    [22]          = {PLAIN, 2, 0, "vv"},        // lload
    [23]          = {PLAIN, 2, 0, "v"},         // fload
    [24]          = {PLAIN, 2, 0, "vv"},        // dload
    [25]          = {PLAIN, 2, 0, "r"},         // aload
    [26 ... 29]   = {PLAIN, 1, 0, "v"},         // iload_n
    [30 ... 33]   = {PLAIN, 1, 0, "vv"},        // lload_n
    [34 ... 37]   = {PLAIN, 1, 0, "v"},         // fload_n
    [38 ... 41]   = {PLAIN, 1, 0, "vv"},        // dload_n
    [42 ... 45]   = {PLAIN, 1, 0, "r"},         // aload_n
    [46]          = {THROWING, 1, 2, "v"},      // iaload
    [47]          = {THROWING, 1, 2, "vv"},     // laload
    [48]          = {THROWING, 1, 2, "v"},      // faload
    [49]          = {THROWING, 1, 2, "vv"},     // daload
    [50]          = {THROWING, 1, 2, "r"},      // aaload
    [51 ... 53]   = {THROWING, 1, 2, "v"},      // baload, caload, saload
    [54]          = {STORE, 2, 1, "v"},         // istore
    [55]          = {STORE, 2, 2, "vv"},        // lstore
    [56]          = {STORE, 2, 1, "v"},         // fstore
    [57]          = {STORE, 2, 2, "vv"},        // dstore
    [58]          = {STORE, 2, 1, "r"},         // astore
    [59 ... 62]   = {STORE, 1, 1, "v"},         // istore_n
    [63 ... 66]   = {STORE, 1, 2, "vv"},        // lstore_n
    [67 ... 70]   = {STORE, 1, 1, "v"},         // fstore_n
    [71 ... 74]   = {STORE, 1, 2, "vv"},        // dstore_n
    [75 ... 78]   = {STORE, 1, 1, "r"},         // astore_n
    [79]          = {THROWING, 1, 3, ""},       // iastore
    [80]          = {THROWING, 1, 4, ""},       // lastore
    [81]          = {THROWING, 1, 3, ""},       // fastore
    [82]          = {THROWING, 1, 4, ""},       // dastore
    [83 ... 86]   = {THROWING, 1, 3, ""},       // aastore, bastore, castore, sastore
    [87]          = {PLAIN, 1, 1, ""},          // pop
    [88]          = {PLAIN, 1, 2, ""},          // pop2
    [89]          = {PLAIN, 1, 1, "00"},        // dup
    [90]          = {PLAIN, 1, 2, "101"},       // dup_x1
    [91]          = {PLAIN, 1, 3, "2012"},      // dup_x2
    [92]          = {PLAIN, 1, 2, "0101"},      // dup2
    [93]          = {PLAIN, 1, 3, "12012"},     // dup2_x1
    [94]          = {PLAIN, 1, 4, "230123"},    // dup2_x2
    [95]          = {PLAIN, 1, 2, "10"},        // swap
    [96]          = {PLAIN, 1, 1, ""},          // iadd, whose result replaces its first operand
    [97]          = {PLAIN, 1, 2, ""},          // ladd
    [98]          = {PLAIN, 1, 1, ""},          // fadd
    [99]          = {PLAIN, 1, 2, ""},          // dadd
    [100]         = {PLAIN, 1, 1, ""},          // isub
    [101]         = {PLAIN, 1, 2, ""},          // lsub
    [102]         = {PLAIN, 1, 1, ""},          // fsub
    [103]         = {PLAIN, 1, 2, ""},          // dsub
    [104]         = {PLAIN, 1, 1, ""},          // imul
    [105]         = {PLAIN, 1, 2, ""},          // lmul
    [106]         = {PLAIN, 1, 1, ""},          // fmul
    [107]         = {PLAIN, 1, 2, ""},          // dmul
    [108]         = {THROWING, 1, 1, ""},       // idiv
    [109]         = {THROWING, 1, 2, ""},       // ldiv
    [110]         = {PLAIN, 1, 1, ""},          // fdiv
    [111]         = {PLAIN, 1, 2, ""},          // ddiv
    [112]         = {THROWING, 1, 1, ""},       // irem
    [113]         = {THROWING, 1, 2, ""},       // lrem
    [114]         = {PLAIN, 1, 1, ""},          // frem
    [115]         = {PLAIN, 1, 2, ""},          // drem
    [116 ... 119] = {PLAIN, 1, 0, ""},          // ineg, lneg, fneg, dneg
    [120 ... 126] = {PLAIN, 1, 1, ""},          // the shifts, iand
    [127]         = {PLAIN, 1, 2, ""},          // land
    [128]         = {PLAIN, 1, 1, ""},          // ior
    [129]         = {PLAIN, 1, 2, ""},          // lor
    [130]         = {PLAIN, 1, 1, ""},          // ixor
    [131]         = {PLAIN, 1, 2, ""},          // lxor
    [132]         = {PLAIN, 3, 0, ""},          // iinc
    [133]         = {PLAIN, 1, 0, "v"},         // i2l
    [134]         = {PLAIN, 1, 0, ""},          // i2f
    [135]         = {PLAIN, 1, 0, "v"},         // i2d
    [136 ... 137] = {PLAIN, 1, 1, ""},          // l2i, l2f
    [138 ... 139] = {PLAIN, 1, 0, ""},          // l2d, f2i
    [140 ... 141] = {PLAIN, 1, 0, "v"},         // f2l, f2d
    [142]         = {PLAIN, 1, 1, ""},          // d2i
    [143]         = {PLAIN, 1, 0, ""},          // d2l
    [144]         = {PLAIN, 1, 1, ""},          // d2f
    [145 ... 147] = {PLAIN, 1, 0, ""},          // i2b, i2c, i2s
    [148]         = {PLAIN, 1, 4, "v"},         // lcmp
    [149 ... 150] = {PLAIN, 1, 2, "v"},         // fcmp
    [151 ... 152] = {PLAIN, 1, 4, "v"},         // dcmp
    [153 ... 158] = {BRANCH, 3, 1, ""},         // if
    [159 ... 166] = {BRANCH, 3, 2, ""},         // if_icmp, if_acmp
    [167]         = {JUMP, 3, 0, ""},           // goto
    [170]         = {TABLE_SWITCH, 1, 1, ""},   // tableswitch
    [171]         = {LOOKUP_SWITCH, 1, 1, ""},  // lookupswitch
    [172 ... 177] = {RETURN, 1, 0, ""},         // return
    [178]         = {GET, 3, 0, ""},            // getstatic
    [179]         = {PUT, 3, 0, ""},            // putstatic
    [180]         = {GET, 3, 1, ""},            // getfield
    [181]         = {PUT, 3, 1, ""},            // putfield
    [182 ... 183] = {CALL, 3, 1, ""},           // invokevirtual, invokespecial
    [184]         = {CALL, 3, 0, ""},           // invokestatic
    [185]         = {CALL, 5, 1, ""},           // invokeinterface
    [186]         = {DYNAMIC_CALL, 5, 0, ""},   // invokedynamic
    [187]         = {THROWING, 3, 0, "r"},      // new
    [188]         = {THROWING, 2, 1, "r"},      // newarray
    [189]         = {THROWING, 3, 1, "r"},      // anewarray
    [190]         = {THROWING, 1, 1, "v"},      // arraylength
    [191]         = {THROW, 1, 1, ""},          // athrow
    [192]         = {THROWING, 3, 0, ""},       // checkcast
    [193]         = {THROWING, 3, 1, "v"},      // instanceof
    [194]         = {THROWING, 1, 1, ""},       // monitorenter
    [195]         = {PLAIN, 1, 1, ""},          // monitorexit
    [197]         = {NEW_ARRAYS, 4, 0, "r"},    // multianewarray
    [198 ... 199] = {BRANCH, 3, 1, ""},         // ifnull, ifnonnull
    [200]         = {JUMP, 5, 0, ""},           // goto_w
    [203 ... 210] = {GET, 3, 1, ""},            // fast_getfield
    [211 ... 219] = {PUT, 3, 1, ""},            // fast_putfield
    [220 ... 223] = {PLAIN, 1, 0, "r"},         // fast_aload_0, fast_access_0
    [224 ... 226] = {PLAIN, 2, 0, "v"},         // fast_iload, fast_iload2, fast_icaload
    [227]         = {CALL, 3, 1, ""},           // fast_invokevfinal
    [228 ... 229] = {LOOKUP_SWITCH, 1, 1, ""},  // fast_linearswitch, fast_binaryswitch
    [230]         = {THROWING, 2, 0, "r"},      // fast_aldc
    [231]         = {THROWING, 3, 0, "r"},      // fast_aldc_w
    [232]         = {RETURN, 1, 0, ""},         // return_register_finalizer
    [233]         = {CALL, 3, 1, ""},           // invokehandle
    [234]         = {GET, 3, 1, ""},            // nofast_getfield
    [235]         = {PUT, 3, 1, ""},            // nofast_putfield
    [236]         = {PLAIN, 1, 0, "r"},         // nofast_aload_0
    [237]         = {PLAIN, 2, 0, "v"},         // nofast_iload
};
// clang-format on

const char *descriptor_take_slots(const char **descriptor)
{
    char first = **descriptor;
    *descriptor += strspn(*descriptor, "[");
    if (**descriptor == 'L')
        *descriptor += strcspn(*descriptor, ";");
    *descriptor += **descriptor != '\0';
    if (first == 'L' || first == '[')
        return "r";
    if (first == 'J' || first == 'D')
        return "vv";
    return first == 'V' ? "" : "v";
}

static uint32_t take_big_endian(struct cursor *operands, size_t size)
{
    uint32_t value = 0;
    for (size_t i = 0; i < size; i++)
        value = value << CHAR_BIT | (uint32_t)cursor_unsigned(operands, 1);
    return value;
}

static struct error *take_target(struct cursor *operands, size_t size, uint32_t position,
                                 struct java_instruction *instruction)
{
    uint32_t distance = take_big_endian(operands, size);
    if (size == sizeof(int16_t))
        distance = (uint32_t)(int16_t)distance;
    return vector_push(&instruction->targets, position + distance);
}

static struct error *decode_switch(struct cursor *operands, bool is_table, uint32_t position,
                                   struct java_instruction *instruction)
{
    cursor_take(operands, align_up(operands->offset, SWITCH_ALIGNMENT) - operands->offset);
    TRY(take_target(operands, sizeof(int32_t), position, instruction));
    uint32_t count = take_big_endian(operands, sizeof(int32_t));
    if (is_table)
        count = take_big_endian(operands, sizeof(int32_t)) - count + 1;
    for (uint32_t i = 0; i < count && !operands->overrun; i++) {
        cursor_take(operands, is_table ? 0 : sizeof(int32_t));
        TRY(take_target(operands, sizeof(int32_t), position, instruction));
    }
    return NULL;
}

// The operands that the JVM has rewritten are in the processor's byte order.
static struct error *decode_member(const struct bytecode *bytecode, struct cursor *operands,
                                   enum form form, struct java_instruction *instruction)
{
    AUTO_TEXT struct text text = {0};
    enum member_table table = form == CALL ? MEMBER_METHOD : MEMBER_FIELD;
    uint64_t operand =
        cursor_unsigned(operands, form == DYNAMIC_CALL ? sizeof(uint32_t) : sizeof(uint16_t));
    TRY(constants_append_descriptor(bytecode->jvm, bytecode->pool,
                                    form == DYNAMIC_CALL ? MEMBER_CALL_SITE : table,
                                    (uint32_t)operand, &text));
    const char *descriptor = text_string(&text);
    instruction->is_call = form == CALL || form == DYNAMIC_CALL;
    if (instruction->is_call != (*descriptor == '('))
        return error_create(ERROR_CORRUPT, "an instruction names the wrong kind of member");
    if (instruction->is_call) {
        for (descriptor++; *descriptor && *descriptor != ')';)
            instruction->pops += (uint32_t)strlen(descriptor_take_slots(&descriptor));
        descriptor += *descriptor != '\0';
    }
    if (form == PUT)
        instruction->pops += (uint32_t)strlen(descriptor_take_slots(&descriptor));
    else
        instruction->pushes = descriptor_take_slots(&descriptor);
    return NULL;
}

static struct error *decode_constant(const struct bytecode *bytecode, uint32_t index,
                                     struct java_instruction *instruction)
{
    bool is_reference;
    TRY(constants_is_reference(bytecode->jvm, bytecode->pool, index, &is_reference));
    instruction->pushes = is_reference ? "r" : "v";
    return NULL;
}

static struct error *decode_operands(const struct bytecode *bytecode, struct cursor *operands,
                                     uint8_t code, size_t size,
                                     struct java_instruction *instruction)
{
    uint32_t position = (uint32_t)operands->offset - 1;
    enum form form = opcodes[code].form;
    switch (form) {
    case CONSTANT:
        return decode_constant(bytecode, take_big_endian(operands, size), instruction);
    case STORE:
        instruction->local = size ? take_big_endian(operands, size)
                                  : (uint32_t)(code - FIRST_SHORT_STORE) % SHORT_STORES_PER_TYPE;
        return NULL;
    case BRANCH:
    case JUMP:
        return take_target(operands, size, position, instruction);
    case TABLE_SWITCH:
    case LOOKUP_SWITCH:
        return decode_switch(operands, form == TABLE_SWITCH, position, instruction);
    case GET:
    case PUT:
    case CALL:
    case DYNAMIC_CALL:
        return decode_member(bytecode, operands, form, instruction);
    case NEW_ARRAYS:
        cursor_take(operands, sizeof(uint16_t));
        instruction->pops = take_big_endian(operands, 1);
        return NULL;
    case UNSUPPORTED:
        return error_create(ERROR_UNSUPPORTED, "the bytecode %u cannot be followed", code);
    default:
        return NULL;
    }
}

static bool may_throw(enum form form)
{
    return form == THROWING || form == CONSTANT || form == THROW || form == GET || form == PUT ||
           form == CALL || form == DYNAMIC_CALL || form == NEW_ARRAYS;
}

static bool goes_on(enum form form)
{
    return form != JUMP && form != TABLE_SWITCH && form != LOOKUP_SWITCH && form != RETURN &&
           form != THROW;
}

// The stores that take an operand come first, and then four of each type that name their local.
static char stored_primitive(uint8_t code)
{
    enum {
        ISTORE = 54,
        ISTORE_0 = 59,
        TYPES = 4,
        SHORT_FORMS = 4
    };
    unsigned type =
        code < ISTORE_0 ? code - (unsigned)ISTORE : (code - (unsigned)ISTORE_0) / SHORT_FORMS;
    return "IJFD"[min_u64(type, TYPES)];
}

struct error *java_instruction_decode(const struct bytecode *bytecode, uint32_t position,
                                      struct java_instruction *instruction)
{
    struct cursor operands = cursor_at(bytecode->code, position);
    uint8_t code = (uint8_t)cursor_unsigned(&operands, 1);
    bool is_wide = code == WIDE;
    if (is_wide)
        code = (uint8_t)cursor_unsigned(&operands, 1);
    const struct opcode *opcode = &opcodes[code];
    size_t size = opcode->length ? (opcode->length - 1U) << is_wide : 0;
    instruction->targets.count = 0;
    *instruction = (struct java_instruction){
        .next = goes_on(opcode->form) ? (uint32_t)(operands.offset + size) : 0,
        .pops = opcode->pops,
        .pushes = opcode->pushes,
        .is_store = opcode->form == STORE,
        .stored = stored_primitive(code),
        .may_throw = may_throw(opcode->form),
        .targets = instruction->targets,
    };
    TRY(decode_operands(bytecode, &operands, code, size, instruction));
    return operands.overrun ? error_create(ERROR_CORRUPT, "an instruction runs past its method")
                            : NULL;
}
