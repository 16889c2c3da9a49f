// This file has the operations on values that only core needs; core/api/types.h has the model.
#pragma once

#include "core/api/types.h"
#include "core/target/target.h"
#include "core/types/type.h"

static inline const struct presentation *value_presentation(struct value value)
{
    return value.storage == VALUE_IN_MEMORY ? value.type->presentation : NULL;
}

// This gives one member of a record that is in memory.
struct error *value_of_member(struct target *target, struct value record,
                              const struct member *member, struct value *result) MUST_CHECK;
