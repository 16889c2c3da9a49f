// Metadata is a table of strings and then a tree of elements, as in XML: root, metadata, class,
// field, annotation. An element's name, and each key and value of its attributes, is the index of
// a string.

#include "runtimes/hotspot/jfr/schema.h"

#include <inttypes.h>

#include "runtimes/hotspot/jfr/encoding.h"

enum {
    MOST_CLASSES = 1 << 16,
    MOST_FIELDS = 1 << 12,
    LONGEST_NAME = 1 << 10,
    DEEPEST_ELEMENT = 16,
};

struct element {
    const char *tag;
    const char *name;
    const char *value;
    const char *super_type;
    uint64_t id;
    uint64_t class_id;
    bool is_pooled;
    bool is_array;
};

// An annotation's class may be declared after its use, so they are applied in the end.
struct annotation {
    size_t owner;
    size_t field;
    uint64_t class_id;
    const char *value;
};

struct parser {
    struct jfr_schema *schema;
    struct cursor cursor;
    VECTOR(const char *) strings;
    VECTOR(struct jfr_field) fields; // These are of the class that is being read.
    VECTOR(struct annotation) annotations;
};

enum parent {
    PARENT_ROOT,
    PARENT_CLASS,
    PARENT_FIELD,
    PARENT_IGNORED,
};

struct error *jfr_limit_passed(const char *what, uint64_t limit)
{
    return error_create(ERROR_REFUSED,
                        "the recording has more than %" PRIu64 " %s, which is coredig's limit; it "
                        "is most likely damaged, so make another",
                        limit, what);
}

static struct error *damaged(void)
{
    return error_create(ERROR_CORRUPT, "its description of its events is damaged");
}

static void parser_deinit(struct parser *parser)
{
    jfr_schema_destroy(parser->schema);
    vector_deinit(&parser->strings);
    vector_deinit(&parser->fields);
    vector_deinit(&parser->annotations);
}

static struct error *read_strings(struct parser *parser)
{
    AUTO_TEXT struct text text = {0};
    for (uint64_t left = jfr_count(&parser->cursor); left > 0 && !parser->cursor.overrun; left--) {
        uint64_t key;
        text_truncate(&text, 0);
        jfr_string(&parser->cursor, &text, &key);
        text_truncate(&text, min_u64(text.length, LONGEST_NAME));
        const char *string = ALLOCATED(text_keep(&text, &parser->schema->arena));
        TRY(vector_push(&parser->strings, string));
    }
    return NULL;
}

static const char *take_string(struct parser *parser)
{
    uint64_t index = jfr_integer(&parser->cursor);
    if (index < parser->strings.count)
        return parser->strings.items[index];
    parser->cursor.overrun = true;
    return "";
}

static struct element take_element(struct parser *parser)
{
    struct element element = {
        .tag = take_string(parser), .name = "", .value = "", .super_type = ""};
    for (uint64_t left = jfr_count(&parser->cursor); left > 0 && !parser->cursor.overrun; left--) {
        const char *key = take_string(parser);
        const char *value = take_string(parser);
        if (string_equal(key, "name"))
            element.name = value;
        else if (string_equal(key, "value"))
            element.value = value;
        else if (string_equal(key, "superType"))
            element.super_type = value;
        else if (string_equal(key, "id"))
            element.id = strtoull(value, NULL, 10);
        else if (string_equal(key, "class"))
            element.class_id = strtoull(value, NULL, 10);
        else if (string_equal(key, "constantPool"))
            element.is_pooled = string_equal(value, "true");
        else if (string_equal(key, "dimension"))
            element.is_array = !string_equal(value, "0");
    }
    return element;
}

static enum jfr_form form_of(const char *name)
{
    static const char *const names[] = {
        [FORM_STRING] = "java.lang.String",
        [FORM_FLOAT] = "float",
        [FORM_DOUBLE] = "double",
        [FORM_BOOLEAN] = "boolean",
        [FORM_BYTE] = "byte",
        [FORM_CHAR] = "char",
        [FORM_SHORT] = "short",
        [FORM_INT] = "int",
        [FORM_LONG] = "long",
    };
    for (enum jfr_form form = FORM_STRING; form < ARRAY_SIZE(names); form++) {
        if (string_equal(name, names[form]))
            return form;
    }
    return FORM_RECORD;
}

#define ROLE_PATTERN(NAME, PATTERN) [ROLE_##NAME] = (PATTERN),

static enum jfr_role role_of(const char *name)
{
    static const char *const patterns[] = {JFR_ROLES(ROLE_PATTERN)};
    for (enum jfr_role role = ROLE_OTHER + 1; role < ROLE_COUNT; role++) {
        if (glob_match(patterns[role], name))
            return role;
    }
    return ROLE_OTHER;
}

#define MEMBER_NAME(NAME) [M_##NAME] = #NAME,

static enum jfr_member member_of(const char *name)
{
    static const char *const names[] = {JFR_MEMBERS(MEMBER_NAME)};
    for (enum jfr_member member = M_OTHER + 1; member < MEMBER_COUNT; member++) {
        if (name[0] == names[member][0] && string_equal(name, names[member]))
            return member;
    }
    return M_OTHER;
}

static struct error *add_field(struct parser *parser, const struct element *element)
{
    if (parser->fields.count == MOST_FIELDS)
        return jfr_limit_passed("fields in one class", MOST_FIELDS);
    return vector_push(&parser->fields, (struct jfr_field){.name = element->name,
                                                           .class_id = element->class_id,
                                                           .member = member_of(element->name),
                                                           .is_pooled = element->is_pooled,
                                                           .is_array = element->is_array});
}

static struct error *add_class(struct parser *parser, const struct element *element)
{
    struct jfr_schema *schema = parser->schema;
    if (schema->classes.count == MOST_CLASSES)
        return jfr_limit_passed("classes of events", MOST_CLASSES);
    struct jfr_class class = {.name = element->name,
                              .id = element->id,
                              .index = schema->classes.count,
                              .form = form_of(element->name),
                              .role = role_of(element->name),
                              .is_event = string_equal(element->super_type, "jdk.jfr.Event"),
                              .field_count = parser->fields.count};
    if (class.field_count > 0)
        class.fields = ALLOCATED(arena_copy(&schema->arena, parser->fields.items, class.field_count,
                                            sizeof(*class.fields)));
    for (size_t i = 0; i < class.field_count; i++) {
        struct jfr_field *field = &class.fields[i];
        if (class.members[field->member])
            field->member = M_OTHER;
        if (field->member != M_OTHER)
            class.members[field->member] = (uint16_t)(i + 1);
    }
    parser->fields.count = 0;
    return vector_push(&schema->classes, class);
}

static struct error *read_element(struct parser *parser, enum parent parent, unsigned depth)
{
    struct element element = take_element(parser);
    enum parent own = PARENT_IGNORED;
    if (parent == PARENT_ROOT)
        own = string_equal(element.tag, "class") ? PARENT_CLASS : PARENT_ROOT;
    if (parent == PARENT_CLASS && string_equal(element.tag, "field")) {
        own = PARENT_FIELD;
        TRY(add_field(parser, &element));
    }
    if (parent == PARENT_FIELD && string_equal(element.tag, "annotation"))
        TRY(vector_push(&parser->annotations,
                        (struct annotation){parser->schema->classes.count, parser->fields.count - 1,
                                            element.class_id, element.value}));
    uint64_t children = jfr_count(&parser->cursor);
    if (parser->cursor.overrun || depth > DEEPEST_ELEMENT)
        return damaged();
    for (; children > 0; children--)
        TRY(read_element(parser, own, depth + 1));
    return own == PARENT_CLASS ? add_class(parser, &element) : NULL;
}

static void annotate(struct jfr_field *field, const char *annotation, const char *value)
{
    static const struct {
        const char *annotation;
        const char *value; // This is a pattern.
        enum jfr_unit unit;
        uint64_t unit_ns;
    } units[] = {
        {"jdk.jfr.DataAmount", "BYTES", UNIT_BYTES, 0},
        {"jdk.jfr.MemoryAddress", "*", UNIT_ADDRESS, 0},
        {"jdk.jfr.Timespan", "TICKS", UNIT_SPAN, 0},
        {"jdk.jfr.Timespan", "NANOSECONDS", UNIT_SPAN, 1},
        {"jdk.jfr.Timespan", "MICROSECONDS", UNIT_SPAN, NS_PER_US},
        {"jdk.jfr.Timespan", "MILLISECONDS", UNIT_SPAN, NS_PER_MS},
        {"jdk.jfr.Timespan", "SECONDS", UNIT_SPAN, NS_PER_SECOND},
        {"jdk.jfr.Timestamp", "TICKS", UNIT_INSTANT, 0},
        {"jdk.jfr.Timestamp", "MILLISECONDS_SINCE_EPOCH", UNIT_INSTANT, NS_PER_MS},
    };
    field->is_unsigned |= string_equal(annotation, "jdk.jfr.Unsigned");
    array_each (unit, units) {
        if (string_equal(unit->annotation, annotation) && glob_match(unit->value, value)) {
            field->unit = unit->unit;
            field->unit_ns = unit->unit_ns;
        }
    }
}

static enum jfr_member find_thread_member(const struct jfr_class *class)
{
    if (class->members[M_eventThread] || class->members[M_sampledThread])
        return class->members[M_sampledThread] ? M_sampledThread : M_eventThread;
    const struct jfr_field *field = jfr_class_field(class, M_thread);
    return field && field->class->role == ROLE_THREAD ? M_thread : M_OTHER;
}

static struct error *link_fields(const struct jfr_schema *schema, struct jfr_class *class)
{
    class->is_all_integers = class->form == FORM_RECORD && class->field_count > 0;
    class->is_all_words = class->is_all_integers;
    for (size_t i = 0; i < class->field_count; i++) {
        struct jfr_field *field = &class->fields[i];
        field->class = jfr_schema_find(schema, field->class_id);
        if (!field->class)
            return damaged();
        field->is_word = !field->is_array && (field->is_pooled || field->class->form == FORM_LONG);
        class->is_all_words &= field->is_word;
        class->is_all_integers &=
            field->is_word || (!field->is_array && field->class->form >= FORM_CHAR);
    }
    class->thread_member = find_thread_member(class);
    return NULL;
}

static struct error *link_classes(struct parser *parser)
{
    struct jfr_schema *schema = parser->schema;
    vector_each (class, &schema->classes) {
        if (class->id < JFR_USUAL_IDS)
            schema->by_usual_id[class->id] = class;
        else
            TRY(map_put(&schema->by_id, class->id, class));
        if (class->form == FORM_STRING)
            schema->string = class;
        schema->is_profilers |= class->role == ROLE_PROFILER_LOG;
    }
    vector_each (class, &schema->classes)
        TRY(link_fields(schema, class));
    vector_each (each, &parser->annotations) {
        const struct jfr_class *annotation = jfr_schema_find(schema, each->class_id);
        if (annotation)
            annotate(&schema->classes.items[each->owner].fields[each->field], annotation->name,
                     each->value);
    }
    return schema->string ? NULL : damaged();
}

struct error *jfr_schema_create(struct bytes source, struct jfr_schema **result)
{
    CLEANUP(parser_deinit) struct parser parser = {.cursor = cursor_at(source, 0)};
    parser.schema = ALLOCATED(calloc(1, sizeof(*parser.schema)));
    parser.schema->source = source;
    TRY(read_strings(&parser));
    TRY(read_element(&parser, PARENT_ROOT, 0));
    TRY(link_classes(&parser));
    *result = TAKE(parser.schema);
    return NULL;
}

void jfr_schema_destroy(struct jfr_schema *schema)
{
    if (!schema)
        return;
    vector_deinit(&schema->classes);
    map_deinit(&schema->by_id);
    arena_deinit(&schema->arena);
    free(schema);
}
