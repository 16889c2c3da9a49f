#include "runtimes/hotspot/jfr/names.h"

#include <ctype.h>

#include "runtimes/hotspot/vm/classes.h"
#include "runtimes/hotspot/vm/methods.h"

#define MOST_NAME_BYTES (512 * MIB)

enum {
    DEEPEST_NAME = 8,
    MOST_FRAMES = 1 << 16,
    MOST_RECENT_STACKS = 1 << 14,
    MOST_KEPT_FRAMES = 1 << 18, // Beyond this, stacks are forgotten and decoded again.
};

// async-profiler gives native code these descriptors, which no Java method can have.
#define NATIVE_DESCRIPTOR "()L;"
#define KERNEL_DESCRIPTOR "(Lk;)L;"

// Recorders number stacks in a row, so those in use lie close together in a table by their keys'
// low bits, which spares a sample three misses of the processor's cache.
struct recent_stack {
    uint64_t key;
    struct event_stack stack; // Its frames are NULL if the place is empty.
};

struct method {
    struct event_frame frame;
    uint64_t hash;
};

static void *allocated(struct jfr_reader *reader, void *memory)
{
    if (!memory)
        jfr_reader_fail(reader, error_no_memory());
    return memory;
}

// A few bytes can make a name of two long ones, so the sum is bounded.
static const char *keep(struct jfr_reader *reader, const char *name)
{
    if (!name || reader->failure)
        return NULL;
    reader->name_bytes += strlen(name);
    if (reader->name_bytes <= MOST_NAME_BYTES)
        return allocated(reader, arena_string(&reader->arena, name));
    jfr_reader_fail(reader, jfr_limit_passed("bytes of names in one chunk", MOST_NAME_BYTES));
    return NULL;
}

bool jfr_class_has_name(const struct jfr_class *class)
{
    if (class->form != FORM_RECORD)
        return class->form == FORM_STRING;
    return class->role == ROLE_THREAD || class->members[M_name] ||
           (class->field_count == 1 && class->fields[0].class->form == FORM_STRING);
}

// A hidden class's name ends in a slash and a number. JDK 17 has both an address and a hash there.
static void restore_hidden_suffix(struct text *text, size_t start)
{
    char *dot = text->length > start ? strrchr(text->data + start, '.') : NULL;
    if (!dot || !isdigit((unsigned char)dot[1]))
        return;
    if (memchr(text->data + start, '/', (size_t)(dot - text->data) - start))
        text_truncate(text, (size_t)(dot - text->data));
    else
        *dot = '/';
}

static void append_class(const char *name, struct text *text)
{
    AUTO_TEXT struct text descriptor = {0};
    size_t start = text->length;
    text_append(&descriptor, name[0] == '[' ? "" : "L");
    text_append(&descriptor, name);
    descriptor_append_name(text_string(&descriptor), text);
    text->exhausted |= descriptor.exhausted;
    restore_hidden_suffix(text, start);
}

static bool append_member(struct jfr_reader *reader, const struct jfr_record *record,
                          enum jfr_member member, struct text *text)
{
    AUTO_TEXT struct text own = {0};
    const struct jfr_field *field = jfr_class_field(record->class, member);
    const char *name = field && !field->is_array
                           ? jfr_name_item(reader, field, record->slots[member], &own)
                           : NULL;
    if (name)
        text_append(text, name);
    return name && *name;
}

static bool is_native(struct jfr_reader *reader, const struct jfr_record *method)
{
    return reader->chunk->schema->is_profilers &&
           (jfr_text_matches(reader, method, M_descriptor, NATIVE_DESCRIPTOR) ||
            jfr_text_matches(reader, method, M_descriptor, KERNEL_DESCRIPTOR));
}

// The result is false if the record has no name.
static bool append_record(struct jfr_reader *reader, const struct jfr_record *record,
                          struct text *text)
{
    AUTO_TEXT struct text part = {0};
    switch (record->class->role) {
    case ROLE_CLASS:
        if (!append_member(reader, record, M_name, &part))
            return false;
        append_class(text_string(&part), text);
        return true;
    case ROLE_THREAD:
        return append_member(reader, record, M_javaName, text) ||
               append_member(reader, record, M_osName, text);
    case ROLE_METHOD:
        if (!is_native(reader, record) && append_member(reader, record, M_type, &part))
            text_format(text, "%s.", text_string(&part));
        return append_member(reader, record, M_name, text);
    case ROLE_LOADER:
        return append_member(reader, record, M_name, text) ||
               append_member(reader, record, M_type, text);
    default:
        return append_member(reader, record, M_name, text);
    }
}

static const char *name_constant(struct jfr_reader *reader, const struct jfr_class *class,
                                 uint64_t key);

static const char *name_value(struct jfr_reader *reader, const struct jfr_class *class,
                              size_t offset, struct text *text)
{
    struct cursor cursor = cursor_at(reader->chunk->bytes, offset);
    struct jfr_record record;
    text_truncate(text, 0);
    if (class->form == FORM_STRING) {
        uint64_t key = 0;
        enum jfr_string_form form = jfr_string(&cursor, text, &key);
        if (form == STRING_POOLED)
            return name_constant(reader, class, key);
        return form == STRING_NULL ? NULL : text_string(text);
    }
    if (!jfr_class_has_name(class))
        return NULL;
    if (class->field_count == 1) {
        const struct jfr_field *field = class->fields;
        uint64_t item = jfr_take_field(&cursor, field, 0);
        return field->is_array || cursor.overrun ? NULL : jfr_name_item(reader, field, item, text);
    }
    return jfr_read_record(reader, class, offset, &record) && append_record(reader, &record, text)
               ? text_string(text)
               : NULL;
}

static const char *name_within_depth(struct jfr_reader *reader, const struct jfr_class *class,
                                     size_t offset, struct text *text)
{
    if (reader->naming_depth == DEEPEST_NAME)
        return NULL;
    reader->naming_depth++;
    const char *name = name_value(reader, class, offset, text);
    reader->naming_depth--;
    jfr_reader_fail(reader, text_check(text));
    return name;
}

static const char *name_constant(struct jfr_reader *reader, const struct jfr_class *class,
                                 uint64_t key)
{
    struct jfr_constant *constant = jfr_find_constant(reader, class, key);
    if (!constant)
        return NULL;
    if (!constant->is_named) {
        AUTO_TEXT struct text text = {0};
        constant->is_named = true;
        constant->name = keep(reader, name_within_depth(reader, class, constant->offset, &text));
    }
    return constant->name;
}

const char *jfr_name_item(struct jfr_reader *reader, const struct jfr_field *field, uint64_t item,
                          struct text *text)
{
    return field->is_pooled ? name_constant(reader, field->class, item)
                            : name_within_depth(reader, field->class, item, text);
}

bool jfr_text_matches(struct jfr_reader *reader, const struct jfr_record *record,
                      enum jfr_member member, const char *pattern)
{
    AUTO_TEXT struct text text = {0};
    return append_member(reader, record, member, &text) && glob_match(pattern, text_string(&text));
}

static struct jfr_constant *find_in_role(struct jfr_reader *reader, const struct jfr_field *field,
                                         enum jfr_role role, uint64_t key)
{
    return field && field->is_pooled && field->class->role == role
               ? jfr_find_constant(reader, field->class, key)
               : NULL;
}

static struct jfr_thread *read_thread(struct jfr_reader *reader, const struct jfr_class *class,
                                      uint64_t key, size_t offset)
{
    struct jfr_record record;
    struct jfr_thread *thread = allocated(reader, arena_new(&reader->arena, struct jfr_thread, 1));
    if (!thread || !jfr_read_record(reader, class, offset, &record))
        return NULL;
    thread->java_id = jfr_number(&record, M_javaThreadId);
    thread->shown.is_virtual = jfr_number(&record, M_virtual);
    thread->shown.id =
        thread->shown.is_virtual ? thread->java_id : jfr_number(&record, M_osThreadId);
    thread->shown.name = name_constant(reader, class, key);
    return thread;
}

struct jfr_thread *jfr_find_thread(struct jfr_reader *reader, const struct jfr_field *field,
                                   uint64_t key)
{
    struct jfr_constant *constant = find_in_role(reader, field, ROLE_THREAD, key);
    if (!constant)
        return NULL;
    if (UNLIKELY(!constant->meaning))
        constant->meaning = read_thread(reader, field->class, key, constant->offset);
    return constant->meaning;
}

static const struct method *find_method(struct jfr_reader *reader, const struct jfr_record *frame)
{
    static const struct method unknown = {.frame.source.function = "[unknown]"};
    const struct jfr_field *field = jfr_class_field(frame->class, M_method);
    uint64_t key = jfr_number(frame, M_method);
    struct jfr_constant *constant = find_in_role(reader, field, ROLE_METHOD, key);
    if (!constant || constant->meaning)
        return constant ? constant->meaning : &unknown;
    struct jfr_record record;
    const char *name = name_constant(reader, field->class, key);
    if (!name || !jfr_read_record(reader, field->class, constant->offset, &record))
        return &unknown;
    struct method *method = allocated(reader, arena_new(&reader->arena, struct method, 1));
    if (!method)
        return &unknown;
    bool is_managed = !is_native(reader, &record);
    method->frame = (struct event_frame){
        .source = {.function = name, .is_library = is_managed && method_is_of_jdk(name)},
        .is_managed = is_managed,
        .is_kernel =
            !is_managed && jfr_text_matches(reader, &record, M_descriptor, KERNEL_DESCRIPTOR)};
    method->hash = hash_bytes(name, strlen(name)) + is_managed + method->frame.is_kernel * 2U;
    constant->meaning = method;
    return method;
}

static uint64_t mix(uint64_t hash, uint64_t word)
{
    hash = hash_number(hash ^ word);
    return hash ^ hash >> 32;
}

static void forget_stacks(struct jfr_reader *reader)
{
    vector_each (constant, &reader->kept_stacks)
        (*constant)->meaning = NULL;
    reader->kept_stacks.count = reader->kept_frames = 0;
    arena_deinit(&reader->stacks);
    for (size_t i = 0; i < reader->recent_count; i++)
        reader->recent_stacks[i].stack.frames = NULL;
}

// The id is a hash of the frames, so that a stack keeps it from one chunk to the next.
static struct event_stack *read_stack(struct jfr_reader *reader, const struct jfr_record *trace)
{
    const struct jfr_field *field = jfr_class_field(trace->class, M_frames);
    if (!field || !field->is_array || field->is_pooled || field->class->form != FORM_RECORD)
        return NULL;
    struct cursor cursor = cursor_at(reader->chunk->bytes, trace->slots[M_frames]);
    uint64_t recorded = jfr_count(&cursor);
    size_t count = min_u64(recorded, MOST_FRAMES);
    if (reader->kept_frames + count > MOST_KEPT_FRAMES)
        forget_stacks(reader);
    reader->kept_frames += count + 1;
    struct event_stack *stack = arena_new(&reader->stacks, struct event_stack, 1);
    struct event_frame *frames = arena_new(&reader->stacks, struct event_frame, count + 1);
    if (!allocated(reader, stack) || !allocated(reader, frames))
        return NULL;
    stack->frames = frames;
    stack->is_truncated = jfr_number(trace, M_truncated) || count < recorded;
    stack->id = stack->is_truncated;
    for (; stack->count < count; stack->count++) {
        struct jfr_record frame;
        jfr_take_record(&cursor, field->class, &frame);
        if (cursor.overrun)
            break;
        const struct method *method = find_method(reader, &frame);
        frames[stack->count] = method->frame;
        frames[stack->count].source.line = (unsigned)jfr_amount(&frame, M_lineNumber);
        stack->id = mix(mix(stack->id, method->hash), frames[stack->count].source.line);
    }
    return stack;
}

const struct event_stack *jfr_stack(struct jfr_reader *reader, const struct jfr_field *field,
                                    uint64_t key)
{
    struct jfr_constant *constant = find_in_role(reader, field, ROLE_STACK, key);
    if (!constant || constant->meaning)
        return constant ? constant->meaning : NULL;
    struct jfr_record trace;
    struct event_stack *stack = jfr_read_record(reader, field->class, constant->offset, &trace)
                                    ? read_stack(reader, &trace)
                                    : NULL;
    if (!stack)
        return NULL;
    jfr_reader_fail(reader, vector_push(&reader->kept_stacks, constant));
    constant->meaning = reader->failure ? NULL : stack;
    return constant->meaning;
}

static const struct event_stack *find_recent_stack(struct jfr_reader *reader,
                                                   const struct jfr_field *field, uint64_t key)
{
    if (!field || !field->is_pooled || field->class->role != ROLE_STACK)
        return NULL;
    if (UNLIKELY(!reader->recent_stacks)) {
        size_t count = reader->pools[field->class->index].constants.capacity;
        count = min_u64(count ?: 1, MOST_RECENT_STACKS);
        reader->recent_stacks = allocated(reader, calloc(count, sizeof(struct recent_stack)));
        if (!reader->recent_stacks)
            return NULL;
        reader->recent_count = count;
    }
    struct recent_stack *recent = &reader->recent_stacks[key & (reader->recent_count - 1)];
    if (UNLIKELY(recent->key != key || !recent->stack.frames)) {
        const struct event_stack *stack = jfr_stack(reader, field, key);
        if (!stack)
            return NULL;
        *recent = (struct recent_stack){key, *stack};
    }
    return &recent->stack;
}

void jfr_read_occurrence(struct jfr_reader *reader, const struct jfr_record *event,
                         bool wants_stack, struct occurrence *occurrence)
{
    const struct jfr_thread *thread = jfr_thread(reader, event, event->class->thread_member);
    occurrence->time_ns = jfr_time(reader, event, M_startTime);
    occurrence->duration_ns = jfr_has(event, M_duration)
                                  ? cell_count(jfr_span(reader, event, M_duration))
                                  : cell_unknown();
    occurrence->thread = thread ? &thread->shown : NULL;
    occurrence->stack = wants_stack
                            ? find_recent_stack(reader, jfr_class_field(event->class, M_stackTrace),
                                                jfr_number(event, M_stackTrace))
                            : NULL;
}
