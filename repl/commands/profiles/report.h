// `report` writes its page in the same way, whatever its target.
#pragma once

#include "repl/pages/page.h"

struct reporter {
    struct call *call;
    struct page page;
};

// This adds a section with a command's rows. If that fails or is partial, the page says so.
struct error *reporter_add_rows(struct reporter *reporter, const char *kind, const char *title,
                                const char *command) MUST_CHECK;

typedef struct error *report_filler(struct reporter *reporter);

// This writes the file that the call names, and emits its row.
struct error *report_write(struct call *call, const char *subject, report_filler *fill) MUST_CHECK;
