// A record has a header, the offsets of the calls (safepoints), the ranges in which a thread may be
// stopped at any instruction, a table of slots, and then which of the tracked slots are live: at
// each safepoint, and through each chunk of the ranges. Untracked slots are live throughout.

#include "runtimes/dotnet/stack/gc_info.h"

#include <inttypes.h>
#include <limits.h>

enum header_flag {
    HAS_COOKIE = 0x4,
    HAS_PARENT_SLOT = 0x8,
    HAS_GENERIC_CONTEXT = 0x30,
    HAS_FRAME_REGISTER = 0x40,
    IS_EDITABLE = 0x100,
    IS_CALLED_BY_NATIVE_CODE = 0x200,
};

// These are the widths of the groups of bits in each kind of number.
enum {
    CODE_LENGTH = 8,
    PROLOGUE_SIZE = 5,
    EPILOGUE_SIZE = 3,
    STACK_OFFSET = 6,
    STACK_STEP = 4,
    REGISTER_NUMBER = 3,
    REGISTER_STEP = 2,
    EDITABLE_AREA = 4,
    OUTGOING_AREA = 3,
    RANGE_COUNT = 1,
    RANGE_STEP = 6,
    TRACKED_COUNT = 2,
    UNTRACKED_COUNT = 1,
    POINTER_WIDTH = 3,
    SHORT_RUN = 2,
    LONG_RUN = 4,
};

enum {
    HEADER_FLAG_BITS = 10,
    SLOT_FLAG_BITS = 2,
    SLOT_IS_PINNING = 0x2,
    SLOT_BASE_BITS = 2,
    CHUNK_BITS = 6,
    CHUNK_SIZE = 1 << CHUNK_BITS,
    WIDEST_POINTER = 32,
    MOST_ITEMS = 1 << 18, // This bounds the numbers of slots and ranges.
};

struct decoder {
    const struct gc_info_format *format;
    struct bit_stream *stream;
    struct live_slots *live;

    uint64_t code_length; // This and every offset count the format's units.
    uint32_t safepoint_count;
    uint32_t range_count;
    uint32_t safepoint; // This is the index of the safepoint at the offset, or else their count.

    // These count only the bytes that lie in ranges.
    uint64_t range_bytes;
    uint64_t offset_in_ranges;
    bool is_in_range;

    VECTOR(struct gc_slot) table;
    size_t tracked_count;
    VECTOR(size_t) chosen; // These are the indices of the set that was read last.
};

static void decoder_deinit(struct decoder *decoder)
{
    vector_deinit(&decoder->table);
    vector_deinit(&decoder->chosen);
}

static struct error *malformed(const struct decoder *decoder)
{
    return error_create(ERROR_CORRUPT, "the GC info at 0x%" PRIx64 " is missing or malformed",
                        decoder->stream->address);
}

static void skip_number_if(struct bit_stream *stream, bool is_present, unsigned width)
{
    if (is_present)
        bits_take_unsigned(stream, width);
}

static void read_code_length(struct decoder *decoder)
{
    const struct gc_info_format *format = decoder->format;
    decoder->code_length = (uint64_t)bits_take_unsigned(decoder->stream, CODE_LENGTH) *
                           format->encoding->instruction_unit / format->offset_unit;
}

static void read_fat_header(struct decoder *decoder)
{
    const struct processor_encoding *encoding = decoder->format->encoding;
    struct bit_stream *stream = decoder->stream;
    uint64_t flags = bits_take(stream, HEADER_FLAG_BITS);
    stream->position += decoder->format->fat_return_bits;
    read_code_length(decoder);
    skip_number_if(stream, flags & (HAS_COOKIE | HAS_GENERIC_CONTEXT), PROLOGUE_SIZE);
    skip_number_if(stream, flags & HAS_COOKIE, EPILOGUE_SIZE);
    skip_number_if(stream, flags & HAS_COOKIE, STACK_OFFSET);
    skip_number_if(stream, decoder->format->has_parent_slot && flags & HAS_PARENT_SLOT,
                   STACK_OFFSET);
    skip_number_if(stream, flags & HAS_GENERIC_CONTEXT, STACK_OFFSET);
    if (flags & HAS_FRAME_REGISTER)
        decoder->live->frame_register ^= bits_take_unsigned(stream, encoding->frame_register_width);
    for (unsigned i = 0; i < encoding->editable_sizes; i++)
        skip_number_if(stream, flags & IS_EDITABLE, EDITABLE_AREA);
    skip_number_if(stream, flags & IS_CALLED_BY_NATIVE_CODE, STACK_OFFSET);
    bits_take_unsigned(stream, OUTGOING_AREA);
    decoder->safepoint_count = bits_take_unsigned(stream, encoding->safepoint_count_width);
    decoder->range_count = bits_take_unsigned(stream, RANGE_COUNT);
    decoder->live->is_called_by_native_code = flags & IS_CALLED_BY_NATIVE_CODE;
}

// A slim header begins with a bit that says whether the frame has its usual register.
static void read_header(struct decoder *decoder)
{
    const struct processor_encoding *encoding = decoder->format->encoding;
    struct bit_stream *stream = decoder->stream;
    decoder->live->frame_register = encoding->usual_frame_register;
    if (bits_take(stream, 1)) {
        read_fat_header(decoder);
        return;
    }
    stream->position += 1 + decoder->format->slim_return_bits;
    read_code_length(decoder);
    decoder->safepoint_count = bits_take_unsigned(stream, encoding->safepoint_count_width);
}

static void find_safepoint(struct decoder *decoder, uint64_t offset)
{
    struct bit_stream *stream = decoder->stream;
    unsigned width = 0;
    while (UINT64_C(1) << width < decoder->code_length)
        width++;
    uint64_t start = stream->position;
    decoder->safepoint = decoder->safepoint_count;
    for (uint32_t low = 0, high = decoder->safepoint_count; low < high;) {
        uint32_t middle = low + (high - low) / 2;
        stream->position = start + (uint64_t)middle * width;
        uint64_t listed = bits_take(stream, width);
        if (listed == offset)
            decoder->safepoint = middle;
        if (listed < offset)
            low = middle + 1;
        else
            high = middle;
    }
    stream->position = start + (uint64_t)decoder->safepoint_count * width;
}

static void find_range(struct decoder *decoder, uint64_t offset)
{
    uint64_t end = 0;
    for (uint32_t i = 0; i < decoder->range_count; i++) {
        uint64_t start = end + bits_take_unsigned(decoder->stream, RANGE_STEP);
        end = start + bits_take_unsigned(decoder->stream, RANGE_STEP) + 1;
        if (offset >= start && offset < end) {
            decoder->is_in_range = true;
            decoder->offset_in_ranges = decoder->range_bytes + offset - start;
        }
        decoder->range_bytes += end - start;
    }
}

// A slot is a step from the one before it, unless that has flags.
static struct error *read_slots(struct decoder *decoder, uint64_t count, bool are_registers)
{
    struct bit_stream *stream = decoder->stream;
    int64_t place = 0;
    bool is_step = false;
    for (uint64_t i = 0; i < count; i++) {
        struct gc_slot slot = {.base = SLOT_IS_REGISTER};
        if (are_registers) {
            place = is_step ? place + bits_take_unsigned(stream, REGISTER_STEP) + 1
                            : bits_take_unsigned(stream, REGISTER_NUMBER);
            slot.place = place;
        } else {
            slot.base = (enum slot_base)bits_take(stream, SLOT_BASE_BITS);
            place = is_step ? place + bits_take_unsigned(stream, STACK_STEP)
                            : bits_take_signed(stream, STACK_OFFSET);
            slot.place = place * (int64_t)sizeof(uint64_t);
        }
        if (stream->has_failed || are_registers != (slot.base == SLOT_IS_REGISTER))
            return malformed(decoder);
        uint64_t flags = is_step ? 0 : bits_take(stream, SLOT_FLAG_BITS);
        is_step = flags == 0;
        slot.is_pinning = flags & SLOT_IS_PINNING;
        TRY(vector_push(&decoder->table, slot));
    }
    return NULL;
}

static struct error *read_table(struct decoder *decoder)
{
    struct bit_stream *stream = decoder->stream;
    unsigned width = decoder->format->encoding->register_count_width;
    uint64_t registers = bits_take(stream, 1) ? bits_take_unsigned(stream, width) : 0;
    bool has_stack_slots = bits_take(stream, 1);
    uint64_t tracked = has_stack_slots ? bits_take_unsigned(stream, TRACKED_COUNT) : 0;
    uint64_t untracked = has_stack_slots ? bits_take_unsigned(stream, UNTRACKED_COUNT) : 0;
    if (registers + tracked + untracked > MOST_ITEMS)
        return malformed(decoder);
    decoder->tracked_count = registers + tracked;
    TRY(read_slots(decoder, registers, true));
    TRY(read_slots(decoder, tracked, false));
    return read_slots(decoder, untracked, false);
}

static struct error *read_plain_set(struct decoder *decoder)
{
    for (size_t i = 0; i < decoder->tracked_count; i++) {
        if (bits_take(decoder->stream, 1))
            TRY(vector_push(&decoder->chosen, i));
    }
    return NULL;
}

// A set may come as runs of slots that are out of it and in it by turns. Only the first may be
// empty.
static struct error *read_set(struct decoder *decoder)
{
    struct bit_stream *stream = decoder->stream;
    if (!bits_take(stream, 1))
        return read_plain_set(decoder);
    bool is_dense = bits_take(stream, 1);
    uint64_t next = bits_take_unsigned(stream, is_dense ? SHORT_RUN : LONG_RUN);
    for (bool is_in = true; next < decoder->tracked_count; is_in = !is_in) {
        uint64_t end = next + bits_take_unsigned(stream, is_in == is_dense ? LONG_RUN : SHORT_RUN);
        for (; is_in && next <= end && end < decoder->tracked_count; next++)
            TRY(vector_push(&decoder->chosen, next));
        next = end + 1;
    }
    return next == decoder->tracked_count ? NULL : malformed(decoder);
}

// This returns one of a table of pointers, which count bits from the first whole byte after the
// table.
static uint64_t pointer_at(struct bit_stream *stream, uint64_t table, uint64_t index,
                           unsigned width)
{
    stream->position = table + index * width;
    return bits_take(stream, width);
}

// Safepoints have a set each, or else pointers to sets that they share.
static struct error *read_safepoint(struct decoder *decoder)
{
    struct bit_stream *stream = decoder->stream;
    if (!bits_take(stream, 1)) {
        stream->position += (uint64_t)decoder->safepoint * decoder->tracked_count;
        return read_plain_set(decoder);
    }
    uint64_t width = (uint64_t)bits_take_unsigned(stream, POINTER_WIDTH) + 1;
    uint64_t table = stream->position;
    if (width > WIDEST_POINTER)
        return malformed(decoder);
    uint64_t pointer = pointer_at(stream, table, decoder->safepoint, (unsigned)width);
    stream->position = align_up(table + decoder->safepoint_count * width, CHAR_BIT) + pointer;
    return read_set(decoder);
}

// A chunk has the set of slots that are ever live in it, whether each is so at its end, and for
// each the offsets at which that changes. This narrows the set to those that are live at `offset`.
static struct error *read_chunk(struct decoder *decoder, uint64_t offset)
{
    struct bit_stream *changes = decoder->stream;
    TRY(read_set(decoder));
    struct bit_stream ends = *changes;
    changes->position += decoder->chosen.count;
    size_t kept = 0;
    vector_each (index, &decoder->chosen) {
        bool is_live = bits_take(&ends, 1);
        for (unsigned count = 0; bits_take(changes, 1); count++) {
            is_live ^= bits_take(changes, CHUNK_BITS) > offset;
            if (count > 2 * CHUNK_SIZE)
                return malformed(decoder);
        }
        if (is_live)
            decoder->chosen.items[kept++] = *index;
    }
    decoder->chosen.count = kept;
    return ends.has_failed ? malformed(decoder) : NULL;
}

// A chunk in which nothing changes has the pointer 0, and goes on as the one before it ended.
static struct error *read_range(struct decoder *decoder)
{
    struct bit_stream *stream = decoder->stream;
    // The runtime itself could not find the chunks behind sets that safepoints share.
    if (decoder->safepoint_count > 0 && bits_take(stream, 1))
        return malformed(decoder);
    stream->position += (uint64_t)decoder->safepoint_count * decoder->tracked_count;
    uint32_t width = bits_take_unsigned(stream, POINTER_WIDTH);
    if (width > WIDEST_POINTER || decoder->range_bytes > decoder->code_length)
        return malformed(decoder);
    uint64_t table = stream->position;
    uint64_t chunk_count = align_up(decoder->range_bytes, CHUNK_SIZE) / CHUNK_SIZE;
    for (uint64_t chunk = decoder->offset_in_ranges / CHUNK_SIZE + 1; width > 0 && chunk-- > 0;) {
        uint64_t pointer = pointer_at(stream, table, chunk, width);
        if (pointer) {
            stream->position = align_up(table + chunk_count * width, CHAR_BIT) + pointer - 1;
            return read_chunk(decoder, decoder->offset_in_ranges - chunk * CHUNK_SIZE);
        }
    }
    return NULL;
}

static struct error *list_live(struct decoder *decoder)
{
    bool is_safepoint = decoder->safepoint < decoder->safepoint_count;
    TRY(read_table(decoder));
    if (decoder->tracked_count > 0 && decoder->live->point == POINT_SAFE)
        TRY(is_safepoint ? read_safepoint(decoder) : read_range(decoder));
    vector_each (index, &decoder->chosen)
        TRY(vector_push(&decoder->live->slots, decoder->table.items[*index]));
    for (size_t i = decoder->tracked_count; i < decoder->table.count; i++)
        TRY(vector_push(&decoder->live->slots, decoder->table.items[i]));
    return NULL;
}

struct error *gc_info_find_live(const struct gc_info_format *format, struct bit_stream *stream,
                                uint64_t offset, bool is_return_address, struct live_slots *live)
{
    CLEANUP(decoder_deinit)
    struct decoder decoder = {.format = format, .stream = stream, .live = live};
    if (is_return_address)
        offset -= format->call_bias;
    offset /= format->offset_unit;
    read_header(&decoder);
    if (offset >= decoder.code_length || decoder.range_count > MOST_ITEMS)
        return malformed(&decoder);
    // A safepoint says nothing of the registers that a call has just returned.
    find_safepoint(&decoder, is_return_address ? offset : UINT64_MAX);
    find_range(&decoder, offset);
    if (decoder.safepoint < decoder.safepoint_count || decoder.is_in_range)
        live->point = POINT_SAFE;
    else
        live->point = is_return_address && decoder.range_count == 0 ? POINT_UNLISTED : POINT_UNSAFE;
    if (live->point != POINT_UNSAFE)
        TRY(list_live(&decoder));
    return stream->has_failed ? malformed(&decoder) : NULL;
}
