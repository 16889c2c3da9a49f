// This file says why the collector ran, in the JVM's words and in plain ones.
#pragma once

#include "runtimes/hotspot/vm/instance.h"

// These set the record's reason and explanation, and leave them if the JVM gives no cause.
struct error *cause_set_by_number(struct hotspot *jvm, uint32_t number,
                                  struct collection_record *record) MUST_CHECK;
struct error *cause_set_by_name(struct hotspot *jvm, const char *name,
                                struct collection_record *record) MUST_CHECK;

// The result is static, or NULL for a cause that coredig does not know.
const char *cause_explanation(const char *name);
