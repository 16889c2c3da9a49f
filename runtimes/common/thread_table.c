#include "runtimes/common/thread_table.h"

struct error *thread_table_load(struct thread_table *table, thread_lister *list, void *instance)
{
    if (table->is_loaded)
        return NULL;
    struct error *error = list(instance, &table->records);
    if (error) {
        thread_table_clear(table);
        return error;
    }
    vector_sort_by_key(&table->records);
    table->is_loaded = true;
    return NULL;
}

void thread_table_clear(struct thread_table *table)
{
    vector_deinit(&table->records);
    table->is_loaded = false;
}

uint64_t thread_table_find(const struct thread_table *table, uint64_t id)
{
    const struct thread_record *record = vector_floor(&table->records, id);
    return record && record->id == id ? record->address : 0;
}
