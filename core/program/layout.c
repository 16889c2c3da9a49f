#include "core/program/layout.h"

struct error *layout_init(struct layout *layout, const struct layout_section *const *sections,
                          const struct layout_sources *sources)
{
    size_t count = 0;
    for (const struct layout_section *const *section = sections; *section; section++) {
        if ((*section)->count > LAYOUT_SECTION_ROWS)
            return error_create(ERROR_UNSUPPORTED, "a section of a layout may have %d rows",
                                LAYOUT_SECTION_ROWS);
        count += LAYOUT_SECTION_ROWS;
    }
    struct layout_row *rows = ALLOCATED(calloc(count + 1, sizeof(*rows)));
    *layout =
        (struct layout){.sections = sections, .count = count, .sources = *sources, .rows = rows};
    return NULL;
}

static const struct layout_spec *spec_of(const struct layout *layout, size_t row)
{
    return &layout->sections[row / LAYOUT_SECTION_ROWS]->specs[LAYOUT_PLACE(row)];
}

void layout_deinit(struct layout *layout)
{
    free(layout->rows);
    *layout = (struct layout){0};
}

void layout_set(struct layout *layout, size_t row, uint64_t value, enum layout_source source)
{
    layout->rows[row] = (struct layout_row){value, source};
}

static struct error *from_symbols(struct module *module, const char *name, struct layout_row *row)
{
    struct symbol symbol = {0};
    TRY(error_ignore(module_find_symbol(module, name, &symbol), ERROR_NOT_FOUND));
    if (symbol.module)
        *row = (struct layout_row){symbol.address, SOURCE_SYMBOLS};
    return NULL;
}

static struct error *from_debug_data(struct module *module, char *name, struct layout_row *row)
{
    char *dot = strchr(name, '.');
    if (dot)
        *dot = '\0';
    const struct type *type;
    TRY(module_find_type(module, name, &type));
    if (!type)
        return NULL;
    struct member member = {0};
    if (dot)
        TRY(error_ignore(type_find_member(type, dot + 1, &member), ERROR_NOT_FOUND));
    bool has_pdb = target_system(module->owner->target) == SYSTEM_WINDOWS;
    if (!dot || (member.type && !member.is_static))
        *row = (struct layout_row){dot ? member.offset : type->size,
                                   has_pdb ? SOURCE_PDB : SOURCE_DWARF};
    return NULL;
}

static struct error *from_binary(const struct layout *layout, const struct layout_spec *spec,
                                 struct layout_row *row)
{
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s%s", string_starts_with(spec->native, "::") ? layout->sources.scope : "",
                spec->native);
    TRY(text_check(&name));
    if (spec->kind == LAYOUT_ADDRESS)
        return from_symbols(layout->sources.module, name.data, row);
    return from_debug_data(layout->sources.module, name.data, row);
}

// The result has as many entries as a spec's own defaults.
static const struct layout_default *defaults_of(const struct layout *layout,
                                                const struct layout_spec *spec)
{
    const struct module *module = layout->sources.module;
    const struct target *target = module ? module->owner->target : NULL;
    const struct layout_platform *other = !target                                   ? NULL
                                          : target_system(target) == SYSTEM_WINDOWS ? &spec->windows
                                          : target_processor(target) == TARGET_ARM64 ? &spec->arm64
                                                                                     : NULL;
    return other && !other->is_same ? other->defaults : spec->defaults;
}

static struct error *resolve(struct layout *layout, size_t index)
{
    const struct layout_spec *spec = spec_of(layout, index);
    const struct layout_sources *sources = &layout->sources;
    struct layout_row *row = &layout->rows[index];
    array_each (key, spec->published) {
        if (row->source == SOURCE_NOT_TRIED && *key && sources->find_published &&
            sources->find_published(sources->context, *key, &row->value))
            row->source = SOURCE_RUNTIME;
    }
    if (row->source == SOURCE_NOT_TRIED && spec->native)
        TRY(from_binary(layout, spec, row));
    if (row->source != SOURCE_NOT_TRIED)
        return NULL;

    // The source is set first, so that rows which are derived from each other cannot go round in
    // circles.
    row->source = SOURCE_NONE;
    struct error *error =
        layout->derive ? error_keep_fatal(layout->derive(layout->derive_context, index)) : NULL;
    if (error)
        row->source = SOURCE_NOT_TRIED;
    if (row->source != SOURCE_NONE)
        return error;
    const struct layout_default *known = defaults_of(layout, spec);
    for (size_t i = 0; i < ARRAY_SIZE(spec->defaults); i++) {
        if (known[i].since && known[i].since <= sources->version)
            *row = (struct layout_row){known[i].value, SOURCE_TABLE};
    }
    return NULL;
}

struct error *layout_get(struct layout *layout, size_t row, uint64_t *value)
{
    TRY(resolve(layout, row));
    *value = layout->rows[row].value;
    if (layout->rows[row].source != SOURCE_NONE)
        return NULL;
    const struct layout_spec *spec = spec_of(layout, row);
    struct module *module = layout->sources.module;
    const struct module_file *binary;
    TRY(error_wrap(module_binary(module, &binary), "cannot locate %s", spec->name));
    if (spec->native && !module_debug_file(module))
        return error_wrap(module_lacks_debug_file(module, spec->name), "cannot locate");
    return error_create(ERROR_NOT_FOUND,
                        "this build of the runtime has no %s; `layout` shows what "
                        "was found",
                        spec->name);
}

struct error *layout_read(struct layout *layout, size_t row, uint64_t base, size_t size,
                          uint64_t *value)
{
    uint64_t place;
    TRY(layout_get(layout, row, &place));
    struct target *target = layout->sources.module->owner->target;
    struct error *error = target_read_unsigned(target, base + place, size, value);
    return error_wrap(error, "cannot read %s", spec_of(layout, row)->name);
}

struct error *layout_read_word(struct layout *layout, size_t row, uint64_t base, uint64_t *value)
{
    return layout_read(layout, row, base, sizeof(*value), value);
}

struct error *layout_each(struct layout *layout, layout_visitor *visit, void *context)
{
    for (size_t i = 0; i < layout->count; i++) {
        if (LAYOUT_PLACE(i) >= layout->sections[i / LAYOUT_SECTION_ROWS]->count)
            continue;
        TRY(resolve(layout, i));
        TRY(visit(context, spec_of(layout, i), &layout->rows[i]));
    }
    return NULL;
}

const char *layout_source_name(enum layout_source source)
{
    static const char *const names[] = {
        [SOURCE_RUNTIME] = "runtime", [SOURCE_SYMBOLS] = "symbols",
        [SOURCE_DWARF] = "dwarf",     [SOURCE_DISASSEMBLY] = "disassembly",
        [SOURCE_SEARCH] = "search",   [SOURCE_TABLE] = "table",
        [SOURCE_PDB] = "pdb",
    };
    return names[source];
}
