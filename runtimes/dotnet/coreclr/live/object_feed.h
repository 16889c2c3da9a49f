// This file has CoreCLR report its allocation and its collections through EventPipe. These are the
// hooks of the same names in the live facet.
#pragma once

#include "core/plugin.h"

struct error *clr_open_object_feed(void *instance, void **feed) MUST_CHECK;
struct error *clr_read_object_feed(void *feed, uint64_t until_ns, struct object_news *news)
    MUST_CHECK;
void clr_close_object_feed(void *feed);
