// This file names the kernel's functions, from /proc/kallsyms. A zeroed table is empty.
#pragma once

#include "core/base/text.h"
#include "core/base/vector.h"

struct kernel_symbol {
    uint64_t address;
    const char *name;
};

struct kernel_symbols {
    VECTOR(struct kernel_symbol) all;
    struct text listing;
};

// The table stays empty if the kernel hides its addresses, as it does without CAP_SYSLOG.
struct error *kernel_symbols_load(struct kernel_symbols *symbols) MUST_CHECK;
void kernel_symbols_deinit(struct kernel_symbols *symbols);

// The result is NULL if the address is in no known function.
const char *kernel_symbols_find(const struct kernel_symbols *symbols, uint64_t address);
