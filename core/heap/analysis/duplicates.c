#include "core/heap/analysis/duplicates.h"

#include "core/api/objects.h"
#include "core/heap/walk/index.h"

enum {
    FIRST_SLOTS = 1 << 12
};

struct text_slot {
    uint64_t address; // This is the first string with this text, or 0 in an empty slot.
    uint32_t hash;
    uint32_t count;
    uint32_t arrays; // So many of the strings have an array of their own for the text.
};

// The count has an open-addressed table of its own, since that grows with the heap and so
// must be in storage.
struct string_count {
    struct heap *heap;
    struct partial *partial;
    struct text_slot *slots;
    size_t capacity;
    size_t used;
    uint64_t *arrays_seen;  // This marks the arrays that were met, since strings may share one.
    struct map other_types; // This has the ids of the types that turned out not to be strings.
    struct window text;
    struct window other_text;
};

static void census_deinit(struct string_count *string_count)
{
    storage_free(string_count->slots);
    storage_free(string_count->arrays_seen);
    map_deinit(&string_count->other_types);
    window_deinit(&string_count->text);
    window_deinit(&string_count->other_text);
}

static struct error *make_room(struct string_count *string_count)
{
    if (string_count->used < string_count->capacity / 4 * 3)
        return NULL;
    size_t capacity = max_u64(string_count->capacity * 2, FIRST_SLOTS);
    struct text_slot *slots;
    TRY(storage_new(&string_count->heap->storage, capacity, &slots));
    for (size_t i = 0; i < string_count->capacity; i++) {
        if (!string_count->slots[i].address)
            continue;
        size_t place = string_count->slots[i].hash & (capacity - 1);
        while (slots[place].address)
            place = (place + 1) & (capacity - 1);
        slots[place] = string_count->slots[i];
    }
    storage_free(string_count->slots);
    string_count->slots = slots;
    string_count->capacity = capacity;
    return NULL;
}

static struct error *read_text(struct heap *heap, const struct string_contents *contents,
                               struct window *window, struct bytes *text)
{
    *text = (struct bytes){(const uint8_t *)"", contents->length * contents->unit_size};
    if (text->size == 0)
        return NULL;
    TRY(target_span(heap->program->target, contents->address, text->size, window));
    text->data = window->bytes.data;
    return NULL;
}

static struct error *has_text(struct string_count *string_count, uint64_t address,
                              unsigned unit_size, struct bytes text, bool *same)
{
    struct heap_object object;
    struct string_contents contents;
    struct bytes other;
    TRY(heap_read_object(string_count->heap, address, &object));
    TRY(object_string(string_count->heap, &object, &contents));
    TRY(read_text(string_count->heap, &contents, &string_count->other_text, &other));
    *same = contents.unit_size == unit_size && bytes_equal(text, other);
    return NULL;
}

// The arrays that were met are marked in bits like those of the index, by their text's address.
static struct error *count_array(struct string_count *string_count,
                                 const struct string_contents *contents, struct text_slot *slot)
{
    struct heap *heap = string_count->heap;
    if (!string_count->arrays_seen) {
        TRY(heap_index(heap, &(struct partial){0}));
        TRY(storage_new(&heap->storage, heap_index_words(heap), &string_count->arrays_seen));
    }
    const struct heap_run *run = vector_find_range(&heap->runs, contents->address - 1);
    if (!run)
        return NULL;
    uint64_t bit = (contents->address - 1 - run->start) >> heap->alignment_shift;
    uint64_t *word = &string_count->arrays_seen[(size_t)(run->starts - heap->starts) + bit / 64];
    slot->arrays += !(*word >> bit % 64 & 1);
    *word |= UINT64_C(1) << bit % 64;
    return NULL;
}

static struct error *count_string(struct string_count *string_count,
                                  const struct heap_object *object)
{
    struct string_contents contents;
    TRY(object_string(string_count->heap, object, &contents));
    if (!contents.address)
        return map_put(&string_count->other_types, object->type->id, string_count);
    struct bytes text;
    TRY(read_text(string_count->heap, &contents, &string_count->text, &text));
    uint32_t hash = (uint32_t)(hash_number(hash_bytes(text.data, text.size)) >> 32);
    for (size_t place = hash;; place++) {
        struct text_slot *slot = &string_count->slots[place & (string_count->capacity - 1)];
        bool same = !slot->address;
        if (same) {
            *slot = (struct text_slot){.address = object->address, .hash = hash};
            string_count->used++;
        } else if (slot->hash == hash) {
            TRY(has_text(string_count, slot->address, contents.unit_size, text, &same));
        }
        if (same) {
            slot->count++;
            return contents.array_size ? count_array(string_count, &contents, slot) : NULL;
        }
    }
}

static struct error *consider_object(void *context, const struct heap_object *object,
                                     const struct heap_region *region)
{
    (void)region;
    struct string_count *string_count = context;
    if (map_get(&string_count->other_types, object->type->id))
        return NULL;
    TRY(make_room(string_count));
    struct error *error = count_string(string_count, object);
    if (error && !error_is_fatal(error))
        partial_add(string_count->partial, object->address, object->size, "%s", error->message);
    return error_keep_fatal(error);
}

static int compare_duplicates(const void *left, const void *right)
{
    const struct duplicate *a = left;
    const struct duplicate *b = right;
    return a->wasted != b->wasted ? compare_u64(b->wasted, a->wasted)
                                  : compare_u64(a->address, b->address);
}

struct error *heap_find_duplicates(struct heap *heap, enum liveness liveness, duplicates *found,
                                   struct partial *partial)
{
    TRY(program_require(heap->program, heap->program->runtime.objects.string, "strings"));
    TRY(heap_require_linked(heap, partial));
    CLEANUP(census_deinit) struct string_count string_count = {.heap = heap, .partial = partial};
    struct object_filter filter = {.liveness = liveness};
    TRY(heap_each_object(heap, &filter, consider_object, &string_count, partial));
    for (size_t i = 0; i < string_count.capacity; i++) {
        const struct text_slot *slot = &string_count.slots[i];
        if (slot->count < 2)
            continue;
        struct heap_object object;
        TRY(heap_read_object(heap, slot->address, &object));
        struct string_contents contents;
        TRY(object_string(heap, &object, &contents));
        uint64_t wasted =
            object.size * (slot->count - 1) + contents.array_size * (max_u64(slot->arrays, 1) - 1);
        TRY(vector_push(found, (struct duplicate){wasted, slot->address,
                                                  object.size + contents.array_size, slot->count}));
    }
    vector_sort(found, compare_duplicates);
    return NULL;
}
