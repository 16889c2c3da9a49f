#include "core/target/damage.h"

#include <stdio.h>

#include "core/target/system.h"

// What a small dump leaves out can pass for damage, such as an object without a type.
static void note_omission(struct partial *partial)
{
    size_t length = strlen(partial->cause);
    if (is_partial(partial) && !strstr(partial->cause, "full dump"))
        snprintf(partial->cause + length, sizeof(partial->cause) - length,
                 " (a full dump has what this small one leaves out)");
}

void target_note_damage(const struct target *target, struct partial *partial)
{
    if (target->omission)
        note_omission(partial);
    if (target->has_met_damage && !strstr(partial->cause, "damaged part"))
        partial_add(partial, 0, 0,
                    "what lies in a damaged part of the compressed dump is missing; copy it again");
    if (!target->bytes_cut_off && !target->is_unverified)
        return;
    const char *remedy = system_of(target)->cut_off_remedy;
    AUTO_TEXT struct text cause = {0};
    if (target->is_unverified)
        text_append(&cause, "the compressed dump was cut off or is damaged: it ends before its "
                            "checksum, so any of its bytes may be wrong");
    else
        text_append(&cause, "the dump was cut off");
    if (target->bytes_cut_off) {
        text_append(&cause, target->is_unverified ? ", and it lacks" : ", and lacks");
        text_append(&cause, " at least its last ");
        text_append_size(&cause, target->bytes_cut_off);
    }
    text_format(&cause, " (%s)", target->is_unverified ? "copy it again" : remedy);
    if (partial->cause[0] && !strstr(partial->cause, remedy))
        text_format(&cause, "; %.200s", partial->cause);
    partial->places = max_u64(partial->places, 1);
    snprintf(partial->cause, sizeof(partial->cause), "%s", text_string(&cause));
}
