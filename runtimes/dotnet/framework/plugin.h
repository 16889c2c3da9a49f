// This plugin only recognises .NET Framework, so that commands which need its heap say why they
// cannot answer.
#pragma once

#include "core/plugin.h"

extern const struct runtime framework_runtime;
