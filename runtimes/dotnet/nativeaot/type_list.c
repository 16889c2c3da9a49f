#include "runtimes/dotnet/nativeaot/type_list.h"

#include "runtimes/dotnet/nativeaot/type_names.h"

struct type_listing {
    struct nativeaot *aot;
    name_visitor *visit;
    void *context;
};

static struct error *list_type(void *context, struct handle type)
{
    const struct type_listing *listing = context;
    struct name_path path = {0};
    AUTO_TEXT struct text name = {0};
    if (!metadata_type_path(listing->aot->metadata, type, &path))
        return NULL;
    name_path_append(&path, "", 0, &name);
    TRY(text_check(&name));
    return listing->visit(listing->context, text_string(&name));
}

struct error *aot_list_types(void *instance, name_visitor *visit, void *context,
                             struct partial *partial)
{
    (void)partial;
    return type_map_each(instance, list_type, &(struct type_listing){instance, visit, context});
}
