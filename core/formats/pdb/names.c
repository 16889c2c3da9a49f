// This file finds types by their names, and the file's spelling of a name that people type.

#include "core/formats/pdb/reader.h"

size_t pdb_scope_length(const char *name)
{
    size_t length = 0;
    int depth = 0;
    for (size_t i = 0; name[i]; i++) {
        depth += (name[i] == '<') - (name[i] == '>');
        if (depth == 0 && name[i] == ':' && name[i + 1] == ':')
            length = i;
    }
    return length;
}

// A plain name leaves anonymous namespaces out. On Windows, __int64 is not `long`.
static void append_plain_name(const char *name, struct text *plain)
{
    static const char *const replacements[][2] = {
        {"`anonymous namespace'::", ""},
        {"`anonymous-namespace'::", ""},
        {"__int64", "long long"},
    };
    AUTO_TEXT struct text replaced = {0};
    while (*name) {
        const char *before = name;
        array_each (replacement, replacements) {
            if (*name == (*replacement)[0][0] && string_starts_with(name, (*replacement)[0])) {
                text_append(&replaced, (*replacement)[1]);
                name += strlen((*replacement)[0]);
            }
        }
        if (name == before)
            text_append_char(&replaced, *name++);
    }
    type_name_normalise(text_string(&replaced), plain);
    plain->exhausted |= replaced.exhausted;
}

static struct error *add_spelling(struct pdb_data *data, const char *name)
{
    if (!strpbrk(name, " <`"))
        return NULL;
    AUTO_TEXT struct text plain = {0};
    append_plain_name(name, &plain);
    return map_put_name(&data->spellings, ALLOCATED(text_keep(&plain, &data->arena)), (void *)name);
}

static struct error *add_global_spelling(void *context, const struct pdb_symbol *symbol)
{
    return add_spelling(context, symbol->name);
}

struct error *pdb_find_spelling(struct pdb_data *data, const char *name, const char **result)
{
    *result = NULL;
    if (!data->has_spellings) {
        const struct pdb_namesake *namesake;
        TRY(pdb_index_type_names(data->file));
        for (size_t place = 0; (namesake = map_next(&data->file->types_by_name, &place));)
            TRY(add_spelling(data, namesake->name));
        TRY(pdb_each_global(data->file, NULL, add_global_spelling, data));
        data->has_spellings = true;
    }
    AUTO_TEXT struct text plain = {0};
    append_plain_name(name, &plain);
    *result = map_get_name(&data->spellings, text_string(&plain));
    return text_check(&plain);
}

struct alias {
    const char *name;
    uint32_t type; // It is 0 until the alias is found.
};

static struct error *take_typedef(void *context, const struct pdb_symbol *symbol)
{
    struct alias *alias = context;
    if (symbol->kind == S_UDT)
        alias->type = symbol->type;
    return NULL;
}

static struct error *take_nested(void *context, const struct pdb_field *field)
{
    struct alias *alias = context;
    if (field->kind == LF_NESTTYPE && string_equal(field->name, alias->name))
        alias->type = field->type;
    return NULL;
}

// A typedef within a class is one of its fields.
static struct error *find_nested(struct pdb_file *file, const char *name, uint32_t *type)
{
    size_t length = pdb_scope_length(name);
    const struct pdb_namesake *scope = map_get_prefix(&file->types_by_name, name, length);
    if (length == 0 || !scope)
        return NULL;
    struct codeview_record record;
    struct pdb_tag tag;
    struct alias alias = {name + length + strlen("::"), 0};
    TRY(pdb_type_record(file, scope->index, &record));
    if (pdb_read_tag(record, &tag))
        TRY(pdb_each_field(file, tag.fields, take_nested, &alias));
    *type = alias.type;
    return NULL;
}

// .NET 8's compiler describes an enumeration twice: as such, and as a structure with one number.
static struct error *convert_namesake(struct pdb_data *data, const struct pdb_namesake *first,
                                      const struct type **result)
{
    uint32_t index = first->index;
    for (const struct pdb_namesake *each = first; each; each = each->next) {
        struct codeview_record record;
        TRY(pdb_type_record(data->file, each->index, &record));
        if (record.kind == LF_ENUM)
            return pdb_convert_type(data, each->index, result);
    }
    return pdb_convert_type(data, index, result);
}

struct error *pdb_find_type(struct pdb_data *data, const char *name, const struct type **result)
{
    *result = map_get_name(&data->typedefs, name);
    if (*result)
        return NULL;
    TRY(pdb_index_type_names(data->file));
    const struct pdb_namesake *namesake = map_get_name(&data->file->types_by_name, name);
    if (namesake)
        return convert_namesake(data, namesake, result);

    struct alias alias = {name, 0};
    TRY(pdb_each_global(data->file, name, take_typedef, &alias));
    if (!alias.type)
        TRY(find_nested(data->file, name, &alias.type));
    if (!alias.type)
        return NULL;
    TRY(pdb_convert_type(data, alias.type, result));
    *result = ALLOCATED(type_renamed(&data->arena, *result, arena_string(&data->arena, name)));
    return map_put_name(&data->typedefs, (*result)->name, (void *)*result);
}
