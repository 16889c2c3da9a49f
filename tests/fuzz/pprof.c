// The input is a profile of pprof's, unpacked, which is read and then written in both formats.

#include "core/profile/formats.h"
#include "tests/fuzz/harness.h"

// The folded format repeats a name for each stack that has it, so its size can be the square.
enum {
    MOST_FOLDED_NODES = 256
};

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    CLEANUP(profile_deinit) struct profile profile = {0};
    AUTO_TEXT struct text folded = {0};
    AUTO_TEXT struct text packed = {0};
    struct measure measure = {0};
    struct bytes contents = {data, size};
    if (!profile_is_pprof(contents) ||
        error_consume(profile_read_pprof(&profile, contents, &measure)))
        return 0;
    if (profile.nodes.count <= MOST_FOLDED_NODES)
        profile_append_folded(&profile, &folded);
    error_destroy(profile_append_pprof(&profile, measure.name, &packed));
    return 0;
}
