#include "runtimes/hotspot/frames/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_THREAD_EXCEPTION)] = ROW(LAYOUT_OFFSET, "JavaThread::_exception_oop"),
    [LAYOUT_PLACE(JVM_ENTRY_CONTINUATION)] =
        TABLE("ContinuationEntry::_cont", ARM64_TOO, {21, 0x10}),
    [LAYOUT_PLACE(JVM_CONTINUATION_RETURN)] = SYMBOL("ContinuationEntry::_return_pc"),
    [LAYOUT_PLACE(JVM_THAW_RETURN)] = SYMBOL("StubRoutines::_cont_returnBarrier"),
};

const struct layout_section jvm_frames_rows = {specs, ARRAY_SIZE(specs)};
