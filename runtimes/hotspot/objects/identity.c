#include "runtimes/hotspot/objects/identity.h"

#include "runtimes/hotspot/vm/instance.h"

static struct error *read_static(const struct hotspot *jvm, const char *owner, const char *name,
                                 uint64_t *bits)
{
    struct value value;
    TRY(program_find_static(jvm->program, owner, name, &value));
    return value.storage == VALUE_UNKNOWN ? NULL : value_bits(jvm->target, value, bits);
}

// From JDK 9 on, each run draws a salt from the clock, to vary the order of Set.of(). Each
// collection gives soft references the time, by a clock that is never set back.
struct error *java_identify(void *instance, struct process_identity *identity)
{
    TRY(read_static(instance, "java.util.ImmutableCollections", "SALT32L", &identity->mark));
    if (!identity->mark)
        TRY(read_static(instance, "java.util.ImmutableCollections", "SALT", &identity->mark));
    return read_static(instance, "java.lang.ref.SoftReference", "clock", &identity->moment);
}
