// A typed value: a place in target memory, read only when needed, or a number held here.
#pragma once

#include "core/api/types.h"
#include "core/target/target.h"
#include "core/types/type.h"

static inline const struct presentation *value_presentation(struct value value)
{
    return value.storage == VALUE_IN_MEMORY ? value.type->presentation : NULL;
}

// A member of a record in memory.
struct error *value_of_member(struct target *target, struct value record,
                              const struct member *member, struct value *result) MUST_CHECK;
