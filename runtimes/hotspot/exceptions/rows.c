#include "runtimes/hotspot/exceptions/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_CONSTANT_NUMBER)] = ROW(LAYOUT_OFFSET, "ConstMethod::_method_idnum"),
    [LAYOUT_PLACE(JVM_POOL_LENGTH)] = ROW(LAYOUT_OFFSET, "ConstantPool::_length"),
    [LAYOUT_PLACE(JVM_POOL_VERSION)] =
        TABLE("ConstantPool::_saved._version - _length", ARM64_TOO, {17, 4}),
    [LAYOUT_PLACE(JVM_ALLOCATOR_THREAD)] = TABLE("MemAllocator::_thread", ARM64_TOO, {17, 8}),
    [LAYOUT_PLACE(JVM_ALLOCATOR_CLASS)] = TABLE("MemAllocator::_klass", ARM64_TOO, {17, 0x10}),
    [LAYOUT_PLACE(JVM_ALLOCATOR_WORDS)] = TABLE("MemAllocator::_word_size", ARM64_TOO, {17, 0x18}),
    [LAYOUT_PLACE(JVM_ALLOCATION_ALLOCATOR)] =
        TABLE("MemAllocator::Allocation::_allocator", ARM64_TOO, {17, 0}),
    [LAYOUT_PLACE(JVM_ALLOCATION_THREAD)] =
        TABLE("MemAllocator::Allocation::_thread", ARM64_TOO, {17, 8}),

    [LAYOUT_PLACE(JVM_ERROR_THREAD_ID)] = SYMBOL("VMError::_first_error_tid"),
    [LAYOUT_PLACE(JVM_ERROR_OBJECT)] = SYMBOL("VMError::first_error"),
    [LAYOUT_PLACE(JVM_ERROR_THREAD)] = OLD_ONLY("VMError::_thread"),
    [LAYOUT_PLACE(JVM_ERROR_ID)] = SYMBOL("VMError::_id"),
    [LAYOUT_PLACE(JVM_ERROR_MESSAGE)] = SYMBOL("VMError::_message"),
    [LAYOUT_PLACE(JVM_ERROR_DETAIL)] = SYMBOL("VMError::_detail_msg"),
    [LAYOUT_PLACE(JVM_ERROR_SIZE)] = SYMBOL("VMError::_size"),
};

const struct layout_section jvm_exceptions_rows = {specs, ARRAY_SIZE(specs)};
