// These make the sections of a report that are drawn from the heap, and are no one command's rows.
#pragma once

#include "repl/pages/page.h"

// After a failure, the caller removes what was added to the page.
typedef struct error *section_maker(struct heap *heap, struct page *page, const char *kind,
                                    const char *title, struct partial *partial);

section_maker report_add_footprint;

// The graph has a mark for each row of `leaks`, in their order.
section_maker report_add_retained;

section_maker report_add_dominators;
section_maker report_add_types;
section_maker report_add_pools;
