#include "runtimes/hotspot/code/stub_names.h"

#include "runtimes/common/list_guard.h"
#include "runtimes/hotspot/code/rows.h"

void stub_names_deinit(struct stub_names *names)
{
    vector_deinit(&names->stubs);
    map_deinit(&names->texts);
}

// Some stubs are made while the JVM runs, and those go to the front of the list.
static struct error *read_new_stubs(struct hotspot *jvm, struct stub_names *names)
{
    struct layout *layout = &jvm->layout;
    struct list_guard guard = {.items = "the JVM's stubs"};
    uint64_t entry;
    TRY(layout_read_word(layout, JVM_STUB_LIST, 0, &entry));
    if (entry == names->newest)
        return NULL;
    names->newest = entry;
    names->stubs.count = 0;
    while (entry) {
        struct named_stub stub;
        TRY(list_guard_step(&guard, entry));
        TRY(layout_read_word(layout, JVM_STUB_NAME, entry, &stub.name));
        TRY(layout_read_word(layout, JVM_STUB_START, entry, &stub.start));
        TRY(layout_read_word(layout, JVM_STUB_END, entry, &stub.end));
        TRY(vector_push(&names->stubs, stub));
        TRY(layout_read_word(layout, JVM_STUB_NEXT, entry, &entry));
    }
    vector_sort_by_key(&names->stubs);
    return NULL;
}

struct error *stub_names_find(struct hotspot *jvm, struct stub_names *names,
                              const struct code_blob *blob, uint64_t address, const char **name,
                              uint64_t *start)
{
    AUTO_TEXT struct text text = {0};
    if (blob->kind == CODE_STUB)
        TRY(error_keep_fatal(read_new_stubs(jvm, names)));
    const struct named_stub *stub = vector_floor(&names->stubs, address);
    if (stub && stub->start >= blob->start && address < stub->end) {
        TRY(target_read_string(jvm->target, stub->name, LONGEST_BLOB_NAME, &text));
        *start = stub->start;
    } else {
        text_append(&text, string_equal(blob->name, "vtable chunks") ? "vtable or itable stub"
                                                                     : blob->name);
    }
    *name = map_get_name(&names->texts, text_string(&text));
    if (*name)
        return NULL;
    char *kept = ALLOCATED(arena_string(&jvm->arena, text_string(&text)));
    *name = kept;
    return map_put_name(&names->texts, kept, kept);
}
