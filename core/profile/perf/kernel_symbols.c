#include "core/profile/perf/kernel_symbols.h"

#include "core/target/linux/procfs.h"

// The list has no sizes. Code that is further than this from a symbol was made at run time.
#define LARGEST_FUNCTION (64 * KIB)

// A line reads "ffffffff81000000 T name", and may end with a tab and a module.
struct error *kernel_symbols_load(struct kernel_symbols *symbols)
{
    TRY(error_keep_fatal(procfs_read(&symbols->listing, "/proc/kallsyms")));
    char *rest = symbols->listing.data;
    for (char *line; (line = strsep(&rest, "\n"));) {
        struct kernel_symbol symbol = {.address = strtoull(line, &line, 16)};
        if (!symbol.address || strlen(line) <= strlen(" T ") || !strchr("tTwW", line[1]))
            continue;
        line += strlen(" T ");
        symbol.name = strsep(&line, "\t");
        TRY(vector_push(&symbols->all, symbol));
    }
    vector_sort_by_key(&symbols->all);
    return NULL;
}

void kernel_symbols_deinit(struct kernel_symbols *symbols)
{
    vector_deinit(&symbols->all);
    text_deinit(&symbols->listing);
}

const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address)
{
    const struct kernel_symbol *symbol = vector_floor(&symbols->all, address);
    return symbol && address - symbol->address < LARGEST_FUNCTION ? symbol->name : NULL;
}
