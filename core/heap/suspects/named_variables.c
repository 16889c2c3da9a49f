#include "core/heap/suspects/named_variables.h"

#include "core/heap/objects/object.h"
#include "core/heap/suspects/ownership.h"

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

struct error *name_variable(struct suspects *suspects, uint32_t position, struct holder_name *name)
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

static bool has_named_variables(const struct own_code *code)
{
    for (size_t type = 0; type < code->type_count; type++) {
        if (code->types[type].rule->name_fields)
            return true;
    }
    return false;
}

// One variable may dominate another, so the inner ones claim first.
struct error *claim_named_variables(struct suspects *suspects)
{
    const struct retention *retention = suspects->retention;
    if (!has_named_variables(&suspects->code))
        return NULL;
    for (uint32_t at = retention->tree.size - 1; at > TREE_TOP; at--) {
        if (!facts_at(&suspects->code, at)->rule->name_fields ||
            retained_at(retention, at) < suspects->least || is_claimed(suspects, at))
            continue;
        struct site site = {.entries = &(positions){.items = &at, .count = 1}};
        TRY(name_variable(suspects, at, &site.holder));
        if (site.holder.text)
            TRY(claim_site(suspects, &site));
    }
    return NULL;
}
