#include "runtimes/hotspot/hprof/file/segments.h"

// Each entry has a name of this size, a code, and unless it is an instance's field, a value.
static size_t skip_list(struct cursor *cursor, size_t name_size, unsigned id_size, bool has_values,
                        struct cursor *list)
{
    size_t count = cursor_big_endian(cursor, sizeof(uint16_t));
    *list = *cursor;
    for (size_t i = 0; i < count && !cursor->overrun; i++) {
        cursor_take(cursor, name_size);
        unsigned size = hprof_value_size((unsigned)cursor_big_endian(cursor, 1), id_size);
        cursor_take(cursor, has_values ? size : 0);
        cursor->overrun |= size == 0;
    }
    return count;
}

static void take_class(struct cursor *cursor, unsigned id_size, struct hprof_class_record *class)
{
    struct cursor constants;
    class->id = cursor_big_endian(cursor, id_size);
    cursor_take(cursor, sizeof(uint32_t));
    class->parent = cursor_big_endian(cursor, id_size);
    class->loader = cursor_big_endian(cursor, id_size);
    class->signers = cursor_big_endian(cursor, id_size);
    class->domain = cursor_big_endian(cursor, id_size);
    // Two ids are reserved, and the size that follows is that of an instance's values in the file.
    cursor_take(cursor, 2 * (size_t)id_size + sizeof(uint32_t));
    skip_list(cursor, sizeof(uint16_t), id_size, true, &constants);
    class->static_count = skip_list(cursor, id_size, id_size, true, &class->statics);
    class->field_count = skip_list(cursor, id_size, id_size, false, &class->fields);
}

static void take_root(struct cursor *cursor, unsigned id_size, struct hprof_root *root)
{
    root->object = cursor_big_endian(cursor, id_size);
    switch (root->tag) {
    case HPROF_JNI_GLOBAL:
        cursor_take(cursor, id_size);
        break;
    case HPROF_JNI_LOCAL:
    case HPROF_LOCAL:
    case HPROF_THREAD:
        root->thread = (uint32_t)cursor_big_endian(cursor, sizeof(uint32_t));
        root->depth = (uint32_t)cursor_big_endian(cursor, sizeof(uint32_t));
        break;
    case HPROF_NATIVE_STACK:
    case HPROF_THREAD_BLOCK:
        root->thread = (uint32_t)cursor_big_endian(cursor, sizeof(uint32_t));
        break;
    case HPROF_STICKY_CLASS:
    case HPROF_BUSY_MONITOR:
    case HPROF_UNKNOWN_ROOT:
        break;
    default:
        cursor->overrun = true;
    }
}

bool hprof_take_record(struct cursor *cursor, unsigned id_size, struct hprof_record *record)
{
    if (hprof_read_object(bytes_slice(cursor->bytes, cursor->offset, SIZE_MAX), id_size,
                          &record->object)) {
        record->kind = RECORD_OF_OBJECT;
        cursor->offset += record->object.header_size + record->object.values_size;
        return true;
    }
    struct cursor ahead = *cursor;
    enum hprof_heap_tag tag = (enum hprof_heap_tag)cursor_big_endian(&ahead, 1);
    if (tag == HPROF_CLASS) {
        record->kind = RECORD_OF_CLASS;
        take_class(&ahead, id_size, &record->class);
    } else {
        *record = (struct hprof_record){.kind = RECORD_OF_ROOT, .root.tag = tag};
        take_root(&ahead, id_size, &record->root);
    }
    if (!ahead.overrun)
        *cursor = ahead;
    return !ahead.overrun;
}
