// This file offers a PDB through the interface of core/formats/debug/.

#include "core/formats/pdb/reader.h"

static void destroy(struct debug_data *data)
{
    struct pdb_data *pdb = (struct pdb_data *)data;
    map_deinit(&pdb->types);
    map_deinit(&pdb->typedefs);
    map_deinit(&pdb->variables);
    map_deinit(&pdb->function_names);
    map_deinit(&pdb->spellings);
    map_deinit(&pdb->enumerators);
    arena_deinit(&pdb->arena);
    free(pdb);
}

static struct error *find_type(struct debug_data *data, const char *name,
                               const struct type **result)
{
    struct pdb_data *pdb = (struct pdb_data *)data;
    const char *spelling = NULL;
    *result = NULL;
    if (pdb->file->is_fastlink)
        return NULL;
    TRY(pdb_find_type(pdb, name, result));
    if (!*result)
        TRY(pdb_find_spelling(pdb, name, &spelling));
    return spelling ? pdb_find_type(pdb, spelling, result) : NULL;
}

static struct error *find_variable(struct debug_data *data, const char *name,
                                   const struct variable **result)
{
    struct pdb_data *pdb = (struct pdb_data *)data;
    const char *spelling = NULL;
    *result = NULL;
    if (pdb->file->is_fastlink)
        return NULL;
    TRY(pdb_find_global(pdb, name, result));
    if (!*result)
        TRY(pdb_find_spelling(pdb, name, &spelling));
    if (spelling)
        TRY(pdb_find_global(pdb, spelling, result));
    return *result ? NULL : pdb_find_enumerator(pdb, name, result);
}

struct name_listing {
    struct pdb_file *file;
    name_visitor *visit;
    void *context;
};

static struct error *visit_typedef(void *context, const struct pdb_symbol *symbol)
{
    const struct name_listing *listing = context;
    if (symbol->kind != S_UDT || map_get_name(&listing->file->types_by_name, symbol->name))
        return NULL;
    return listing->visit(listing->context, symbol->name);
}

static struct error *each_type_name(struct debug_data *data, name_visitor *visit, void *context)
{
    struct name_listing listing = {((struct pdb_data *)data)->file, visit, context};
    const struct pdb_namesake *namesake;
    if (listing.file->is_fastlink)
        return NULL;
    TRY(pdb_index_type_names(listing.file));
    for (size_t place = 0; (namesake = map_next(&listing.file->types_by_name, &place));)
        TRY(visit(context, namesake->name));
    return pdb_each_global(listing.file, NULL, visit_typedef, &listing);
}

static const struct debug_reader pdb_reader = {
    .destroy = destroy,
    .find_type = find_type,
    .find_variable = find_variable,
    .each_variable = pdb_each_variable,
    .each_type_name = each_type_name,
    .source_chain = pdb_source_chain,
    .each_local = pdb_each_local,
};

struct error *pdb_debug_data_create(const struct loaded_image *image, struct pdb_file *file,
                                    struct debug_data **result)
{
    struct pdb_data *pdb = ALLOCATED(calloc(1, sizeof(*pdb)));
    *pdb = (struct pdb_data){.data.reader = &pdb_reader, .image = image, .file = file};
    *result = &pdb->data;
    return NULL;
}
