// CodeView is the encoding of a PDB's types and symbols. Each is a record: a length, a kind, and a
// body that depends on the kind. The kinds have the names that Microsoft's cvinfo.h gives them.
#pragma once

#include "core/base/bytes.h"
#include "core/base/cleanup.h"

enum codeview_symbol {
    S_FRAMEPROC = 0x1012,
    S_THUNK32 = 0x1102,
    S_BLOCK32 = 0x1103,
    S_REGISTER = 0x1106,
    S_CONSTANT = 0x1107,
    S_UDT = 0x1108,
    S_LDATA32 = 0x110c,
    S_GDATA32 = 0x110d,
    S_PUB32 = 0x110e,
    S_LPROC32 = 0x110f,
    S_GPROC32 = 0x1110,
    S_REGREL32 = 0x1111,
    S_LTHREAD32 = 0x1112,
    S_GTHREAD32 = 0x1113,
    S_PROCREF = 0x1125,
    S_LPROCREF = 0x1127,
    S_SEPCODE = 0x1132,
    S_LOCAL = 0x113e,
    S_DEFRANGE = 0x113f,
    S_DEFRANGE_REGISTER = 0x1141,
    S_DEFRANGE_FRAMEPOINTER_REL = 0x1142,
    S_DEFRANGE_SUBFIELD_REGISTER = 0x1143,
    S_DEFRANGE_FRAMEPOINTER_REL_FULL_SCOPE = 0x1144,
    S_DEFRANGE_REGISTER_REL = 0x1145,
    S_INLINESITE = 0x114d,
    S_INLINESITE2 = 0x115d,
    S_DEFRANGE_REGISTER_REL_INDIR = 0x1177,
};

enum codeview_leaf {
    LF_MODIFIER = 0x1001,
    LF_POINTER = 0x1002,
    LF_PROCEDURE = 0x1008,
    LF_MFUNCTION = 0x1009,
    LF_FIELDLIST = 0x1203,
    LF_BITFIELD = 0x1205,
    LF_BCLASS = 0x1400,
    LF_VBCLASS = 0x1401,
    LF_IVBCLASS = 0x1402,
    LF_INDEX = 0x1404,
    LF_VFUNCTAB = 0x1409,
    LF_FRIENDCLS = 0x140a,
    LF_ENUMERATE = 0x1502,
    LF_ARRAY = 0x1503,
    LF_CLASS = 0x1504,
    LF_STRUCTURE = 0x1505,
    LF_UNION = 0x1506,
    LF_ENUM = 0x1507,
    LF_FRIENDFCN = 0x150c,
    LF_MEMBER = 0x150d,
    LF_STMEMBER = 0x150e,
    LF_METHOD = 0x150f,
    LF_NESTTYPE = 0x1510,
    LF_ONEMETHOD = 0x1511,
    LF_NESTTYPEEX = 0x1512,
    LF_INTERFACE = 0x1519,
    LF_BINTERFACE = 0x151a,
    LF_FUNC_ID = 0x1601,
    LF_MFUNC_ID = 0x1602,
    LF_STRING_ID = 0x1605,
    LF_CLASS2 = 0x1608,
    LF_STRUCTURE2 = 0x1609,
};

struct codeview_record {
    uint16_t kind; // It is 0 if there is no record.
    struct cursor body;
    uint64_t offset;
    uint64_t next; // This is the offset of the record that follows.
};

static inline uint8_t take_u8(struct cursor *cursor)
{
    return (uint8_t)cursor_unsigned(cursor, sizeof(uint8_t));
}

static inline uint16_t take_u16(struct cursor *cursor)
{
    return (uint16_t)cursor_unsigned(cursor, sizeof(uint16_t));
}

static inline uint32_t take_u32(struct cursor *cursor)
{
    return (uint32_t)cursor_unsigned(cursor, sizeof(uint32_t));
}

// The result is empty, and the cursor overrun, if there are not so many bytes.
static inline struct bytes take_bytes(struct cursor *cursor, uint64_t size)
{
    const uint8_t *data = size ? cursor_take(cursor, size) : NULL;
    return (struct bytes){data, data ? size : 0};
}

// The result is empty, and the cursor overrun, if the name has no end.
static inline const char *take_name(struct cursor *cursor)
{
    const char *name = cursor_string(cursor);
    return name ? name : "";
}

static inline void take_padding(struct cursor *cursor)
{
    cursor->offset = min_u64(align_up(cursor->offset, sizeof(uint32_t)), cursor->bytes.size);
}

// A small number stands for itself, and any other follows a tag that gives its size and sign.
static inline uint64_t take_number(struct cursor *cursor)
{
    enum {
        FIRST_TAG = 0x8000
    };
    static const struct {
        uint8_t size;
        bool is_signed;
    } tags[] = {{1, true},  {2, true},  {2, false},      {4, true}, {4, false},
                {4, false}, {8, false}, [9] = {8, true}, {8, false}};
    uint64_t tag = take_u16(cursor);
    if (tag < FIRST_TAG)
        return tag;
    tag -= FIRST_TAG;
    if (tag >= ARRAY_SIZE(tags) || tags[tag].size == 0) {
        cursor->overrun = true;
        return 0;
    }
    uint64_t bits = cursor_unsigned(cursor, tags[tag].size);
    return tags[tag].is_signed ? (uint64_t)sign_extend(bits, tags[tag].size * 8U) : bits;
}

static inline struct codeview_record codeview_record_at(struct bytes records, uint64_t offset)
{
    if (offset + sizeof(uint32_t) > records.size)
        return (struct codeview_record){.body.overrun = true};
    const uint8_t *start = records.data + offset;
    uint64_t size = sizeof(uint16_t) + load_u16(start);
    if (size < sizeof(uint32_t) || offset + size > records.size)
        return (struct codeview_record){.body.overrun = true};
    return (struct codeview_record){load_u16(start + sizeof(uint16_t)),
                                    cursor_at((struct bytes){start, size}, sizeof(uint32_t)),
                                    offset, offset + size};
}

#define codeview_each_record(record, records, first)                                               \
    for (struct codeview_record record = codeview_record_at(records, first); record.kind;          \
         record = codeview_record_at(records, record.next))
