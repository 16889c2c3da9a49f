// DWARF gives a thread static no location. Its class has a record of its own, though, with the
// index of its store, or else the negated offset of its fields in the inlined one. The fields
// follow each other in the order of declaration, each aligned. On .NET 9 and 10 DWARF leaves out
// the thread statics of a class that has no static reference, and then only the class can be named.

#include "runtimes/dotnet/nativeaot/heap/slot_names.h"

#include <inttypes.h>

#include "runtimes/dotnet/library/object_layout.h"
#include "runtimes/dotnet/metadata/name_path.h"
#include "runtimes/dotnet/nativeaot/types/shapes.h"
#include "runtimes/dotnet/nativeaot/types/statics.h"
#include "runtimes/dotnet/nativeaot/types/unmangle.h"
#include "runtimes/dotnet/nativeaot/vm/symbols.h"
#include "runtimes/dotnet/nativeaot/vm/threads.h"

enum {
    OFFSET_BITS = 32
};

struct naming {
    struct nativeaot *aot;
    struct slot_names *names;
};

void slot_names_deinit(struct slot_names *names)
{
    vector_deinit(&names->statics);
    vector_deinit(&names->per_thread);
    vector_deinit(&names->classes);
}

static uint64_t thread_slot_key(int64_t index, uint64_t offset)
{
    return ((uint64_t)(index - INLINED_INDEX) << OFFSET_BITS) + offset;
}

static struct error *add_static(void *context, const struct static_field *field)
{
    struct slot_names *names = context;
    struct value value = field->value;
    if (value.storage != VALUE_IN_MEMORY)
        return NULL;
    return vector_push(&names->statics,
                       (struct named_slot){value.address, value.address + value.type->size,
                                           field->owner, field->name, value.type});
}

struct extent {
    uint64_t size;
    uint64_t alignment;
};

// DWARF rounds a structure's size up to a word, but the next field may start within that word.
static struct error *measure(const struct type *type, unsigned depth, struct extent *extent)
{
    *extent = (struct extent){type->size, min_u64(max_u64(type->size, 1), sizeof(uint64_t))};
    if (type->kind != TYPE_RECORD || depth >= DEEPEST_TYPE)
        return NULL;
    struct member_list members;
    struct extent whole = {1, 1};
    TRY(type_members(type, &members));
    vector_each (member, &members) {
        struct extent part;
        if (member->is_base)
            continue;
        TRY(measure(member->type, depth + 1, &part));
        whole.size = max_u64(whole.size, member->offset + part.size);
        whole.alignment = max_u64(whole.alignment, part.alignment);
        if (whole.alignment == sizeof(uint64_t))
            return NULL;
    }
    // A structure may also declare a size that its fields do not fill.
    bool is_padded = align_up(whole.size, sizeof(uint64_t)) == type->size;
    *extent = (struct extent){is_padded ? align_up(whole.size, whole.alignment) : type->size,
                              whole.alignment};
    return NULL;
}

// A PDB gives the fields' offsets in a store of their own. `first` has the class's place.
static struct error *add_structure(const struct naming *naming, const char *mangled,
                                   struct named_slot first)
{
    struct nativeaot *aot = naming->aot;
    struct member_list members;
    TRY(class_static_members(aot, "THREADSTATICS", mangled, &members));
    vector_each (member, &members) {
        struct named_slot slot = first;
        struct extent extent;
        if (!member->name || member->is_static || member->offset < DOTNET_FIRST_FIELD)
            continue;
        slot.name = ALLOCATED(managed_field_name(&aot->arena, member->name));
        TRY(managed_type(aot, member->type, &slot.type));
        TRY(measure(slot.type, 0, &extent));
        slot.start += member->offset - DOTNET_FIRST_FIELD;
        slot.end = slot.start + extent.size;
        TRY(vector_push(&naming->names->per_thread, slot));
    }
    return NULL;
}

static struct error *add_class(void *context, const char *mangled, uint64_t record)
{
    const struct naming *naming = context;
    struct nativeaot *aot = naming->aot;
    uint64_t index;
    TRY(layout_read_word(&aot->layout, AOT_THREAD_STATIC_INDEX, record, &index));
    struct named_slot slot = {.end = (int64_t)index < 0
                                         ? thread_slot_key(INLINED_INDEX, -index)
                                         : thread_slot_key((int64_t)index, DOTNET_FIRST_FIELD)};
    TRY(unmangle_type(aot, mangled, &slot.owner));
    slot.start = slot.end;
    TRY(vector_push(&naming->names->classes, slot));
    if (aot->system->has_static_structures)
        return add_structure(naming, mangled, slot);

    const struct type *class;
    AUTO_VECTOR thread_static_members members = {0};
    TRY(module_find_type(aot->module, mangled, &class));
    if (class)
        TRY(statics_list_per_thread(aot, class, &members));
    vector_each (member, &members) {
        struct extent extent;
        slot.name = ALLOCATED(managed_field_name(&aot->arena, (*member)->name));
        TRY(managed_type(aot, (*member)->type, &slot.type));
        TRY(measure(slot.type, 0, &extent));
        slot.start = align_up(slot.end, extent.alignment);
        slot.end = slot.start + extent.size;
        TRY(vector_push(&naming->names->per_thread, slot));
    }
    return NULL;
}

struct error *slot_names_load(struct nativeaot *aot, struct slot_names *names)
{
    struct naming naming = {aot, names};
    TRY(error_keep_fatal(statics_each(aot, add_static, names, &(struct partial){0})));
    TRY(error_keep_fatal(
        class_symbols_each(aot, aot->system->thread_static_index, add_class, &naming)));
    vector_sort_by_key(&names->statics);
    vector_sort_by_key(&names->per_thread);
    vector_sort_by_key(&names->classes);
    return NULL;
}

// This appends nothing unless the field has a reference at exactly that place.
static struct error *append_name(const struct named_slot *field, uint64_t place, struct text *text,
                                 bool *found)
{
    *found = false;
    if (!field)
        return NULL;
    size_t length = text->length;
    text_format(text, "%s.%s", field->owner, field->name);
    TRY(type_append_reference_path(field->type, place - field->start, text, found));
    if (!*found)
        text_truncate(text, length);
    return NULL;
}

struct error *append_static_name(const struct slot_names *names, uint64_t slot, struct text *text)
{
    bool found;
    TRY(append_name(vector_find_range(&names->statics, slot), slot, text, &found));
    if (!found)
        text_format(text, "(static at 0x%" PRIx64 ")", slot);
    return text_check(text);
}

struct error *append_thread_static_name(const struct slot_names *names, int64_t index,
                                        uint64_t offset, struct text *text)
{
    uint64_t key = thread_slot_key(index, offset);
    bool found;
    TRY(append_name(vector_find_range(&names->per_thread, key), key, text, &found));
    if (found)
        return text_check(text);
    const struct named_slot *class = vector_floor(&names->classes, key);
    if (class && class->start >= thread_slot_key(index, 0))
        text_format(text, "%s.(thread static +0x%" PRIx64 ")", class->owner, key - class->start);
    else if (index == INLINED_INDEX)
        text_format(text, "(thread static +0x%" PRIx64 ")", offset);
    else
        text_format(text, "(thread static +0x%" PRIx64 " of class %" PRId64 ")", offset, index);
    return text_check(text);
}

// A thread has a store only once it has used it. The program is the first of the modules.
static struct error *find_store(struct nativeaot *aot, uint64_t thread, int64_t index,
                                uint64_t *store)
{
    uint64_t place;
    if (index == INLINED_INDEX) {
        TRY(layout_read_word(&aot->layout, AOT_THREAD_INLINED_STATICS, thread, &place));
        return place ? layout_read_word(&aot->layout, AOT_INLINED_STORE, place, store) : NULL;
    }
    TRY(layout_read_word(&aot->layout, AOT_THREAD_STATICS, thread, &place));
    TRY(dotnet_read_element(aot->target, place, 0, &place));
    return dotnet_read_element(aot->target, place, (uint64_t)index, store);
}

struct error *thread_statics_each(void *instance, static_visitor *visit, void *context,
                                  struct partial *partial)
{
    struct nativeaot *aot = instance;
    CLEANUP(slot_names_deinit) struct slot_names names = {0};
    TRY(slot_names_load(aot, &names));
    TRY(threads_load(aot));
    vector_each (slot, &names.per_thread) {
        int64_t index = (int64_t)(slot->start >> OFFSET_BITS) + INLINED_INDEX;
        vector_each (thread, &aot->threads.records) {
            uint64_t store = 0;
            TRY(partial_go_on_without(partial, "thread statics",
                                      find_store(aot, thread->address, index, &store)));
            struct value value =
                value_at(slot->type, store + zero_extend(slot->start, OFFSET_BITS));
            if (store)
                TRY(visit(context, &(struct static_field){slot->owner, slot->name, value, true,
                                                          thread->id}));
        }
    }
    return NULL;
}
