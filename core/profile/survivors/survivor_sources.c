#include "core/profile/survivors/survivor_sources.h"

struct error *survivor_source_choose(const struct program *program,
                                     const struct sample_source **source)
{
    *source = NULL;
    return program_require(program, *source != NULL, "surviving allocations");
}
