#include "core/formats/pdb/scopes.h"

// An inline site's annotations are a program that lists its ranges of code, each with a line.
enum annotation {
    ANNOTATION_END,
    SET_CODE_OFFSET,
    SET_CHUNK,
    ADVANCE_CODE,
    SET_CODE_LENGTH,
    SET_FILE,
    ADVANCE_LINE,
    ADVANCE_CODE_AND_LINE = 11,
    SET_LENGTH_AND_ADVANCE_CODE,
};

// The high bits of the first byte say whether an operand has one, two or four bytes.
static uint32_t take_operand(struct cursor *cursor)
{
    uint32_t value = take_u8(cursor);
    if (value < 0x80)
        return value;
    int more = value < 0xc0 ? 1 : 3;
    for (value &= 0x3f; more > 0; more--)
        value = value << 8 | take_u8(cursor);
    return value;
}

static int64_t signed_operand(uint32_t operand)
{
    return operand & 1 ? -(int64_t)(operand >> 1) : operand >> 1;
}

// A range that is given no length reaches to the next one. If the site has the address, this leaves
// its line and file in `site`.
static bool site_has(struct pdb_scope *site, const struct pdb_code *code, uint64_t address)
{
    struct cursor cursor = site->record.body;
    cursor_take(&cursor, (site->record.kind == S_INLINESITE2 ? 4 : 3) * sizeof(uint32_t));
    uint64_t wanted = address - code->start;
    uint64_t offset = 0;
    uint64_t chunk = 0;
    int64_t line_offset = 0;
    int64_t file = -1;
    bool may_have = false; // A range is open, and began at or before the address.
    for (uint32_t operation; (operation = take_operand(&cursor)) != ANNOTATION_END;) {
        uint32_t operand = take_operand(&cursor);
        if (operation == SET_CODE_OFFSET) {
            offset = operand;
        } else if (operation == SET_CHUNK) {
            chunk = operand;
            offset = 0;
            may_have = false;
        } else if (operation == SET_FILE) {
            file = operand;
        } else if (operation == ADVANCE_LINE) {
            line_offset += signed_operand(operand);
        } else if (operation == SET_CODE_LENGTH) {
            offset += operand;
            if (may_have && wanted < offset)
                return true;
            may_have = false;
        } else if (operation == ADVANCE_CODE || operation == ADVANCE_CODE_AND_LINE ||
                   operation == SET_LENGTH_AND_ADVANCE_CODE) {
            bool has_length = operation == SET_LENGTH_AND_ADVANCE_CODE;
            bool has_line = operation == ADVANCE_CODE_AND_LINE;
            offset += has_length ? take_operand(&cursor) : has_line ? operand & 0xf : operand;
            line_offset += has_line ? signed_operand(operand >> 4) : 0;
            if (may_have && wanted < offset)
                return true;
            *site = (struct pdb_scope){site->record, line_offset, file};
            may_have = chunk == code->chunk && offset <= wanted;
            if (may_have && has_length && wanted < offset + operand)
                return true;
            may_have &= !has_length;
        }
    }
    return false;
}

// Compilers differ in whether they put an inline site within the block that has its call, so every
// block is entered.
static void find_inline_sites(struct pdb_scopes *scopes, uint64_t address)
{
    struct codeview_record record = scopes->all[0].record;
    uint64_t end = pdb_scope_end(record);
    for (uint64_t offset = record.next; offset < end && scopes->count < MOST_INLINED;) {
        record = codeview_record_at(scopes->unit->symbols, offset);
        struct pdb_scope site = {.record = record};
        if (!record.kind)
            return;
        offset = record.kind == S_BLOCK32 ? record.next : pdb_scope_end(record);
        if (pdb_is_inline_site(record.kind) && site_has(&site, &scopes->code, address)) {
            scopes->all[scopes->count++] = site;
            end = offset;
            offset = record.next;
        }
    }
}

struct error *pdb_find_scopes(struct pdb_file *file, uint64_t address, struct pdb_scopes *scopes)
{
    const struct pdb_contribution *contribution;
    scopes->unit = NULL;
    scopes->count = 0;
    TRY(pdb_list_units(file));
    TRY(pdb_contribution_at(file, address, &contribution));
    if (!contribution)
        return NULL;
    struct pdb_unit *unit = scopes->unit = &file->units.items[contribution->unit];
    TRY(pdb_read_unit(file, unit));
    const struct pdb_code *code = vector_find_range(&unit->code, address);
    if (!code)
        return NULL;
    scopes->code = *code;
    scopes->all[0] =
        (struct pdb_scope){.record = codeview_record_at(unit->symbols, code->function)};
    scopes->count = 1;
    find_inline_sites(scopes, address);
    return NULL;
}
