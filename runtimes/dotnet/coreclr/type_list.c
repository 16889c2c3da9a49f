#include "runtimes/dotnet/coreclr/type_list.h"

#include "runtimes/dotnet/coreclr/types.h"

struct type_listing {
    struct coreclr *clr;
    name_visitor *visit;
    void *context;
    struct partial *partial;
};

// An assembly also defines the types that the program has not needed yet.
static struct error *list_defined(struct coreclr *clr, uint64_t module, void *context)
{
    const struct type_listing *listing = context;
    struct assembly *assembly;
    AUTO_TEXT struct text name = {0};
    TRY(assembly_open(clr, module, &assembly));
    if (assembly->problem)
        partial_add(listing->partial, 0, 0, "%s", assembly->problem->message);
    for (uint32_t row = 1; row <= assembly->metadata.tables[ECMA_TYPE].count; row++) {
        struct name_path path;
        if (!ecma_type_path(&assembly->metadata, (struct ecma_token){ECMA_TYPE, row}, &path))
            continue;
        text_truncate(&name, 0);
        name_path_append(&path, "", 0, &name);
        TRY(text_check(&name));
        TRY(listing->visit(listing->context, text_string(&name)));
    }
    return NULL;
}

static struct error *list_loaded(void *context, uint64_t table)
{
    const struct type_listing *listing = context;
    struct clr_type *type;
    struct error *error = clr_type_of_handle(listing->clr, table, &type);
    if (error)
        return partial_go_on_without(listing->partial, "types", error);
    return type->name && !type->is_open ? listing->visit(listing->context, type->name) : NULL;
}

struct error *clr_list_types(void *instance, name_visitor *visit, void *context,
                             struct partial *partial)
{
    struct type_listing listing = {instance, visit, context, partial};
    TRY(assemblies_each(instance, list_defined, &listing));
    return assemblies_each_type(instance, list_loaded, &listing);
}
