#include "core/target/linux/page_table.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>

#include "core/target/linux/procfs.h"

enum {
    ENTRIES_PER_READ = 8192
};

struct error *page_table_open(uint64_t pid, int *table)
{
    char path[64];
    snprintf(path, sizeof(path), "/proc/%" PRIu64 "/pagemap", procfs_living_id(pid));
    *table = open(path, O_RDONLY | O_CLOEXEC);
    return *table < 0 ? error_os(errno, "cannot read %s", path) : NULL;
}

struct error *page_table_select(int table, const struct mapping *mapping, page_test *takes,
                                void *context, address_ranges *pages)
{
    uint64_t page_size = (uint64_t)sysconf(_SC_PAGESIZE);
    uint64_t entries[ENTRIES_PER_READ];
    for (uint64_t address = mapping->start; address < mapping->end;) {
        size_t size =
            min_u64((mapping->end - address) / page_size, ENTRIES_PER_READ) * sizeof(*entries);
        ssize_t got = pread(table, entries, size, (off_t)(address / page_size * sizeof(*entries)));
        // The tables of a process that has ended read as empty.
        if (got != (ssize_t)size)
            return error_os(got < 0 ? errno : ESRCH, "cannot read the process's page tables");
        for (size_t i = 0; i < size / sizeof(*entries); i++, address += page_size) {
            if (takes(context, mapping, entries[i]))
                TRY(ranges_append(pages, (struct address_range){address, address + page_size}));
        }
    }
    return NULL;
}

struct page_count {
    uint64_t surplus; // This many pages are present, and yet do not count as resident.
    uint64_t present;
};

static bool count_present(void *context, const struct mapping *mapping, uint64_t entry)
{
    (void)mapping;
    struct page_count *page_count = context;
    page_count->present += (entry & PAGE_PRESENT) != 0;
    return false;
}

// Memory that was only ever read is mapped to one page of zeros, which counts for nobody.
static bool is_resident(void *context, const struct mapping *mapping, uint64_t entry)
{
    struct page_count *page_count = context;
    if (!(entry & PAGE_PRESENT))
        return false;
    bool may_be_zeros = !(entry & PAGE_EXCLUSIVE) && !(mapping->path && (entry & PAGE_FROM_FILE));
    if (!may_be_zeros || page_count->surplus == 0)
        return true;
    page_count->surplus--;
    return false;
}

static struct error *add_resident(int table, const struct mapping *mapping, uint64_t bytes,
                                  address_ranges *resident)
{
    uint64_t pages = bytes / (uint64_t)sysconf(_SC_PAGESIZE);
    struct page_count page_count = {0};
    if (bytes == 0)
        return NULL;
    if (bytes == mapping->end - mapping->start)
        return ranges_append(resident, (struct address_range){mapping->start, mapping->end});
    TRY(page_table_select(table, mapping, count_present, &page_count, resident));
    page_count.surplus = page_count.present - min_u64(pages, page_count.present);
    return page_table_select(table, mapping, is_resident, &page_count, resident);
}

struct survey {
    int table;
    address_ranges *resident;
    address_ranges *withheld;
};

static struct error *note_detail(void *context, const struct mapping *mapping, const char *line)
{
    const struct survey *survey = context;
    if (survey->withheld && string_starts_with(line, "VmFlags:") &&
        (strstr(line, " dd") || strstr(line, " io")))
        return ranges_append(survey->withheld,
                             (struct address_range){mapping->start, mapping->end});
    if (!string_starts_with(line, "Rss:"))
        return NULL;
    uint64_t bytes = strtoull(line + strlen("Rss:"), NULL, 10) * KIB;
    return add_resident(survey->table, mapping, bytes, survey->resident);
}

struct error *page_table_survey(uint64_t pid, address_ranges *resident, address_ranges *withheld)
{
    AUTO_CLOSE int table = -1;
    TRY(page_table_open(pid, &table));
    return procfs_each_mapping_detail(pid, note_detail,
                                      &(struct survey){table, resident, withheld});
}
