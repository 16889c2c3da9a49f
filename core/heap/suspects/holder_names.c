#include "core/heap/suspects/holder_names.h"

#include "core/heap/objects/links.h"

// This says where a reference lies: in which record, and at which of its members.
struct field_place {
    const char *declarer;
    const struct member *member;
};

// This finds the outermost field that the program declares, or else the outermost of all. An async
// method's variables are the fields of a structure inside a library's object.
static struct error *find_field(const struct own_code *code, const struct heap_object *object,
                                const struct type *type, uint64_t offset, struct field_place *place,
                                enum field_origin *origin)
{
    const struct type_facts *facts = &code->types[min_u64(object->type->index, code->type_count)];
    *origin = FIELD_NONE;
    for (unsigned depth = 0; depth < DEEPEST_TYPE && type->kind == TYPE_RECORD; depth++) {
        const struct member *member;
        TRY(type_member_at(type, offset, &member));
        if (!member)
            break;
        const char *declarer = depth == 0 ? object->type->name : type->name;
        bool may_be_own = facts->is_own || has_role(facts, LIBRARY_VARIABLES);
        bool is_own = depth == 0 ? facts->is_own : may_be_own && own_code_has_name(code, declarer);
        if (member->name && !member->is_base && (is_own || *origin == FIELD_NONE)) {
            *place = (struct field_place){declarer, member};
            *origin = is_own ? FIELD_OWN : FIELD_LIBRARY;
        }
        if (*origin == FIELD_OWN)
            break;
        offset -= member->offset;
        type = member->type;
    }
    // The compiler's names for what a lambda captures mean nothing to a programmer.
    if (*origin == FIELD_OWN && facts->is_internal && !has_role(facts, LIBRARY_VARIABLES))
        *origin = FIELD_LIBRARY;
    return NULL;
}

struct error *suspects_append_field_name(const struct suspects *suspects,
                                         const struct heap_object *object, uint64_t offset,
                                         struct text *name, enum field_origin *origin)
{
    const struct object_shape *shape;
    struct field_place place = {0};
    *origin = FIELD_NONE;
    if (offset == DEPENDENT_LINK || offset == OWNER_OFFSET || object->type->element_size > 0)
        return NULL;
    TRY(object_shape(suspects->heap, object, &shape));
    if (shape->fields)
        TRY(find_field(&suspects->code, object, shape->fields, offset, &place, origin));
    if (*origin != FIELD_NONE)
        text_format(name, "%s.%s", place.declarer, place.member->name);
    return text_check(name);
}

struct holder_name holder_name_of_root(const struct holder *holder, uint64_t object)
{
    bool is_field = holder->kind == ROOT_STATIC || holder->kind == ROOT_STACK ||
                    (holder->kind == ROOT_THREAD_STATIC && !holder_is_thread(holder));
    return (struct holder_name){.text = holder_root_name(holder, object),
                                .kind = is_field ? HOLDER_FIELD : HOLDER_ROOT};
}

enum {
    LONGEST_NAME = 200
};

static struct error *append_string_at(struct heap *heap, struct heap_object object, char *fields,
                                      struct text *text)
{
    struct string_contents string = {0};
    for (const char *field; object.type && (field = strsep(&fields, "."));) {
        struct heap_object outer = object;
        TRY(object_follow(heap, &outer, field, &object));
    }
    if (object.type)
        TRY(object_string(heap, &object, &string));
    return string.address ? string_append(heap, &string, LONGEST_NAME, 0, text)
                          : error_create(ERROR_NOT_FOUND, "the variable has no name");
}

struct error *holder_name_of_variable(struct suspects *suspects, uint32_t position,
                                      struct holder_name *name)
{
    struct heap *heap = suspects->heap;
    struct heap_object object;
    AUTO_TEXT struct text text = {0};
    AUTO_FREE char *parts =
        ALLOCATED(strdup(facts_at(&suspects->code, position)->rule->name_fields));
    *name = (struct holder_name){.kind = HOLDER_FIELD};
    TRY(node_object(suspects->graph, suspects->retention->tree.node_at[position], &object));
    for (char *rest = parts, *fields; (fields = strsep(&rest, "/"));) {
        struct error *error = append_string_at(heap, object, fields, &text);
        if (error)
            return error_keep_fatal(error);
        text_append(&text, rest ? "/" : "");
    }
    name->text = ALLOCATED(text_keep(&text, &suspects->arena));
    return NULL;
}

struct holder_name holder_name_of_library(const struct suspects *suspects, uint32_t position)
{
    const struct heap *heap = suspects->heap;
    const struct type_facts *facts = facts_at(&suspects->code, position);
    const char *known = has_role(facts, LIBRARY_OWNER) ? facts->rule->owner : NULL;
    return (struct holder_name){
        .text = known ? known : heap->types.items[type_at(suspects->retention, position)]->name,
        .kind = HOLDER_LIBRARY};
}

// The name's text stays NULL unless the step is a static or a field that will do.
static struct error *name_step(struct suspects *suspects, uint32_t from, uint32_t to,
                               bool takes_any_field, struct holder_name *name)
{
    struct heap *heap = suspects->heap;
    struct heap_object object;
    uint64_t address = node_address(suspects->graph, to);
    uint64_t offset;
    enum field_origin origin;
    AUTO_TEXT struct text field = {0};
    TRY(node_object(suspects->graph, from, &object));
    const struct root *root =
        roots_dependent_static(suspects->graph->roots, object.address, address);
    *name = (struct holder_name){.text = root ? root->name : NULL, .kind = HOLDER_FIELD};
    if (root)
        return NULL;
    TRY(object_find_link(heap, &object, address, &offset));
    TRY(suspects_append_field_name(suspects, &object, offset, &field, &origin));
    if (origin == FIELD_OWN || (origin == FIELD_LIBRARY && takes_any_field))
        name->text = ALLOCATED(text_keep(&field, &suspects->arena));
    return NULL;
}

struct error *holder_name_by_path(struct suspects *suspects, uint32_t node, bool takes_any_field,
                                  struct holder_name *name)
{
    struct heap *heap = suspects->heap;
    for (uint32_t above;; node = above) {
        above = suspects->paths->previous[node];
        const struct holder *holder = node_holder(suspects->graph, above);
        if (holder) {
            *name = holder_name_of_root(holder, node_address(suspects->graph, node));
            return NULL;
        }
        uint32_t position = suspects->retention->tree.position[above];
        const struct type_facts *facts = facts_at(&suspects->code, position);
        if (facts->rule->name_fields) {
            TRY(holder_name_of_variable(suspects, position, name));
            if (name->text)
                return NULL;
        }
        bool is_array = heap->types.items[type_at(suspects->retention, position)]->element_size > 0;
        bool may_have_field = !facts->is_internal || has_role(facts, LIBRARY_VARIABLES);
        if (may_have_field ||
            (is_array &&
             roots_dependent_static(suspects->graph->roots, node_address(suspects->graph, above),
                                    node_address(suspects->graph, node)))) {
            TRY(name_step(suspects, above, node, takes_any_field && !facts->is_internal, name));
            if (name->text)
                return NULL;
        }
        if (!facts->is_internal) {
            *name = holder_name_of_library(suspects, position);
            return NULL;
        }
    }
}

void climber_deinit(struct climber *climber)
{
    storage_free(climber->tops);
}

struct error *climber_climb(struct climber *climber, struct suspects *suspects, uint32_t node,
                            climb_test *passes, const void *context, uint32_t *top)
{
    struct heap *heap = suspects->heap;
    const uint32_t *previous = suspects->paths->previous;
    if (!climber->tops)
        TRY(storage_new(&heap->storage, suspects->graph->edges.node_count, &climber->tops));
    uint32_t last = node;
    while (!climber->tops[last] && !node_holder(suspects->graph, previous[last]) &&
           passes(suspects, suspects->retention->tree.position[previous[last]], context))
        last = previous[last];
    *top = climber->tops[last] ? climber->tops[last] - 1 : last;
    // All nodes on the way learn the answer, so that no long list is climbed twice.
    for (; node != last; node = previous[node])
        climber->tops[node] = *top + 1;
    return NULL;
}
