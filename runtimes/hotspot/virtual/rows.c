#include "runtimes/hotspot/virtual/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_CHUNK_FLAGS_OFFSET)] = SYMBOL("jdk_internal_vm_StackChunk::_flags_offset"),

    [LAYOUT_PLACE(JVM_STATE_INITIALISING)] = ROW(LAYOUT_NUMBER, "InstanceKlass::being_initialized"),
};

const struct layout_section jvm_virtual_rows = {specs, ARRAY_SIZE(specs)};
