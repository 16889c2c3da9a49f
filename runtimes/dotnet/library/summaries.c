#include "runtimes/dotnet/library/summaries.h"

#include "runtimes/common/field_path.h"
#include "runtimes/common/list_guard.h"
#include "runtimes/dotnet/library/object_layout.h"

enum {
    TRACKS_RESURRECTION = 1 // This is a tag in a weak reference's handle.
};

// A weak reference's only field is a handle, which is 0 once the reference has been finalised.
static struct error *read_weak_reference(struct heap *heap, const struct heap_object *object,
                                         struct object_summary *summary)
{
    uint64_t handle;
    uint64_t target = 0;
    TRY(target_read_word(heap_target(heap), object->address + DOTNET_FIRST_FIELD, &handle));
    handle &= ~(uint64_t)TRACKS_RESURRECTION;
    if (handle)
        TRY(target_read_word(heap_target(heap), handle, &target));
    summary->kind = SUMMARY_TARGET;
    summary->value = reference_to(target);
    return NULL;
}

// A builder is the last of its own chunks, and each leads to the one before it.
static struct error *read_builder(struct heap *heap, uint64_t chunk, struct object_summary *summary)
{
    struct list_guard guard = {.items = "chunks"};
    for (uint64_t total = 0; chunk;) {
        struct array_contents characters;
        struct string_contents piece = {.unit_size = sizeof(uint16_t)};
        TRY(list_guard_step(&guard, chunk));
        TRY(path_array(heap, reference_to(chunk), "m_ChunkChars", &characters));
        TRY(path_bits(heap, reference_to(chunk), "m_ChunkLength", &piece.length));
        total += piece.length;
        if (piece.length > characters.length || total > heap_size(heap))
            return error_create(ERROR_CORRUPT, "a builder counts more characters than it holds");
        piece.address = characters.address;
        TRY(vector_push(&summary->pieces, piece));
        TRY(path_bits(heap, reference_to(chunk), "m_ChunkPrevious", &chunk));
    }
    struct string_contents *pieces = summary->pieces.items;
    for (size_t low = 0, end = summary->pieces.count; low + 1 < end; low++, end--) {
        struct string_contents later = pieces[low];
        pieces[low] = pieces[end - 1];
        pieces[end - 1] = later;
    }
    summary->kind = SUMMARY_TEXT;
    return NULL;
}

struct error *dotnet_summarise(struct heap *heap, const struct heap_object *object,
                               const char *type_name, struct object_summary *summary)
{
    if (glob_match("System.WeakReference<*>", type_name) ||
        string_equal(type_name, "System.WeakReference") ||
        object_is_a(heap, object, "System.WeakReference"))
        return read_weak_reference(heap, object, summary);
    return string_equal(type_name, "System.Text.StringBuilder")
               ? read_builder(heap, object->address, summary)
               : NULL;
}
