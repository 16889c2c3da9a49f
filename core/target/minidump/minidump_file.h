// This file makes a target of a minidump of a 64-bit process of Windows.
#pragma once

#include "core/target/dump_format.h"

extern const struct dump_format minidump_format;
