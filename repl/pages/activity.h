// This file adds a recording's activity to a page: one axis of time for the processor, the heap,
// pauses and waits, with the profiles that activity.js redraws for any span of it.
#pragma once

#include "core/events/excerpt.h"
#include "repl/pages/page.h"

struct error *page_add_activity(struct page *page, const char *title, const struct excerpt *excerpt)
    MUST_CHECK;
