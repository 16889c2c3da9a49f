#include "core/program/hooks.h"

// Every table begins with its size.
static void copy_table(void *whole, size_t size, const void *given)
{
    memset(whole, 0, size);
    if (given)
        memcpy(whole, given, min_u64(load_u32(given), size));
}

void hooks_copy(struct hooks *hooks, const struct runtime *plugin)
{
    struct runtime table;
    copy_table(&table, sizeof(table), plugin);
    *hooks = (struct hooks){
        .name = table.name,
        .close = table.close,
        .map_heap = table.map_heap,
        .describe_type = table.describe_type,
        .scan = table.scan,
        .name_type = table.name_type,
        .roots = table.roots,
    };
    copy_table(&hooks->setup, sizeof(hooks->setup), table.setup);
    copy_table(&hooks->objects, sizeof(hooks->objects), table.objects);
    copy_table(&hooks->code, sizeof(hooks->code), table.code);
    copy_table(&hooks->collector, sizeof(hooks->collector), table.collector);
    copy_table(&hooks->threads, sizeof(hooks->threads), table.threads);
    copy_table(&hooks->hangs, sizeof(hooks->hangs), table.hangs);
    copy_table(&hooks->live, sizeof(hooks->live), table.live);
    copy_table(&hooks->file, sizeof(hooks->file), table.file);
    copy_table(&hooks->events, sizeof(hooks->events), table.events);
    copy_table(&hooks->recorder, sizeof(hooks->recorder), table.recorder);

    // These hooks are of no use without their partners, which core then calls unchecked.
    if (!hooks->live.read_counter_feed || !hooks->live.close_counter_feed)
        hooks->live.open_counter_feed = NULL;
    if (!hooks->live.read_probe)
        hooks->live.collection_probes = NULL;
    if (!hooks->live.read_allocation || !hooks->live.describe_allocation)
        hooks->live.allocation_probes = NULL;
}
