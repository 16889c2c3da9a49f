#include "runtimes/dotnet/coreclr/types/statics.h"

#include "runtimes/dotnet/coreclr/types/shapes.h"
#include "runtimes/dotnet/coreclr/vm/threads.h"

struct collector {
    struct coreclr *clr;
    struct clr_statics *statics;
};

void clr_statics_destroy(struct clr_statics *statics)
{
    if (statics)
        vector_deinit(&statics->classes);
    free(statics);
}

static struct error *add_class(struct collector *collector, uint64_t address)
{
    struct coreclr *clr = collector->clr;
    struct static_class class;
    struct field_counts counts;
    TRY(clr_table_read(clr, address, &class.table));
    TRY(clr_table_count_fields(clr, &class.table, &counts));
    if (counts.statics == 0)
        return NULL;
    TRY(clr_type_of_handle(clr, address, &class.type));
    if (class.type->is_open)
        return NULL;
    if (!class.type->name) {
        const struct error *problem = class.type->assembly ? class.type->assembly->problem : NULL;
        return error_create(ERROR_NOT_FOUND, "%s",
                            problem ? problem->message : "a class has no name");
    }
    TRY(clr_type_load_fields(clr, class.type));
    TRY(error_keep_fatal(clr_static_bases(clr, &class.table, &class.bases)));
    return vector_push(&collector->statics->classes, class);
}

static struct error *consider_class(void *context, uint64_t address)
{
    struct collector *collector = context;
    struct error *error = add_class(collector, address);
    if (error && !error_is_fatal(error))
        partial_add(&collector->statics->omissions, address, 0, "some classes are left out: %s",
                    error->message);
    return error_keep_fatal(error);
}

static int compare_classes(const void *left, const void *right)
{
    const struct static_class *a = left;
    const struct static_class *b = right;
    int by_name = strcmp(a->type->name, b->type->name);
    return by_name ? by_name : compare_u64(a->table.address, b->table.address);
}

struct error *clr_statics_load(struct coreclr *clr, const struct clr_statics **result)
{
    if (!clr->statics) {
        struct collector collector = {clr, ALLOCATED(calloc(1, sizeof(struct clr_statics)))};
        struct error *error = assemblies_each_type(clr, consider_class, &collector);
        if (error) {
            clr_statics_destroy(collector.statics);
            return error;
        }
        vector_sort(&collector.statics->classes, compare_classes);
        clr->statics = collector.statics;
    }
    *result = clr->statics;
    return NULL;
}

static struct error *locate(struct coreclr *clr, struct static_bases bases,
                            const struct clr_field *field, struct value *value)
{
    const struct type *type;
    TRY(clr_stored_field(clr, field, &type));
    *value = value_unknown(type);
    uint64_t base = is_held_by_reference(field) ? bases.references : bases.primitives;
    if (!base)
        return NULL;
    uint64_t box;
    if (field->storage != ECMA_VALUE_TYPE)
        *value = value_at(type, base + field->offset);
    else if (!error_consume(target_read_word(clr->target, base + field->offset, &box)) && box)
        *value = value_at(type, box + DOTNET_FIRST_FIELD);
    return NULL;
}

struct error *clr_statics_each(void *instance, static_visitor *visit, void *context,
                               struct partial *partial)
{
    struct coreclr *clr = instance;
    const struct clr_statics *statics;
    TRY(clr_statics_load(clr, &statics));
    partial_merge(partial, &statics->omissions);
    vector_each (class, &statics->classes) {
        for (size_t i = 0; i < class->type->field_count; i++) {
            const struct clr_field *field = &class->type->fields[i];
            struct static_field shown = {
                .owner = class->type->name, .name = field->name, .per_thread = field->per_thread};
            if (!field->is_static)
                continue;
            TRY(locate(clr, field->per_thread ? (struct static_bases){0} : class->bases, field,
                       &shown.value));
            TRY(visit(context, &shown));
        }
    }
    return NULL;
}

static struct error *visit_by_thread(struct coreclr *clr, const struct static_class *class,
                                     const struct clr_field *field, static_visitor *visit,
                                     void *context, struct partial *partial)
{
    struct static_field shown = {
        .owner = class->type->name, .name = field->name, .per_thread = true};
    vector_each (thread, &clr->threads.records) {
        struct static_bases bases;
        shown.thread = thread->id;
        TRY(partial_go_on_without(
            partial, "thread statics",
            clr_thread_static_bases(clr, &class->table, thread->address, &bases)));
        TRY(locate(clr, bases, field, &shown.value));
        if (shown.value.storage != VALUE_UNKNOWN)
            TRY(visit(context, &shown));
    }
    return NULL;
}

struct error *clr_thread_statics_each(void *instance, static_visitor *visit, void *context,
                                      struct partial *partial)
{
    struct coreclr *clr = instance;
    const struct clr_statics *statics;
    TRY(clr_statics_load(clr, &statics));
    TRY(clr_threads_load(clr));
    vector_each (class, &statics->classes) {
        for (size_t i = 0; !class->table.is_collectible && i < class->type->field_count; i++) {
            if (class->type->fields[i].per_thread)
                TRY(visit_by_thread(clr, class, &class->type->fields[i], visit, context, partial));
        }
    }
    return NULL;
}
