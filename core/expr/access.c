// This file evaluates dereferences, members and subscripts of native values and managed objects.

#include <inttypes.h>

#include "core/expr/display.h"
#include "core/expr/operators.h"
#include "core/heap/objects/array_bounds.h"
#include "core/heap/objects/summary.h"

struct error *apply_dereference(const struct expr_scope *scope, struct value value,
                                struct value *result)
{
    TRY(operand_load(scope, value, result));
    if (result->storage == VALUE_UNKNOWN || result->type->kind == TYPE_REFERENCE)
        return NULL;
    if (result->type->kind != TYPE_POINTER || result->type->element->kind == TYPE_VOID)
        return error_create(ERROR_USAGE,
                            "a %s does not say what it points to; cast it, or use poi()",
                            result->type->name);
    if (!scope->program)
        return error_create(ERROR_USAGE, "there is no memory to read; `open` a core dump first");
    *result = value_at(result->type->element, result->bits);
    return NULL;
}

// A bare address is taken for an object's. The object's type is NULL for null.
static struct error *as_object(const struct expr_scope *scope, struct value value,
                               struct heap **heap, struct heap_object *object)
{
    *object = (struct heap_object){0};
    TRY(operand_load(scope, value, &value));
    if (value.storage == VALUE_UNKNOWN || value.bits == 0)
        return NULL;
    if (!scope->program)
        return error_create(ERROR_USAGE, "there are no objects; `open` a core dump first");
    TRY(program_heap(scope->program, heap));
    return heap_read_object(*heap, value.bits, object);
}

static struct error *find_length(struct heap *heap, const struct heap_object *object,
                                 struct cell *length)
{
    struct string_contents string;
    struct array_contents array;
    TRY(object_string(heap, object, &string));
    TRY(object_array(heap, object, &array));
    if (!string.address && !array.element)
        return object_entries(heap, object, NULL, NULL, length);
    *length = cell_count(string.address ? string.length : array.length);
    return NULL;
}

// F# keeps a property in a field that has its name and an @.
static struct error *find_field(const struct expr_scope *scope, struct value record,
                                const char *name, struct value *result)
{
    AUTO_ERROR struct error *error = value_find_member(scope_target(scope), record, name, result);
    if (!error || error->code != ERROR_NOT_FOUND || !record.type->is_managed)
        return TAKE(error);
    AUTO_TEXT struct text backing = {0};
    text_format(&backing, "%s@", name);
    return error_consume(
               value_find_member(scope_target(scope), record, text_string(&backing), result))
               ? TAKE(error)
               : NULL;
}

// The result's type is NULL if the object's summary has another name.
static struct error *find_summary(const struct expr_scope *scope, struct heap *heap,
                                  const struct heap_object *object, const char *name,
                                  struct value *result)
{
    AUTO_SUMMARY struct object_summary summary = {0};
    *result = (struct value){0};
    TRY(object_summarise(heap, object, &summary));
    if (summary.kind == SUMMARY_TEXT && string_equal(name, "Length"))
        *result = value_of_bits(&type_long, summary_length(&summary));
    if (summary.kind == SUMMARY_NONE || !string_equal(name, summary_name(&summary)))
        return NULL;
    TRY(summary_value(heap, &summary, heap->size, result));
    if (result->type->kind == TYPE_TEXT)
        *result = value_of_text(ALLOCATED(text_keep(&summary.text, scope->arena)));
    return NULL;
}

static struct error *object_member(const struct expr_scope *scope, struct value value,
                                   const char *name, struct value *result)
{
    struct heap *heap;
    struct heap_object object;
    TRY(as_object(scope, value, &heap, &object));
    *result = value_unknown(&type_object);
    if (!object.type)
        return NULL;
    struct cell length = cell_unknown();
    if (string_equal(name, "Length") || string_equal(name, "Count"))
        TRY(find_length(heap, &object, &length));
    if (length.kind != CELL_UNKNOWN) {
        *result = value_of_bits(&type_long, length.bits);
        return NULL;
    }
    struct value record;
    TRY(object_fields(heap, &object, &record));
    AUTO_ERROR struct error *error = find_field(scope, record, name, result);
    if (!error || error->code != ERROR_NOT_FOUND)
        return TAKE(error);
    TRY(find_summary(scope, heap, &object, name, result));
    return result->type ? NULL : TAKE(error);
}

// A structure that only wraps an array has that array's members too.
static struct error *record_member(const struct expr_scope *scope, struct value value,
                                   const char *name, struct value *result)
{
    AUTO_ERROR struct error *error = find_field(scope, value, name, result);
    if (!error || !value_presentation(value))
        return TAKE(error);
    TRY(value_unwrap(scope_target(scope), value, &value));
    return value.type->kind == TYPE_REFERENCE ? object_member(scope, value, name, result)
                                              : TAKE(error);
}

struct error *expr_member(const struct expr_scope *scope, struct value value, const char *name,
                          struct value *result)
{
    const struct type *type = value.type;
    if (type->kind == TYPE_RECORD)
        return record_member(scope, value, name, result);
    if (type->element && type->element->kind == TYPE_RECORD) {
        TRY(apply_dereference(scope, value, &value));
        return value_find_member(scope_target(scope), value, name, result);
    }
    bool is_bare_address = type->size == sizeof(uint64_t) &&
                           (type->kind == TYPE_INTEGER || type->element == &type_void);
    if (type->kind != TYPE_REFERENCE &&
        !(is_bare_address && scope->program && scope->program->instance))
        return error_create(ERROR_NOT_FOUND, "a %s has no member %s", type->name, name);
    return object_member(scope, value, name, result);
}

struct entry_search {
    const struct expr_scope *scope;
    struct value wanted;
    uint64_t position;
    struct value found;
};

static struct error *match_entry(void *context, const struct entry *entry)
{
    struct entry_search *search = context;
    struct value key = entry->key.type ? entry->key : value_of_bits(&type_long, search->position++);
    struct value same;
    TRY(apply_binary(search->scope, EXPR_EQUAL, key, search->wanted, &same));
    if (!same.bits)
        return NULL;
    search->found = entry->value;
    return error_stop();
}

static struct error *check_index_count(size_t count, unsigned wanted)
{
    if (count == wanted)
        return NULL;
    return wanted == 1
               ? error_create(ERROR_USAGE,
                              "only an array of several dimensions takes several indices")
               : error_create(
                     ERROR_USAGE,
                     "an array of %u dimensions takes as many indices, with commas between them",
                     wanted);
}

static struct error *array_index(struct heap *heap, const struct heap_object *object,
                                 const struct array_contents *array, const struct indices *indices,
                                 struct value *result)
{
    struct array_bounds bounds;
    int64_t numbers[MOST_ARRAY_DIMENSIONS];
    uint64_t position;
    TRY(object_array_bounds(heap, object, array, &bounds));
    // One index alone counts through all the elements, as it does in Lua.
    if (indices->count == 1 && bounds.rank > 1)
        bounds = (struct array_bounds){.rank = 1, .lengths = {array->length}};
    TRY(check_index_count(indices->count, bounds.rank));
    for (unsigned dimension = 0; dimension < bounds.rank; dimension++) {
        uint64_t bits;
        TRY(value_bits(heap->program->target, indices->items[dimension], &bits));
        numbers[dimension] = (int64_t)bits;
    }
    TRY(bounds_find_position(&bounds, numbers, &position));
    *result = array_element(array, position);
    return NULL;
}

static struct error *object_index(const struct expr_scope *scope, struct value value,
                                  const struct indices *indices, struct value *result)
{
    struct heap *heap;
    struct heap_object object;
    TRY(as_object(scope, value, &heap, &object));
    *result = value_unknown(&type_object);
    if (!object.type)
        return NULL;
    struct array_contents array;
    TRY(object_array(heap, &object, &array));
    if (array.element)
        return array_index(heap, &object, &array, indices, result);

    TRY(check_index_count(indices->count, 1));
    struct entry_search search = {.scope = scope, .wanted = indices->items[0]};
    struct cell count = cell_unknown();
    TRY(error_ignore(object_entries(heap, &object, match_entry, &search, &count), ERROR_STOP));
    if (count.kind == CELL_UNKNOWN)
        return error_create(ERROR_NOT_FOUND,
                            "the object at 0x%" PRIx64
                            " is no collection that coredig can index; `object` shows its fields",
                            object.address);
    if (!search.found.type)
        return error_create(ERROR_NOT_FOUND,
                            "the object at 0x%" PRIx64
                            " has no such entry; `object` shows what it has",
                            object.address);
    *result = search.found;
    return NULL;
}

struct error *apply_index(const struct expr_scope *scope, struct value value,
                          const struct indices *indices, struct value *result)
{
    if (value_presentation(value))
        TRY(value_unwrap(scope_target(scope), value, &value));
    if (value.type->kind == TYPE_REFERENCE)
        return object_index(scope, value, indices, result);
    if (!value.type->element)
        return error_create(ERROR_USAGE, "a %s cannot be indexed", value.type->name);
    if (indices->count > 1)
        return error_create(ERROR_USAGE, "a %s takes one index in each pair of brackets",
                            value.type->name);
    TRY(apply_binary(scope, EXPR_ADD, value, indices->items[0], &value));
    return apply_dereference(scope, value, result);
}
