// This file reads code that the just-in-time compiler made, in one of the runtime's code heaps.

#include "runtimes/dotnet/coreclr/code/code_kinds.h"
#include "runtimes/dotnet/coreclr/code/rows.h"

// The map of a heap has four bits for each 32 bytes, the first in a word's highest: 0, or 1 plus
// the offset of a method's start in units of 4. From .NET 10 on, a word that a method covers holds
// that method's offset instead, with 9 to 12 in its low bits.
enum {
    BYTES_PER_NIBBLE = 32,
    NIBBLES_PER_WORD = 8,
    BYTES_PER_WORD = BYTES_PER_NIBBLE * NIBBLES_PER_WORD,
    NIBBLE_BITS = 4,
    NIBBLE_MASK = 0xf,
    START_UNIT = 4,
    FIRST_POINTER_NIBBLE = 9,
    LAST_STUB_KIND = 15, // A stub has its kind in the place of the pointer to a method's header.
    MOST_FUNCTIONS = 1 << 16,
    LONGEST_METHOD = 16 << 20,
    LARGEST_CODE_HEAP = 1 << 30,
};

// This gives the offset of the start that a nibble marks, from the first byte that its word stands
// for. The result is UINT64_MAX if the nibble marks none.
static uint64_t start_in_word(uint32_t word, unsigned place)
{
    uint64_t nibble = word >> (NIBBLES_PER_WORD - 1 - place) * NIBBLE_BITS & NIBBLE_MASK;
    return nibble ? (uint64_t)place * BYTES_PER_NIBBLE + (nibble - 1) * START_UNIT : UINT64_MAX;
}

static bool is_pointer_word(uint32_t word)
{
    return (word & NIBBLE_MASK) >= FIRST_POINTER_NIBBLE;
}

// The start is 0 if no method begins at or before the address.
static struct error *find_start(struct coreclr *clr, uint64_t heap, uint64_t address,
                                uint64_t *start)
{
    uint64_t base;
    uint64_t map;
    TRY(layout_read_word(&clr->layout, CLR_CODE_HEAP_BASE, heap, &base));
    TRY(layout_read_word(&clr->layout, CLR_CODE_HEAP_MAP, heap, &map));
    *start = 0;
    uint64_t offset = address - base;
    for (uint64_t index = offset / BYTES_PER_WORD + 1;
         address >= base && index-- > 0 && offset - index * BYTES_PER_WORD < LONGEST_METHOD;) {
        uint32_t word;
        TRY(target_read(clr->target, map + index * sizeof(word), sizeof(word), &word));
        if (is_pointer_word(word)) {
            *start = base + (word & ~(uint32_t)NIBBLE_MASK) +
                     (uint64_t)((word & NIBBLE_MASK) - FIRST_POINTER_NIBBLE) * START_UNIT;
            return NULL;
        }
        for (unsigned place = NIBBLES_PER_WORD; place-- > 0;) {
            if (start_in_word(word, place) <= offset - index * BYTES_PER_WORD) {
                *start = base + index * BYTES_PER_WORD + start_in_word(word, place);
                return NULL;
            }
        }
    }
    return NULL;
}

// The header is 0 for a stub.
static struct error *read_header(struct coreclr *clr, uint64_t start, uint64_t *header)
{
    uint64_t size;
    TRY(layout_get(&clr->layout, CLR_CODE_HEADER_SIZE, &size));
    TRY(target_read_word(clr->target, start - size, header));
    if (*header <= LAST_STUB_KIND)
        *header = 0;
    return NULL;
}

struct error *compiled_code_at(struct coreclr *clr, uint64_t heap, uint64_t address,
                               struct managed_code *code)
{
    uint64_t header = 0;
    uint64_t functions;
    uint64_t count;
    TRY(find_start(clr, heap, address, &code->start));
    if (code->start)
        TRY(read_header(clr, code->start, &header));
    if (!header)
        return NULL;
    code->header = header;
    TRY(layout_get(&clr->layout, CLR_HEADER_FUNCTIONS, &functions));
    TRY(layout_read(&clr->layout, CLR_HEADER_FUNCTION_COUNT, header, sizeof(uint32_t), &count));
    // On Windows the last entries may never have been filled in, so the table is not sorted.
    for (uint64_t i = 0; i < min_u64(count, MOST_FUNCTIONS); i++) {
        struct runtime_function function;
        bool is_fragment;
        TRY(code_read_function(clr, code->base, header + functions, i, &function, &is_fragment));
        if (!is_fragment)
            code->routine = code->base + function.start;
        if (address - code->base >= function.start && address - code->base < function.end) {
            code->function = function;
            return layout_read_word(&clr->layout, CLR_HEADER_METHOD, header, &code->method);
        }
    }
    return NULL;
}

struct error *compiled_code_each(struct coreclr *clr, uint64_t heap, body_visitor *visit,
                                 void *context)
{
    uint64_t base;
    uint64_t end;
    uint64_t map;
    TRY(layout_read_word(&clr->layout, CLR_CODE_HEAP_BASE, heap, &base));
    TRY(layout_read_word(&clr->layout, CLR_CODE_HEAP_END, heap, &end));
    TRY(layout_read_word(&clr->layout, CLR_CODE_HEAP_MAP, heap, &map));
    for (uint64_t at = 0; at < min_u64(end - base, LARGEST_CODE_HEAP); at += BYTES_PER_WORD) {
        uint32_t word;
        TRY(target_read(clr->target, map + at / BYTES_PER_WORD * sizeof(word), sizeof(word),
                        &word));
        for (unsigned place = 0; !is_pointer_word(word) && place < NIBBLES_PER_WORD; place++) {
            uint64_t start = base + at + start_in_word(word, place);
            uint64_t header = 0;
            uint64_t method;
            if (start_in_word(word, place) != UINT64_MAX)
                TRY(read_header(clr, start, &header));
            if (header &&
                !error_consume(layout_read_word(&clr->layout, CLR_HEADER_METHOD, header, &method)))
                TRY(visit(context, method, start));
        }
    }
    return NULL;
}
