#include "core/types/value.h"

#include <limits.h>

#include "core/types/assembled.h"

static uint64_t extend(const struct type *type, uint64_t bits, unsigned width)
{
    if (width == 0 || width >= 64)
        return bits;
    return type->is_signed ? (uint64_t)sign_extend(bits, width) : zero_extend(bits, width);
}

struct value value_of_bits(const struct type *type, uint64_t bits)
{
    if (type_is_integral(type))
        bits = extend(type, bits, (unsigned)min_u64(type->size, sizeof(bits)) * CHAR_BIT);
    return (struct value){.type = type, .storage = VALUE_HELD, .bits = bits};
}

struct value value_of_real(const struct type *type, double real)
{
    if (type->size == sizeof(float))
        real = (float)real;
    return (struct value){.type = type, .storage = VALUE_HELD, .real = real};
}

struct value value_of_text(const char *text)
{
    return (struct value){.type = &type_text, .storage = VALUE_HELD, .text = text};
}

struct error *value_assemble(struct target *target, const struct type *type, const uint8_t *bytes,
                             const bool *is_known, struct value *value)
{
    *value = value_unknown(type);
    bool lacks_some = memchr(is_known, false, type->size);
    if (!memchr(is_known, true, type->size) || (lacks_some && type_is_scalar(type)))
        return NULL;
    if ((type_is_integral(type) || type->kind == TYPE_POINTER) && type->size <= sizeof(uint64_t)) {
        struct cursor cursor = cursor_at((struct bytes){bytes, type->size}, 0);
        *value = value_of_bits(type, cursor_unsigned(&cursor, type->size));
        return NULL;
    }
    *value = value_at(type, 0);
    return assembled_add(target, (struct bytes){bytes, type->size}, is_known, &value->address);
}

static struct error *load_real(struct target *target, struct value value, struct value *loaded)
{
    union {
        float single;
        double twice;
    } raw;
    TRY(target_read(target, value.address, value.type->size, &raw));
    *loaded = value_of_real(value.type, value.type->size == sizeof(float) ? raw.single : raw.twice);
    return NULL;
}

static struct error *load_bit_field(struct target *target, struct value value, struct value *loaded)
{
    unsigned __int128 raw = 0;
    size_t size = align_up(value.bit_offset + value.bit_size, CHAR_BIT) / CHAR_BIT;
    if (value.bit_size > 64 || size > sizeof(raw))
        return error_create(ERROR_CORRUPT, "a bit field of %u bits is too wide", value.bit_size);
    TRY(target_read(target, value.address, size, &raw));
    uint64_t bits = extend(value.type, (uint64_t)(raw >> value.bit_offset), value.bit_size);
    *loaded = value_of_bits(value.type, bits);
    return NULL;
}

struct error *value_load(struct target *target, struct value value, struct value *loaded)
{
    const struct type *type = value.type;
    *loaded = value;
    if (value.storage != VALUE_IN_MEMORY || !type_is_scalar(type))
        return NULL;
    if (!target)
        return error_create(ERROR_USAGE, "there is no memory to read; `open` a core dump first");
    bool odd_real =
        type->kind == TYPE_FLOAT && type->size != sizeof(float) && type->size != sizeof(double);
    if (odd_real || type->size == 0 || type->size > sizeof(uint64_t))
        return error_create(ERROR_UNSUPPORTED, "cannot read a %s; `memory` shows its bytes",
                            type->name);
    if (type->kind == TYPE_FLOAT)
        return load_real(target, value, loaded);
    if (value.bit_size)
        return load_bit_field(target, value, loaded);

    uint64_t bits;
    TRY(target_read_unsigned(target, value.address, type->size, &bits));
    if (type->kind == TYPE_REFERENCE)
        bits = reference_decode(type->encoding, bits);
    *loaded = value_of_bits(type, bits);
    return NULL;
}

struct error *value_bits(struct target *target, struct value value, uint64_t *bits)
{
    const struct type *type = value.type;
    if (value.storage == VALUE_UNKNOWN)
        return error_create(ERROR_NOT_FOUND, "the value is unknown");
    bool decays = type->kind == TYPE_ARRAY || type->kind == TYPE_FUNCTION;
    if (!decays && !type_is_integral(type) && !type_is_address(type))
        return error_create(ERROR_USAGE, "a %s is not an integer or an address", type->name);
    TRY(value_load(target, value, &value));
    *bits = decays ? value.address : value.bits;
    return NULL;
}

struct error *value_of_member(struct target *target, struct value record,
                              const struct member *member, struct value *result)
{
    *result = value_unknown(member->type);
    if (member->is_static)
        return member->variable ? member->variable->read(member->variable, result) : NULL;
    result->bit_offset = member->bit_offset;
    result->bit_size = member->bit_size;
    if (record.storage != VALUE_IN_MEMORY)
        return NULL;

    uint64_t offset = member->offset;
    if (member->has_base_table) {
        uint64_t table;
        int32_t distance;
        TRY(target_read_word(target, record.address + offset, &table));
        TRY(target_read(target, table + member->virtual_base_slot, sizeof(distance), &distance));
        offset += (uint64_t)distance;
    } else if (member->virtual_base_slot) {
        uint64_t vtable;
        TRY(target_read_word(target, record.address, &vtable));
        TRY(target_read_word(target, vtable - member->virtual_base_slot, &offset));
    }
    uint64_t lacking =
        target ? assembled_count_missing(target, record.address + offset, member->type->size) : 0;
    if (lacking > 0 && (type_is_scalar(member->type) || lacking == member->type->size))
        return NULL;
    result->storage = VALUE_IN_MEMORY;
    result->address = record.address + offset;
    return NULL;
}

static struct error *search_bases(struct target *target, struct value record, const char *name,
                                  unsigned depth, struct value *result)
{
    struct member found;
    TRY(error_ignore(type_find_member(record.type, name, &found), ERROR_NOT_FOUND));
    if (found.type)
        return value_of_member(target, record, &found, result);

    struct member_list members;
    TRY(type_members(record.type, &members));
    vector_each (member, &members) {
        if (!member->is_base || result->type || depth >= DEEPEST_TYPE)
            continue;
        struct value base;
        TRY(value_of_member(target, record, member, &base));
        TRY(search_bases(target, base, name, depth + 1, result));
    }
    return NULL;
}

struct error *value_find_member(struct target *target, struct value record, const char *name,
                                struct value *result)
{
    *result = (struct value){0};
    TRY(search_bases(target, record, name, 0, result));
    if (!result->type)
        return error_create(ERROR_NOT_FOUND, "%s has no member %s", record.type->name, name);
    return NULL;
}
