// These functions know the exceptions of Windows by their codes.
#pragma once

#include "core/target/system.h"

#define STATUS_BREAKPOINT 0x80000003U

// The number is 0 for a code that only marks a dump as one that was asked for.
struct signal_record exception_as_signal(uint32_t code, uint64_t place, const uint64_t *parameters,
                                         size_t parameter_count);

// These three are members of struct system.
const char *exception_name(const struct signal_record *signal, char name[SIGNAL_NAME_SIZE]);
const char *exception_name_code(const struct signal_record *signal);
void exception_explain(struct target *target, const struct signal_record *signal,
                       struct text *text);
