// This file reads the members of a class, a structure or a union on first use.

#include <limits.h>

#include "core/formats/pdb/reader.h"

// A search for a member may go through every base of every base, so their number is bounded.
enum {
    MOST_BASES = 4096
};

struct pdb_record {
    struct record record; // It is first, so that its pointer can be cast to a pdb_record.
    struct pdb_data *data;
    const char *name;
    uint32_t fields;
    uint64_t base_count; // This counts the bases of its bases too.
};

struct loader {
    struct pdb_record *source;
    unsigned depth;
    VECTOR(struct member) members;
};

static void loader_deinit(struct loader *loader)
{
    vector_deinit(&loader->members);
}

static struct error *load(struct pdb_record *source, unsigned depth);

static struct error *read_base(struct loader *loader, const struct pdb_field *field,
                               struct member *member)
{
    struct pdb_record *source = loader->source;
    TRY(pdb_convert_type(source->data, field->type, &member->type));
    member->is_base = true;
    member->has_base_table = field->kind == LF_VBCLASS;
    member->virtual_base_slot = field->slot * sizeof(int32_t);
    struct pdb_record *base = (struct pdb_record *)member->type->record;
    if (base && base->record.load)
        TRY(load(base, loader->depth + 1));
    source->base_count += 1 + (base ? base->base_count : 0);
    if (source->base_count > MOST_BASES)
        return msf_damaged(&source->data->file->msf, "a class, which has too many bases");
    return NULL;
}

static struct error *read_data_member(struct pdb_data *data, uint32_t index, struct member *member)
{
    struct codeview_record record = {0};
    if (index >= FIRST_TYPE_INDEX)
        TRY(pdb_type_record(data->file, index, &record));
    if (record.kind == LF_BITFIELD) {
        index = take_u32(&record.body);
        member->bit_size = take_u8(&record.body);
        unsigned first_bit = take_u8(&record.body);
        member->offset += first_bit / CHAR_BIT;
        member->bit_offset = first_bit % CHAR_BIT;
    }
    return pdb_convert_type(data, index, &member->type);
}

static struct error *read_static(const struct pdb_record *source, uint32_t index,
                                 struct member *member)
{
    AUTO_TEXT struct text name = {0};
    text_format(&name, "%s::%s", source->name, member->name);
    TRY(text_check(&name));
    member->is_static = true;
    TRY(pdb_convert_type(source->data, index, &member->type));
    return pdb_find_global(source->data, text_string(&name), &member->variable);
}

// An indirect virtual base is left out, since the base that declares it leads to it.
static struct error *add_member(void *context, const struct pdb_field *field)
{
    struct loader *loader = context;
    struct member member = {.name = field->name, .offset = field->number};
    switch (field->kind) {
    case LF_BCLASS:
    case LF_BINTERFACE:
    case LF_VBCLASS:
        TRY(read_base(loader, field, &member));
        break;
    case LF_MEMBER:
        TRY(read_data_member(loader->source->data, field->type, &member));
        break;
    case LF_STMEMBER:
        TRY(read_static(loader->source, field->type, &member));
        break;
    case LF_VFUNCTAB:
        member.name = "__vfptr";
        member.type = ALLOCATED(type_pointer_to(&loader->source->data->arena, &type_void, "*"));
        break;
    default:
        return NULL;
    }
    return vector_push(&loader->members, member);
}

static struct error *load(struct pdb_record *source, unsigned depth)
{
    if (depth > DEEPEST_TYPE)
        return msf_damaged(&source->data->file->msf, "a class, which is nested too deeply");
    CLEANUP(loader_deinit) struct loader loader = {.source = source, .depth = depth};
    source->base_count = 0;
    TRY(pdb_each_field(source->data->file, source->fields, add_member, &loader));
    source->record.members.items = ALLOCATED(arena_copy(
        &source->data->arena, loader.members.items, loader.members.count, sizeof(struct member)));
    source->record.members.count = loader.members.count;
    source->record.load = NULL;
    return NULL;
}

static struct error *load_members(struct record *record)
{
    return load((struct pdb_record *)record, 0);
}

struct error *pdb_record_create(struct pdb_data *data, const struct pdb_tag *tag,
                                struct record **result)
{
    struct pdb_record *record = ALLOCATED(arena_new(&data->arena, struct pdb_record, 1));
    *record = (struct pdb_record){
        .record.load = load_members, .data = data, .name = tag->name, .fields = tag->fields};
    *result = &record->record;
    return NULL;
}
