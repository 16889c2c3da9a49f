// Some languages keep each global variable in an object that knows its name, as Clojure's Var does.
#pragma once

#include "core/heap/suspects/suspects.h"

struct error *claim_named_variables(struct suspects *suspects) MUST_CHECK;
