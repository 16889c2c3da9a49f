#include "core/profile/survivors/survivor_sources.h"

#include "core/profile/survivors/followed_source.h"
#include "core/profile/survivors/reported.h"

struct error *survivor_source_choose(const struct program *program,
                                     const struct sample_source **source)
{
    *source = program_offers(program, live.open_object_feed)  ? &reported_survivors_source
              : program_offers(program, live.survivor_probes) ? &followed_survivors_source
                                                              : NULL;
    return program_require(program, *source != NULL, "surviving allocations");
}
