#include "runtimes/dotnet/coreclr/source/code_map.h"

#include <limits.h>

#include "runtimes/dotnet/coreclr/source/rows.h"
#include "runtimes/dotnet/coreclr/vm/image.h"

enum {
    // Before .NET 11, compiled code has a byte of these flags first, for what precedes the map.
    HAS_PATCHPOINTS = 1,
    HAS_INLINING = 2,

    LONGEST_HEADER = 40,
    LARGEST_MAP = 1 << 24,

    // An IL offset is stored plus 3, after these three marks.
    STORED_EPILOGUE = 0,
    STORED_PROLOGUE = 1,
    STORED_FIRST_OFFSET = 3,
    STORED_FIRST_VARIABLE = 4,
    CHUNKED_FIRST_VARIABLE = 6,

    // These mark a call inside a statement, as opposed to the start of one.
    IS_CALL = 0x10,
    PACKED_IS_CALL = 1,
    PACKED_FLAG_BITS = 2,
    CHUNKED_FLAG_BITS = 3,

    // A long header ends with the sizes of the patchpoints, the inlining and the awaits.
    OTHER_CHUNKS = 3,
};

// A reader's position counts bits, from the lowest of the first byte.
struct bit_reader {
    struct bytes bytes;
    uint64_t position;
    bool overrun;
};

static uint32_t take_bits(struct bit_reader *reader, uint32_t count)
{
    uint32_t bits = 0;
    reader->overrun |=
        count > sizeof(bits) * CHAR_BIT || reader->position + count > reader->bytes.size * CHAR_BIT;
    for (uint32_t i = 0; i < count && !reader->overrun; i++, reader->position++) {
        uint32_t byte = reader->bytes.data[reader->position / CHAR_BIT];
        bits |= (byte >> reader->position % CHAR_BIT & 1) << i;
    }
    return bits;
}

// Each nibble has three bits of the number, the highest first, and a fourth if more follow.
static uint32_t take_number(struct bit_reader *reader)
{
    enum {
        DIGIT_BITS = 3
    };
    uint32_t number = 0;
    do
        number = number << DIGIT_BITS | take_bits(reader, DIGIT_BITS);
    while (take_bits(reader, 1));
    return number;
}

static struct error *not_recorded(void)
{
    return error_create(ERROR_NOT_FOUND, "the compiler recorded nothing about this code");
}

static struct error *find_compiled_map(struct coreclr *clr, const struct managed_code *code,
                                       uint64_t *address)
{
    uint64_t flags;
    uint64_t size;
    TRY(layout_read_word(&clr->layout, CLR_HEADER_DEBUG_INFO, code->header, address));
    if (!*address)
        return not_recorded();
    if (!clr_is_before_11(clr))
        return NULL;
    TRY(target_read_unsigned(clr->target, (*address)++, 1, &flags));
    if (flags & HAS_PATCHPOINTS) {
        uint64_t locals;
        TRY(layout_read(&clr->layout, CLR_PATCHPOINT_LOCALS, *address, sizeof(uint32_t), &locals));
        TRY(layout_get(&clr->layout, CLR_PATCHPOINT_SIZE, &size));
        *address += size + locals * sizeof(uint32_t);
    }
    if (flags & HAS_INLINING) {
        TRY(target_read_unsigned(clr->target, *address, sizeof(uint32_t), &size));
        *address += sizeof(uint32_t) + size;
    }
    return NULL;
}

// A sparse array has its length and the width of its blocks' offsets, those offsets, and a binary
// tree for each block. A node says which children it has, or else which one element it leads to.
static struct error *find_element(struct coreclr *clr, uint64_t array, uint32_t index,
                                  uint64_t *element)
{
    enum {
        BLOCK_SIZE = 16,
        TAG_BITS = 2,
        HAS_LOW = 1,
        HAS_HIGH = 2
    };
    uint32_t header;
    uint32_t offset = 0;
    TRY(image_take_number(clr, &array, &header));
    size_t width = min_u64(1U << zero_extend(header, TAG_BITS), sizeof(offset));
    if (index >= header >> TAG_BITS)
        return not_recorded();
    TRY(image_read(clr, array + index / BLOCK_SIZE * width, width, &offset));
    *element = array + offset;
    for (uint32_t bit = BLOCK_SIZE / 2; bit > 0; bit /= 2) {
        uint64_t start = *element;
        uint32_t node;
        TRY(image_take_number(clr, element, &node));
        if (node == index % BLOCK_SIZE << TAG_BITS)
            break;
        if (!(node & (index & bit ? HAS_HIGH : HAS_LOW)))
            return not_recorded();
        if (index & bit)
            *element = start + (node >> TAG_BITS);
    }
    return NULL;
}

// Methods with equal maps share one, and an element then says how far back that is.
static struct error *find_precompiled_map(struct coreclr *clr, const struct managed_code *code,
                                          uint64_t *address)
{
    struct image_section section = {0};
    uint64_t element = 0;
    uint32_t distance;
    TRY(precompiled_find_section(clr, code->module, SECTION_DEBUG_INFO, &section));
    TRY(find_element(clr, code->base + section.address, code->body_index, &element));
    *address = element;
    TRY(image_take_number(clr, address, &distance));
    if (distance)
        *address = element - distance;
    return NULL;
}

struct map_sizes {
    uint64_t bounds;
    // A profiler has rewritten the IL, and a second table has the offsets that the PDB knows.
    uint64_t original_bounds;
    uint64_t variables;
};

static struct map_sizes take_sizes(struct bit_reader *reader, bool is_chunked)
{
    struct map_sizes sizes = {.bounds = take_number(reader)};
    bool is_long = sizes.bounds == (is_chunked ? 0 : UINT32_MAX);
    if (is_long)
        sizes.bounds = take_number(reader);
    if (is_long && !is_chunked)
        sizes.original_bounds = take_number(reader);
    sizes.variables = take_number(reader);
    if (is_long && is_chunked) {
        sizes.original_bounds = take_number(reader);
        for (unsigned i = 0; i < OTHER_CHUNKS; i++)
            take_number(reader);
    }
    return sizes;
}

// A dump may have nothing beyond the map, so the header is read a byte at a time.
static struct error *read_sizes(struct coreclr *clr, uint64_t *address, struct map_sizes *sizes)
{
    uint8_t header[LONGEST_HEADER];
    for (size_t size = 1; size <= sizeof(header); size++) {
        TRY(image_read(clr, (*address)++, 1, &header[size - 1]));
        struct bit_reader reader = {.bytes = {header, size}};
        *sizes = take_sizes(&reader, !clr_is_before_11(clr));
        if (!reader.overrun &&
            sizes->bounds + sizes->original_bounds + sizes->variables <= LARGEST_MAP)
            return NULL;
    }
    return error_create(ERROR_CORRUPT, "the compiler's map of this code is damaged");
}

struct error *code_map_init(struct code_map *map, struct coreclr *clr,
                            const struct managed_code *code)
{
    uint64_t address = 0;
    uint64_t is_packed;
    struct map_sizes sizes = {0};
    TRY(code->header ? find_compiled_map(clr, code, &address)
                     : find_precompiled_map(clr, code, &address));
    TRY(read_sizes(clr, &address, &sizes));
    TRY(layout_get(&clr->layout, CLR_BOUNDS_ARE_PACKED, &is_packed));
    uint64_t total = sizes.bounds + sizes.original_bounds + sizes.variables;
    if (total == 0)
        return not_recorded();
    TRY(image_span(clr, address, total, &map->window));
    map->is_packed = is_packed;
    map->is_chunked = !clr_is_before_11(clr);
    // The two formats have the second table of bounds on different sides of the variables.
    uint64_t original = sizes.bounds + (map->is_chunked ? sizes.variables : 0);
    uint64_t variables = sizes.bounds + (map->is_chunked ? 0 : sizes.original_bounds);
    map->bounds = sizes.original_bounds
                      ? bytes_slice(map->window.bytes, original, sizes.original_bounds)
                      : bytes_slice(map->window.bytes, 0, sizes.bounds);
    map->variables = bytes_slice(map->window.bytes, variables, sizes.variables);
    return NULL;
}

void code_map_deinit(struct code_map *map)
{
    window_deinit(&map->window);
}

struct bound {
    uint64_t start;
    uint32_t stored_il;
    bool is_call;
};

struct bound_reader {
    struct bit_reader bits;
    bool is_packed;
    uint32_t flag_width;
    uint32_t step_width;
    uint32_t il_width;
};

static bool take_bound(struct bound_reader *reader, struct bound *bound)
{
    struct bit_reader *bits = &reader->bits;
    if (reader->is_packed) {
        bound->is_call = take_bits(bits, reader->flag_width) & PACKED_IS_CALL;
        bound->start += take_bits(bits, reader->step_width);
        bound->stored_il = take_bits(bits, reader->il_width);
    } else {
        bound->start += take_number(bits);
        bound->stored_il = take_number(bits);
        bound->is_call = take_number(bits) & IS_CALL;
    }
    return !bits->overrun;
}

struct il_place code_map_find_il(const struct code_map *map, uint32_t offset)
{
    struct bound_reader reader = {.bits.bytes = map->bounds, .is_packed = map->is_packed};
    uint32_t count = take_number(&reader.bits);
    if (map->is_packed) {
        reader.flag_width = map->is_chunked ? CHUNKED_FLAG_BITS : PACKED_FLAG_BITS;
        reader.step_width = take_number(&reader.bits) + 1;
        reader.il_width = take_number(&reader.bits) + 1;
        reader.bits.position = align_up(reader.bits.position, CHAR_BIT);
    }
    uint32_t found = STORED_PROLOGUE;
    uint32_t last = STORED_FIRST_OFFSET;
    struct bound bound = {0};
    for (uint32_t i = 0; i < count && take_bound(&reader, &bound); i++) {
        if (bound.start <= offset && !bound.is_call)
            found = bound.stored_il;
        last = (uint32_t)max_u64(last, bound.stored_il);
    }
    if (reader.bits.overrun)
        return (struct il_place){0};
    if (found == STORED_PROLOGUE)
        return (struct il_place){.is_known = true, .is_prologue = true};
    if (found == STORED_EPILOGUE)
        return (struct il_place){last - STORED_FIRST_OFFSET, .is_known = true, .is_epilogue = true};
    return (struct il_place){found - STORED_FIRST_OFFSET, .is_known = found >= STORED_FIRST_OFFSET};
}

static struct variable_home take_home(struct bit_reader *reader)
{
    struct variable_home home = {.kind = (enum home_kind)min_u64(take_number(reader), HOME_NONE)};
    home.registers[0] = take_number(reader);
    if (home.kind == HOME_TWO_REGISTERS)
        home.registers[1] = take_number(reader);
    if (home.kind == HOME_STACK || home.kind == HOME_AT_STACK) {
        uint32_t folded = take_number(reader);
        home.offset = folded & 1 ? -(int32_t)(folded >> 1) : (int32_t)(folded >> 1);
    }
    // The size of any other kind is unknown, and so is whatever follows it.
    reader->overrun |= home.kind == HOME_NONE;
    return home;
}

struct variable_home code_map_find_variable(const struct code_map *map, uint32_t variable,
                                            uint32_t offset)
{
    struct bit_reader reader = {.bytes = map->variables};
    for (uint32_t left = take_number(&reader); left > 0 && !reader.overrun; left--) {
        uint32_t number = map->is_chunked ? take_number(&reader) - CHUNKED_FIRST_VARIABLE : 0;
        uint32_t start = take_number(&reader);
        uint32_t length = take_number(&reader);
        if (!map->is_chunked)
            number = take_number(&reader) - STORED_FIRST_VARIABLE;
        struct variable_home home = take_home(&reader);
        // An argument that is only there on entry has an empty range.
        if (!reader.overrun && number == variable && offset - start < max_u64(length, start == 0))
            return home;
    }
    return (struct variable_home){.kind = HOME_NONE};
}
