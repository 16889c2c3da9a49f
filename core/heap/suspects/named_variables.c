#include "core/heap/suspects/named_variables.h"

#include "core/heap/suspects/holder_names.h"
#include "core/heap/suspects/ownership.h"

static bool has_named_variables(const struct own_code *code)
{
    for (size_t type = 0; type < code->type_count; type++) {
        if (code->types[type].rule->name_fields)
            return true;
    }
    return false;
}

// One variable may dominate another, so the inner ones claim first.
struct error *claim_named_variables(struct suspects *suspects)
{
    const struct retention *retention = suspects->retention;
    if (!has_named_variables(&suspects->code))
        return NULL;
    for (uint32_t at = retention->tree.size - 1; at > TREE_TOP; at--) {
        if (!facts_at(&suspects->code, at)->rule->name_fields ||
            retained_at(retention, at) < suspects->least || is_claimed(suspects, at))
            continue;
        struct site site = {.entries = &(positions){.items = &at, .count = 1}};
        TRY(holder_name_of_variable(suspects, at, &site.holder));
        if (site.holder.text)
            TRY(claim_site(suspects, &site));
    }
    return NULL;
}
