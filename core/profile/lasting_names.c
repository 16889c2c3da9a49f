#include "core/profile/lasting_names.h"

#include "core/types/lasting_name.h"

struct error *profile_use_lasting_names(struct profile *profile)
{
    AUTO_PROFILE struct profile renamed = *profile;
    *profile = (struct profile){.unit = renamed.unit, .period_ns = renamed.period_ns};
    vector_each (frame, &renamed.frames) {
        AUTO_TEXT struct text name = {0};
        text_append_lasting_name(&name, (*frame)->name);
        (*frame)->name = ALLOCATED(text_keep(&name, &renamed.arena));
    }
    return profile_merge(profile, &renamed, 1);
}
