#include "runtimes/hotspot/code/code.h"

#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    MOST_HEAPS = 16,
    LARGEST_SEGMENT_SHIFT = 16,
    FREE_SEGMENT = 0xff,
    MOST_PLACES = 1 << 20,
    LONGEST_SCOPE = 30, // A scope's six numbers take at most so many bytes.
};

// A heap's map has a byte for each segment: how far to go back toward its block's first.
static struct error *find_in_heap(struct hotspot *jvm, uint64_t heap, uint64_t address,
                                  uint64_t *blob)
{
    struct layout *layout = &jvm->layout;
    uint64_t offset;
    uint64_t low;
    uint64_t high;
    TRY(layout_get(layout, JVM_CODE_MEMORY, &offset));
    TRY(layout_read_word(layout, JVM_MEMORY_LOW, heap + offset, &low));
    TRY(layout_read_word(layout, JVM_MEMORY_HIGH, heap + offset, &high));
    if (address < low || address >= high)
        return NULL;
    uint64_t map;
    uint64_t shift;
    TRY(layout_get(layout, JVM_CODE_SEGMENT_MAP, &offset));
    TRY(layout_read_word(layout, JVM_MEMORY_LOW, heap + offset, &map));
    TRY(layout_read(layout, JVM_CODE_SEGMENT_SHIFT, heap, sizeof(int32_t), &shift));
    shift = min_u64(shift, LARGEST_SEGMENT_SHIFT);
    uint64_t segment = (address - low) >> shift;
    for (uint64_t back = 1; back > 0; segment -= back) {
        TRY(target_read_unsigned(jvm->target, map + segment, 1, &back));
        if (back == FREE_SEGMENT || back > segment)
            return NULL;
    }
    TRY(layout_get(layout, JVM_CODE_BLOCK_SIZE, &offset));
    *blob = low + (segment << shift) + offset;
    return NULL;
}

// JDK 11 to 21 keep pointers into a blob where the others keep offsets.
static struct error *read_place(struct hotspot *jvm, uint64_t blob, size_t pointer, size_t offset,
                                uint64_t *address)
{
    if (!error_consume(layout_get(&jvm->layout, pointer, address)))
        return layout_read_word(&jvm->layout, pointer, blob, address);
    TRY(layout_read(&jvm->layout, offset, blob, sizeof(int32_t), address));
    *address += blob;
    return NULL;
}

static struct error *describe_blob(struct hotspot *jvm, struct code_blob *blob)
{
    struct layout *layout = &jvm->layout;
    uint64_t word;
    AUTO_TEXT struct text name = {0};
    TRY(layout_read_word(layout, JVM_BLOB_NAME, blob->address, &word));
    TRY(target_read_string(jvm->target, word, LONGEST_BLOB_NAME, &name));
    snprintf(blob->name, sizeof(blob->name), "%s", text_string(&name));
    TRY(read_place(jvm, blob->address, JVM_BLOB_CODE, JVM_BLOB_CODE_OFFSET, &blob->start));
    TRY(layout_read(layout, JVM_BLOB_FRAME_SIZE, blob->address, sizeof(int32_t), &word));
    blob->frame_size = (int32_t)word > 0 ? word * sizeof(uint64_t) : 0;
    TRY(layout_read(layout, JVM_BLOB_FRAME_COMPLETE, blob->address, sizeof(int16_t), &word));
    blob->frame_complete = (int16_t)word > 0 ? blob->start + word : blob->start;
    TRY(layout_read(layout, JVM_BLOB_DATA_OFFSET, blob->address, sizeof(int32_t), &word));
    blob->end = blob->address + word;
    blob->kind = string_equal(text_string(&name), "Interpreter") ? CODE_INTERPRETER : CODE_STUB;
    if (string_equal(text_string(&name), "vtable chunks") ||
        string_equal(text_string(&name), "InlineCacheBuffer"))
        blob->kind = CODE_JUMP;
    if (!string_ends_with(text_string(&name), "nmethod"))
        return NULL;
    blob->kind = CODE_COMPILED;
    return layout_read_word(layout, JVM_COMPILED_METHOD, blob->address, &blob->method);
}

struct error *code_locate(struct hotspot *jvm, uint64_t address, uint64_t *blob)
{
    uint64_t heaps;
    uint64_t count;
    *blob = 0;
    if (!jvm_has_row(jvm, JVM_CODE_HEAPS)) {
        TRY(layout_read_word(&jvm->layout, JVM_CODE_HEAP, 0, &heaps));
        return find_in_heap(jvm, heaps, address, blob);
    }
    TRY(layout_read_word(&jvm->layout, JVM_CODE_HEAPS, 0, &heaps));
    TRY(layout_read(&jvm->layout, JVM_ARRAY_LENGTH, heaps, sizeof(int32_t), &count));
    TRY(layout_read_word(&jvm->layout, JVM_ARRAY_DATA, heaps, &heaps));
    for (uint64_t i = 0; !*blob && i < min_u64(count, MOST_HEAPS); i++) {
        uint64_t heap;
        TRY(target_read_word(jvm->target, heaps + i * sizeof(heap), &heap));
        TRY(find_in_heap(jvm, heap, address, blob));
    }
    return NULL;
}

struct error *code_blob_at(struct hotspot *jvm, uint64_t address, struct code_blob *blob)
{
    *blob = (struct code_blob){0};
    TRY(code_locate(jvm, address, &blob->address));
    return blob->address ? describe_blob(jvm, blob) : NULL;
}

// This is what the compiler recorded of a method: its places, in order, each with a chain of
// scopes, which name methods by their index among the metadata.
struct debug_data {
    struct address_range places;
    uint64_t scopes;
    uint64_t metadata;
};

static struct error *find_debug_data(struct hotspot *jvm, uint64_t blob, struct debug_data *data)
{
    struct layout *layout = &jvm->layout;
    uint64_t base = blob;
    uint64_t offset;
    bool is_separate = !error_consume(layout_get(layout, JVM_COMPILED_IMMUTABLE_DATA, &offset));
    if (is_separate)
        TRY(layout_read_word(layout, JVM_COMPILED_IMMUTABLE_DATA, blob, &base));
    TRY(layout_read(layout, JVM_COMPILED_PLACES, blob, sizeof(int32_t), &data->places.start));
    TRY(layout_read(layout, JVM_COMPILED_PLACES_END, blob, sizeof(int32_t), &data->places.end));
    data->places = (struct address_range){base + data->places.start, base + data->places.end};
    data->scopes = data->places.end;
    data->metadata = blob;
    if (is_separate)
        TRY(layout_read_word(layout, JVM_BLOB_MUTABLE_DATA, blob, &data->metadata));
    else
        TRY(read_place(jvm, blob, JVM_COMPILED_SCOPES, JVM_COMPILED_SCOPES_OFFSET, &data->scopes));
    TRY(layout_read(layout, is_separate ? JVM_BLOB_RELOCATION_SIZE : JVM_COMPILED_METADATA, blob,
                    sizeof(int32_t), &offset));
    data->metadata += offset;
    return NULL;
}

// This finds the first place that is not before the offset. Both results stay 0 if there is none.
static struct error *find_scope(struct hotspot *jvm, struct address_range places, uint64_t offset,
                                uint64_t *scope, bool *is_exact)
{
    uint64_t size;
    uint64_t nearest = 0;
    TRY(layout_get(&jvm->layout, JVM_PLACE_SIZE, &size));
    for (uint64_t low = 0,
                  high = min_u64((places.end - places.start) / max_u64(size, 1), MOST_PLACES);
         low < high && !*is_exact;) {
        uint64_t middle = low + (high - low) / 2;
        uint64_t found;
        TRY(layout_read(&jvm->layout, JVM_PLACE_OFFSET, places.start + middle * size,
                        sizeof(int32_t), &found));
        *is_exact = found == offset;
        if ((int32_t)found < (int64_t)offset) {
            low = middle + 1;
        } else {
            high = middle;
            nearest = places.start + middle * size;
        }
    }
    return nearest ? layout_read(&jvm->layout, JVM_PLACE_SCOPE, nearest, sizeof(int32_t), scope)
                   : NULL;
}

struct error *code_has_place(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                             bool *has_place)
{
    struct debug_data data;
    uint64_t scope;
    *has_place = false;
    TRY(find_debug_data(jvm, blob->address, &data));
    return find_scope(jvm, data.places, address - blob->start, &scope, has_place);
}

struct error *code_is_deoptimised(struct hotspot *jvm, const struct code_blob *blob,
                                  uint64_t address, bool *is_deoptimised)
{
    uint64_t handler;
    TRY(read_place(jvm, blob->address, JVM_COMPILED_HANDLER, JVM_COMPILED_HANDLER_OFFSET,
                   &handler));
    *is_deoptimised = address == handler;
    // Until JDK 26, the call of a method handle has a handler of its own.
    if (!error_consume(read_place(jvm, blob->address, JVM_COMPILED_HANDLE_HANDLER,
                                  JVM_COMPILED_HANDLE_HANDLER_OFFSET, &handler)))
        *is_deoptimised |= address == handler;
    return NULL;
}

struct error *code_original_address(struct hotspot *jvm, const struct code_blob *blob,
                                    uint64_t stack_pointer, uint64_t *address)
{
    uint64_t offset;
    TRY(layout_read(&jvm->layout, JVM_COMPILED_ORIGINAL, blob->address, sizeof(int32_t), &offset));
    return target_read_word(jvm->target, stack_pointer + offset, address);
}

struct error *code_scopes_near(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                               struct code_scopes *scopes)
{
    struct debug_data data;
    uint64_t next = 0;
    scopes->is_exact = false;
    TRY(find_debug_data(jvm, blob->address, &data));
    TRY(find_scope(jvm, data.places, address - blob->start, &next, &scopes->is_exact));
    for (scopes->count = 0; next && scopes->count < MOST_INLINED; scopes->count++) {
        uint8_t bytes[LONGEST_SCOPE];
        size_t size = target_read_some(jvm->target, data.scopes + next, sizeof(bytes), bytes);
        struct cursor stream = cursor_at((struct bytes){bytes, size}, 0);
        next = unsigned5_take(jvm, &stream);
        uint64_t index = unsigned5_take(jvm, &stream);
        // The index and the position count from 1. A position of 0 is the method's entry.
        uint32_t position = unsigned5_take(jvm, &stream);
        uint32_t locals = unsigned5_take(jvm, &stream);
        uint32_t operands = unsigned5_take(jvm, &stream);
        uint32_t locks = unsigned5_take(jvm, &stream);
        struct code_scope *scope = &scopes->items[scopes->count];
        *scope = (struct code_scope){.position = position ? position - 1 : 0,
                                     .locals = locals ? data.scopes + locals : 0,
                                     .operands = operands ? data.scopes + operands : 0,
                                     .locks = locks ? data.scopes + locks : 0};
        TRY(target_read_word(jvm->target, data.metadata + (index - 1) * sizeof(scope->method),
                             &scope->method));
    }
    return NULL;
}

struct error *code_scopes_at(struct hotspot *jvm, const struct code_blob *blob, uint64_t address,
                             struct code_scopes *scopes)
{
    TRY(code_scopes_near(jvm, blob, address, scopes));
    scopes->count = scopes->is_exact ? scopes->count : 0;
    return NULL;
}
