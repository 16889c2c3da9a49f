#include "core/diagnosis/kinship.h"

#include <elf.h>

#define OF_ANOTHER "is of another process, so what differs need not have grown"
#define OF_UNKNOWN                                                                                 \
    "cannot be shown to be of the same process; if it is not, what differs need not have grown"

uint64_t program_count_collections(struct program *program)
{
    struct meter meter = {0};
    return error_consume(program_call(program, "collections", live.meter, &meter))
               ? 0
               : meter.collections.bits;
}

static struct error *identify(struct program *program, struct process_identity *identity)
{
    return error_keep_fatal(program_call(program, "an identity", setup.identify, identity));
}

struct error *kinship_judge(struct program *earlier, struct program *later, struct kinship *kinship)
{
    if (earlier->target->pid && later->target->pid) {
        // In a container a restarted process has the same id, but the kernel gives it other
        // addresses.
        bool is_same = earlier->target->pid == later->target->pid &&
                       target_auxiliary_value(earlier->target, AT_RANDOM) ==
                           target_auxiliary_value(later->target, AT_RANDOM);
        *kinship = (struct kinship){is_same ? NULL : OF_ANOTHER,
                                    is_same && program_count_collections(earlier) >
                                                   program_count_collections(later)};
        return NULL;
    }
    struct process_identity first = {0};
    struct process_identity second = {0};
    TRY(identify(earlier, &first));
    TRY(identify(later, &second));
    if (first.mark != second.mark && first.mark && second.mark)
        *kinship = (struct kinship){.doubt = OF_ANOTHER};
    else if (!first.mark || !second.mark)
        *kinship = (struct kinship){.doubt = OF_UNKNOWN};
    else
        *kinship = (struct kinship){.is_swapped = second.moment && first.moment > second.moment};
    return NULL;
}
