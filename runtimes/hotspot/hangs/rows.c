#include "runtimes/hotspot/hangs/rows.h"

#include "runtimes/hotspot/vm/row_specs.h"

static const struct layout_spec specs[] = {
    [LAYOUT_PLACE(JVM_MONITORS)] = ROW(LAYOUT_ADDRESS, "ObjectSynchronizer::_in_use_list"),
    [LAYOUT_PLACE(JVM_MONITORS_FIRST)] = ROW(LAYOUT_OFFSET, "MonitorList::_head"),
    [LAYOUT_PLACE(JVM_MONITOR_NEXT)] = ROW(LAYOUT_OFFSET, "ObjectMonitor::_next_om"),
    [LAYOUT_PLACE(JVM_MONITOR_OWNER)] = ROW(LAYOUT_OFFSET, "ObjectMonitor::_owner"),
    [LAYOUT_PLACE(JVM_MONITOR_OBJECT)] = ROW(LAYOUT_OFFSET, "ObjectMonitor::_object"),
    [LAYOUT_PLACE(JVM_MONITOR_SIZE)] =
        ROW(LAYOUT_SIZE, "sizeof PaddedObjectMonitor", "sizeof ObjectMonitor"),
    [LAYOUT_PLACE(JVM_MONITORS_PER_BLOCK)] = ROW(LAYOUT_NUMBER, "ObjectSynchronizer::_BLOCKSIZE"),
    [LAYOUT_PLACE(JVM_THREAD_PENDING_MONITOR)] =
        ROW(LAYOUT_OFFSET, "JavaThread::_current_pending_monitor"),
    [LAYOUT_PLACE(JVM_THREAD_OWNER_ID)] = ROW(LAYOUT_OFFSET, "JavaThread::_monitor_owner_id"),
    [LAYOUT_PLACE(JVM_THREAD_STACK_BASE)] = ROW(LAYOUT_OFFSET, "JavaThread::_stack_base"),
    [LAYOUT_PLACE(JVM_THREAD_STACK_SIZE)] = ROW(LAYOUT_OFFSET, "JavaThread::_stack_size"),
    [LAYOUT_PLACE(JVM_THREAD_LOCK_STACK)] = ROW(LAYOUT_OFFSET, "JavaThread::_lock_stack"),
    [LAYOUT_PLACE(JVM_LOCK_STACK_TOP)] = ROW(LAYOUT_OFFSET, "LockStack::_top"),
    [LAYOUT_PLACE(JVM_LOCK_STACK_FIRST)] = ROW(LAYOUT_OFFSET, "LockStack::_base[0]"),
    [LAYOUT_PLACE(JVM_LOCK_STACK_CAPACITY)] =
        TABLE_OF(LAYOUT_NUMBER, "LockStack::CAPACITY", ARM64_TOO, {21, 8}),
    [LAYOUT_PLACE(JVM_THREAD_WAITING_MONITOR)] =
        ROW(LAYOUT_OFFSET, "JavaThread::_current_waiting_monitor"),
    [LAYOUT_PLACE(JVM_JAVA_THREAD_SIZE)] = ROW(LAYOUT_SIZE, "sizeof JavaThread"),
    [LAYOUT_PLACE(JVM_CHUNK_LOCKS_OFFSET)] =
        SYMBOL("jdk_internal_vm_StackChunk::_lockStackSize_offset"),
    [LAYOUT_PLACE(JVM_VIRTUAL_WAITER_OFFSET)] =
        SYMBOL("java_lang_VirtualThread::_objectWaiter_offset"),
    [LAYOUT_PLACE(JVM_WAITER_MONITOR)] = TABLE("ObjectWaiter::_monitor", ARM64_TOO, {24, 0x20}),
    [LAYOUT_PLACE(JVM_CLASS_INITIALISER)] = ROW(LAYOUT_OFFSET, "InstanceKlass::_init_thread"),
    [LAYOUT_PLACE(JVM_MIRROR_LOCK_OFFSET)] = SYMBOL("java_lang_Class::_init_lock_offset"),
    [LAYOUT_PLACE(JVM_VM_THREAD)] = SYMBOL("VMThread::_vm_thread"),
};

const struct layout_section jvm_hangs_rows = {specs, ARRAY_SIZE(specs)};
