#include "core/formats/pdb/locations.h"

#include "core/api/x86_64.h"

enum {
    CODEVIEW_RBP = 334,
    CODEVIEW_RSP = 335,
    CODEVIEW_R13 = 341,

    FUNCTION_IS_OPTIMISED = 0x80,
    FRAME_FLAGS_OFFSET = 22,

    RANGE_MAY_BE_WRONG = 1,
    RANGE_IS_PIECE = 1,
    PIECE_OFFSET_MASK = 0xfff,
    LARGEST_ASSEMBLED = 1 << 16,
};

#define REGISTERS(...)                                                                             \
    (const uint8_t[])                                                                              \
    {                                                                                              \
        __VA_ARGS__                                                                                \
    }
#define LEGACY                                                                                     \
    REGISTERS(X86_64_RAX, X86_64_RCX, X86_64_RDX, X86_64_RBX, X86_64_RSP, X86_64_RBP, X86_64_RSI,  \
              X86_64_RDI)

// CodeView has a number for each width of each x64 register. Only the low half of a vector is kept.
static const struct register_run {
    uint16_t first;
    uint8_t count;
    uint8_t size;
    uint8_t first_own; // The run has the registers from this one on, unless it lists them.
    const uint8_t *own;
} register_runs[] = {
    {1, 4, 1, 0, LEGACY},
    {9, 8, 2, 0, LEGACY},
    {17, 8, 4, 0, LEGACY},
    {154, 8, 8, X86_64_XMM0, NULL},
    {252, 8, 8, X86_64_XMM0 + 8, NULL},
    {324, 4, 1, X86_64_RSI, NULL},
    {328, 4, 8, 0, REGISTERS(X86_64_RAX, X86_64_RBX, X86_64_RCX, X86_64_RDX)},
    {332, 12, 8, X86_64_RSI, NULL},
    {344, 8, 1, X86_64_R8, NULL},
    {352, 8, 2, X86_64_R8, NULL},
    {360, 8, 4, X86_64_R8, NULL},
};

// The result is empty if the frame does not know the register.
static struct bytes register_bytes(const struct pdb_frame *frame, uint16_t number)
{
    array_each (run, register_runs) {
        unsigned index = (unsigned)number - run->first;
        if (index >= run->count)
            continue;
        unsigned own = run->own ? run->own[index] : run->first_own + index;
        if (registers_have(frame->registers, own))
            return (struct bytes){(const uint8_t *)&frame->registers->values[own], run->size};
    }
    return (struct bytes){0};
}

void pdb_frame_describe(struct pdb_frame *frame, struct codeview_record function,
                        bool is_in_main_body, bool is_calling)
{
    static const uint16_t bases[] = {0, CODEVIEW_RSP, CODEVIEW_RBP, CODEVIEW_R13};
    struct cursor body = function.body;
    cursor_take(&body, 4 * sizeof(uint32_t));
    uint32_t prologue_end = take_u32(&body);
    uint32_t epilogue_start = take_u32(&body);
    take_u32(&body);
    uint64_t offset = frame->address - pdb_take_address(frame->data->file, &body);
    // A call that lies beyond the epilogue's start is in other code that was placed there.
    bool may_be_leaving = epilogue_start && offset > epilogue_start && !is_calling;
    frame->is_set_up = !is_in_main_body || (offset >= prologue_end && !may_be_leaving);
    frame->is_optimised = take_u8(&body) & FUNCTION_IS_OPTIMISED;
    pdb_each_child (child, frame->symbols, function) {
        if (child.kind != S_FRAMEPROC)
            continue;
        cursor_take(&child.body, FRAME_FLAGS_OFFSET);
        uint32_t flags = take_u32(&child.body);
        frame->locals_base = bases[flags >> 14 & 3];
        frame->arguments_base = bases[flags >> 16 & 3];
        break;
    }
}

// The result is 0 if the register is lost.
static uint64_t relative_address(const struct pdb_frame *frame, uint16_t base, uint32_t offset)
{
    struct bytes bytes = register_bytes(frame, base);
    return bytes.size == sizeof(uint64_t) ? load_u64(bytes.data) + (uint64_t)(int32_t)offset : 0;
}

void pdb_read_relative(const struct pdb_frame *frame, uint16_t base, uint32_t offset,
                       struct value *value)
{
    uint64_t address = relative_address(frame, base, offset);
    if (address && frame->is_set_up)
        *value = value_at(value->type, address);
}

static struct error *read_register(const struct pdb_frame *frame, uint16_t number,
                                   struct value *value)
{
    struct bytes bytes = register_bytes(frame, number);
    bool is_known[sizeof(uint64_t)];
    memset(is_known, true, sizeof(is_known));
    if (value->type->size == 0 || value->type->size > bytes.size)
        return NULL;
    return value_assemble(frame->data->image->target, value->type, bytes.data, is_known, value);
}

// This is what one range says of a variable.
struct placement {
    uint16_t register_number;
    bool is_in_memory;
    uint32_t displacement;
    bool is_piece;
    uint32_t piece_offset;
};

// A range is a start and a length, and then the gaps in it.
static bool range_has(const struct pdb_frame *frame, struct cursor *body)
{
    uint64_t start = pdb_take_address(frame->data->file, body);
    uint64_t offset = frame->address - start;
    bool has_address = offset < take_u16(body) && start;
    while (has_address && cursor_has_more(body)) {
        uint64_t gap = take_u16(body);
        has_address = offset - gap >= take_u16(body);
    }
    return has_address && !body->overrun;
}

// The result is false unless the record places the variable at the frame's address.
static bool read_placement(const struct pdb_frame *frame, struct codeview_record record,
                           bool is_argument, struct placement *placement)
{
    struct cursor *body = &record.body;
    *placement = (struct placement){.is_in_memory = true};
    switch (record.kind) {
    case S_DEFRANGE_REGISTER:
    case S_DEFRANGE_SUBFIELD_REGISTER: {
        *placement = (struct placement){.register_number = take_u16(body),
                                        .is_piece = record.kind == S_DEFRANGE_SUBFIELD_REGISTER};
        bool may_be_wrong = take_u16(body) & RANGE_MAY_BE_WRONG;
        placement->piece_offset = placement->is_piece ? take_u32(body) & PIECE_OFFSET_MASK : 0;
        return !may_be_wrong && range_has(frame, body);
    }
    case S_DEFRANGE_FRAMEPOINTER_REL:
    case S_DEFRANGE_FRAMEPOINTER_REL_FULL_SCOPE:
        placement->register_number = is_argument ? frame->arguments_base : frame->locals_base;
        placement->displacement = take_u32(body);
        return frame->is_set_up &&
               (record.kind == S_DEFRANGE_FRAMEPOINTER_REL ? range_has(frame, body)
                                                           : !body->overrun);
    case S_DEFRANGE_REGISTER_REL: {
        placement->register_number = take_u16(body);
        uint16_t flags = take_u16(body);
        placement->is_piece = flags & RANGE_IS_PIECE;
        placement->piece_offset = flags >> 4;
        placement->displacement = take_u32(body);
        return (frame->is_set_up || placement->register_number != CODEVIEW_RSP) &&
               range_has(frame, body);
    }
    default:
        return false;
    }
}

// A piece has no size of its own, so it is taken to be the smallest scalar that begins at its
// offset. The size is 0 if there is none.
static struct error *size_of_scalar_at(const struct type *type, uint64_t offset, uint64_t *size)
{
    for (unsigned depth = 0; type && !type_is_scalar(type) && depth < DEEPEST_TYPE; depth++) {
        if (type->kind == TYPE_ARRAY) {
            type = type->element;
            offset = type->size ? offset % type->size : offset;
            continue;
        }
        struct member_list members;
        const struct member *smallest = NULL;
        TRY(type_members(type, &members));
        vector_each (member, &members) {
            if (!member->is_static && !member->virtual_base_slot && !member->bit_size &&
                offset - member->offset < member->type->size &&
                (!smallest || smallest->is_base || member->type->size < smallest->type->size))
                smallest = member;
        }
        type = smallest ? smallest->type : NULL;
        offset -= smallest ? smallest->offset : 0;
    }
    *size = type && type_is_scalar(type) && offset == 0 ? type->size : 0;
    return NULL;
}

// An assembly collects the bytes of a variable that is in pieces. Its arrays are NULL until then.
struct assembly {
    uint8_t *bytes;
    bool *is_known;
    bool *is_in_piece;
};

static void assembly_deinit(struct assembly *assembly)
{
    free(assembly->bytes);
    free(assembly->is_known);
    free(assembly->is_in_piece);
}

static struct error *place_piece(const struct pdb_frame *frame, const struct placement *piece,
                                 const struct type *type, struct assembly *assembly)
{
    uint64_t size;
    uint64_t stored;
    if (!assembly->bytes) {
        assembly->bytes = ALLOCATED(calloc(type->size, sizeof(*assembly->bytes)));
        assembly->is_known = ALLOCATED(calloc(type->size, sizeof(*assembly->is_known)));
        assembly->is_in_piece = ALLOCATED(calloc(type->size, sizeof(*assembly->is_in_piece)));
    }
    TRY(size_of_scalar_at(type, piece->piece_offset, &size));
    uint64_t room = type->size - min_u64(piece->piece_offset, type->size);
    if (room == 0)
        return NULL;
    memset(assembly->is_in_piece + piece->piece_offset, true,
           min_u64(size ? size : sizeof(stored), room));
    struct bytes source = register_bytes(frame, piece->register_number);
    if (size == 0 || size > source.size || size > room)
        return NULL;
    if (piece->is_in_memory) {
        uint64_t address = relative_address(frame, piece->register_number, piece->displacement);
        TRY(target_read(frame->data->image->target, address, size, &stored));
        source.data = (const uint8_t *)&stored;
    }
    memcpy(assembly->bytes + piece->piece_offset, source.data, size);
    memset(assembly->is_known + piece->piece_offset, true, size);
    return NULL;
}

// If the value is in memory, that gives the bytes which are in no piece.
static struct error *assemble(struct target *target, const struct assembly *assembly,
                              struct value *value)
{
    for (uint64_t i = 0; value->storage == VALUE_IN_MEMORY && i < value->type->size; i++) {
        if (!assembly->is_in_piece[i])
            assembly->is_known[i] =
                !error_consume(target_read(target, value->address + i, 1, &assembly->bytes[i]));
    }
    return value_assemble(target, value->type, assembly->bytes, assembly->is_known, value);
}

static bool is_range(uint16_t kind)
{
    return (kind >= S_DEFRANGE && kind <= S_DEFRANGE_REGISTER_REL) ||
           kind == S_DEFRANGE_REGISTER_REL_INDIR;
}

// A variable that is in a register may have a stale copy in its slot on the stack, so a slot that
// it has throughout its scope counts only for what no other range places.
struct error *pdb_read_ranged(const struct pdb_frame *frame, struct codeview_record local,
                              bool is_argument, struct value *value)
{
    const struct type *type = value->type;
    CLEANUP(assembly_deinit) struct assembly assembly = {0};
    struct placement home = {0};
    bool is_elsewhere = false;
    codeview_each_record (record, frame->symbols, local.next) {
        struct placement placement;
        if (!is_range(record.kind))
            break;
        if (!read_placement(frame, record, is_argument, &placement))
            continue;
        if (record.kind == S_DEFRANGE_FRAMEPOINTER_REL_FULL_SCOPE) {
            home = placement;
            continue;
        }
        is_elsewhere |= !placement.is_piece;
        if (!placement.is_piece && placement.is_in_memory) {
            uint64_t address =
                relative_address(frame, placement.register_number, placement.displacement);
            *value = address ? value_at(type, address) : *value;
        } else if (!placement.is_piece) {
            TRY(read_register(frame, placement.register_number, value));
        } else if (type->size > 0 && type->size <= LARGEST_ASSEMBLED) {
            TRY(place_piece(frame, &placement, type, &assembly));
        }
        if (value->storage != VALUE_UNKNOWN)
            return NULL;
    }
    if (home.is_in_memory && !is_elsewhere)
        pdb_read_relative(frame, home.register_number, home.displacement, value);
    return assembly.bytes ? assemble(frame->data->image->target, &assembly, value) : NULL;
}
