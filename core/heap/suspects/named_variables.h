// Some languages keep each global variable in an object that knows its name, as Clojure's Var does.
#pragma once

#include "core/heap/suspects/suspects.h"

// The object's rule must have `name_fields`. The name's text stays NULL if they cannot be read.
struct error *name_variable(struct suspects *suspects, uint32_t position, struct holder_name *name)
    MUST_CHECK;

struct error *claim_named_variables(struct suspects *suspects) MUST_CHECK;
