// The ReadyToRun header is the compiler's directory of the tables that it left in the module.
#pragma once

#include "runtimes/dotnet/nativeaot/vm/instance.h"

enum section_id {
    SECTION_TYPE_MANAGER_CELL = 204,
    SECTION_TYPE_MAP = 301,
    SECTION_INVOKE_MAP = 306,
    SECTION_COMMON_FIXUPS = 308,
    SECTION_METADATA = 313,
    SECTION_STACK_TRACES = 327,
};

// This finds the header, and sets the instance's type_manager_cell.
struct error *sections_resolve(struct nativeaot *aot) MUST_CHECK;

// This fails with ERROR_NOT_FOUND if the module has no such section.
struct error *section_find(struct nativeaot *aot, enum section_id id, struct address_range *range)
    MUST_CHECK;

// This finds a section in the same way, and reads it. Read-only sections stay valid while a process
// runs.
struct error *section_read(struct nativeaot *aot, enum section_id id, struct window *window)
    MUST_CHECK;
