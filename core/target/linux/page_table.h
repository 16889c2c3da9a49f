// This file reads what the kernel's page tables say of a live process. Asking touches none of its
// pages.
#pragma once

#include "core/target/target.h"

// These are bits of an entry in /proc/PID/pagemap.
#define PAGE_PRESENT (UINT64_C(1) << 63)
#define PAGE_SWAPPED (UINT64_C(1) << 62)
#define PAGE_FROM_FILE (UINT64_C(1) << 61)
#define PAGE_EXCLUSIVE (UINT64_C(1) << 56)

struct error *page_table_open(uint64_t pid, int *table) MUST_CHECK;

// page_table_select() appends those pages of the mapping that the test takes. The test sees the
// pages in address order.
typedef bool page_test(void *context, const struct mapping *mapping, uint64_t entry);
struct error *page_table_select(int table, const struct mapping *mapping, page_test *takes,
                                void *context, address_ranges *pages) MUST_CHECK;

// This finds, in one reading of a paused process's smaps, the pages that count toward its resident
// size, and the mappings that no dump may have: devices, and those marked MADV_DONTDUMP. `withheld`
// may be NULL.
struct error *page_table_survey(uint64_t pid, address_ranges *resident, address_ranges *withheld)
    MUST_CHECK;
