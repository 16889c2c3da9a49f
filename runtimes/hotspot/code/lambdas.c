// The JVM makes a class for each lambda. Its pool of constants names the method that it calls, and
// besides that only what it needs to be constructed, to box numbers and to be serialised.

#include "runtimes/hotspot/code/lambdas.h"

#include "runtimes/hotspot/code/rows.h"
#include "runtimes/hotspot/vm/classes.h"

enum {
    TAG_METHOD = 10,
    TAG_INTERFACE_METHOD = 11,
    MOST_CONSTANTS = 1 << 12,
};

// A lambda calls the method with the last of these roles that its pool has.
enum role {
    ROLE_NONE,
    ROLE_SUPER_CONSTRUCTOR,
    ROLE_CONVERSION,
    ROLE_TARGET,
};

// The patterns match a method's name with its descriptor.
static const struct {
    const char *pattern;
    enum role role;
} helpers[] = {
    {"*$$Lambda*.<init>(*", ROLE_NONE},
    {"java.lang.invoke.SerializedLambda.<init>(*", ROLE_NONE},
    {"java.io.NotSerializableException.<init>(*", ROLE_NONE},
    {"java.lang.Object.<init>()V", ROLE_SUPER_CONSTRUCTOR},
    {"java.lang.*.*Value()?", ROLE_CONVERSION},
    {"java.lang.*.valueOf(?)Ljava/lang/*", ROLE_CONVERSION},
};

// A constant that refers to others has their two indices.
struct pair {
    uint16_t low;
    uint16_t high;
};

static struct error *read_pair(struct hotspot *jvm, uint64_t pool, uint64_t index,
                               struct pair *pair)
{
    uint64_t header;
    TRY(layout_get(&jvm->layout, JVM_POOL_SIZE, &header));
    return target_read(jvm->target, pool + header + index * sizeof(uint64_t), sizeof(*pair), pair);
}

// In JDK 8 the constant is a Klass, or until it is resolved a Symbol with its lowest bit set.
static struct error *append_class(struct hotspot *jvm, uint64_t pool, uint64_t index,
                                  struct text *text)
{
    uint64_t word;
    TRY(layout_read_word(&jvm->layout, JVM_POOL_SIZE, pool + index * sizeof(word), &word));
    if (!jvm->traits.pools_point_to_classes)
        return pool_append_symbol(jvm, pool, (uint32_t)word >> 16, text);
    if (word % 2 == 0)
        TRY(layout_read_word(&jvm->layout, JVM_CLASS_NAME, word, &word));
    return symbol_append(jvm, align_down(word, 2), text);
}

// This appends "Shop.tick()V".
static struct error *append_method(struct hotspot *jvm, uint64_t pool, uint64_t index,
                                   struct text *text)
{
    struct pair method;
    struct pair signature;
    AUTO_TEXT struct text owner = {0};
    TRY(read_pair(jvm, pool, index, &method));
    TRY(read_pair(jvm, pool, method.high, &signature));
    text_append_char(&owner, 'L');
    TRY(append_class(jvm, pool, method.low, &owner));
    TRY(text_check(&owner));
    descriptor_append_name(owner.data + (owner.data[1] == '['), text);
    text_append_char(text, '.');
    TRY(pool_append_symbol(jvm, pool, signature.low, text));
    return pool_append_symbol(jvm, pool, signature.high, text);
}

static enum role role_of(const char *method)
{
    array_each (helper, helpers) {
        if (glob_match(helper->pattern, method))
            return helper->role;
    }
    return ROLE_TARGET;
}

// The target stays empty if two methods could be it.
static struct error *find_target(struct hotspot *jvm, uint64_t class, struct text *target)
{
    uint64_t pool;
    uint64_t tags;
    uint64_t count;
    enum role best = ROLE_NONE;
    TRY(layout_read_word(&jvm->layout, JVM_CLASS_CONSTANTS, class, &pool));
    TRY(layout_read_word(&jvm->layout, JVM_POOL_TAGS, pool, &tags));
    TRY(layout_read(&jvm->layout, JVM_METADATA_ARRAY_LENGTH, tags, sizeof(int32_t), &count));
    for (uint64_t i = 1; i < min_u64(count, MOST_CONSTANTS); i++) {
        uint64_t tag;
        AUTO_TEXT struct text method = {0};
        TRY(layout_read(&jvm->layout, JVM_BYTE_ARRAY_DATA, tags + i, 1, &tag));
        if (tag != TAG_METHOD && tag != TAG_INTERFACE_METHOD)
            continue;
        TRY(append_method(jvm, pool, i, &method));
        const char *name = text_string(&method);
        enum role role = role_of(name);
        if (role >= best)
            text_truncate(target, 0);
        if (role > best) {
            text_append_bytes(target, name, strcspn(name, "("));
            best = role;
        }
    }
    return NULL;
}

struct error *java_callback_method(void *instance, struct heap *heap,
                                   const struct heap_object *object, struct text *method)
{
    (void)heap;
    struct java_class *class;
    AUTO_TEXT struct text target = {0};
    if (object->type->element_size ||
        error_consume(class_find(instance, object->type->id, &class)) ||
        !strstr(class->name, "$$Lambda"))
        return NULL;
    struct error *error = find_target(instance, class->address, &target);
    if (error)
        return error_keep_fatal(error);
    text_append(method, text_string(&target));
    return text_check(method);
}
