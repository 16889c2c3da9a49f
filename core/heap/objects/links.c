#include "core/heap/objects/links.h"

#include <inttypes.h>

#include "core/heap/objects/array_bounds.h"
#include "core/heap/walk/references.h"

struct link_search {
    uint64_t target;
    link_visitor *visit;
    void *context;
};

static inline struct error *match_reference(void *context, struct reference reference)
{
    const struct link_search *search = context;
    bool matches = reference.target == search->target && reference.kind != EDGE_WEAK;
    return matches ? search->visit(search->context, reference.offset) : NULL;
}

struct error *object_each_link(struct heap *heap, const struct heap_object *object, uint64_t target,
                               link_visitor *visit, void *context)
{
    if (!type_has_references(object->type))
        return NULL;
    struct link_search search = {target, visit, context};
    return object_read_references(heap, object, match_reference, &search);
}

static struct error *keep_first(void *context, uint64_t offset)
{
    *(uint64_t *)context = offset;
    return error_stop();
}

struct error *object_find_link(struct heap *heap, const struct heap_object *object, uint64_t target,
                               uint64_t *offset)
{
    *offset = DEPENDENT_LINK;
    return error_ignore(object_each_link(heap, object, target, keep_first, offset), ERROR_STOP);
}

// A base class's size may cover its subclasses' fields, so a named member is preferred.
struct error *type_member_at(const struct type *type, uint64_t offset, const struct member **result)
{
    struct member_list members;
    TRY(type_members(type, &members));
    *result = NULL;
    vector_each (member, &members) {
        bool covers = offset >= member->offset && offset - member->offset < member->type->size;
        if (!member->is_static && (covers || member->is_base) && (!*result || !member->is_base))
            *result = member;
    }
    return NULL;
}

struct error *type_append_reference_path(const struct type *type, uint64_t offset,
                                         struct text *text, bool *found)
{
    size_t length = text->length;
    for (unsigned depth = 0; depth < DEEPEST_TYPE && type->kind == TYPE_RECORD; depth++) {
        const struct member *member;
        TRY(type_member_at(type, offset, &member));
        if (!member)
            break;
        if (member->name && !member->is_base) {
            text_append_char(text, '.');
            text_append(text, member->name);
        }
        offset -= member->offset;
        type = member->type;
    }
    *found = type->kind == TYPE_REFERENCE && offset == 0;
    if (!*found)
        text_truncate(text, length);
    return NULL;
}

static struct error *append_place(struct heap *heap, const struct heap_object *object,
                                  uint64_t offset, struct text *text)
{
    if (offset == DEPENDENT_LINK || offset == OWNER_OFFSET) {
        const char *dependent =
            object->type->dependent_link ? object->type->dependent_link : heap->map.dependent_link;
        dependent = dependent ? dependent : "(dependent)";
        text_append(text, offset == OWNER_OFFSET ? "(loader of its type)" : dependent);
        return text_check(text);
    }
    const struct object_shape *shape;
    TRY(object_shape(heap, object, &shape));
    const struct type *type = shape->boxed ? shape->boxed : shape->fields;
    uint64_t stride = object->type->element_size;
    bool is_element = shape->element && stride > 0 && offset >= shape->contents_offset;
    if (is_element || shape->boxed)
        offset -= shape->contents_offset;
    if (is_element) {
        TRY(object_append_index(heap, object, offset / stride, text));
        type = shape->element;
        offset %= stride;
    }
    AUTO_TEXT struct text members = {0};
    bool found;
    TRY(type_append_reference_path(type, offset, &members, &found));
    if (!found)
        text_format(&members, ".+0x%" PRIx64, offset);
    bool drop_dot = !is_element && members.length > 0;
    text_append(text, text_string(&members) + drop_dot);
    TRY(text_check(&members));
    return text_check(text);
}

struct error *object_append_link(struct heap *heap, const struct heap_object *object,
                                 uint64_t offset, struct text *text)
{
    TRY(append_place(heap, object, offset, text));
    const struct reference_runs *runs = &object->type->fields;
    for (size_t i = 0; i < runs->count; i++) {
        if (runs->items[i].offset == offset && runs->items[i].kind == EDGE_SOFT)
            text_append(text, " (soft)");
    }
    return text_check(text);
}
