#include "runtimes/hotspot/hangs/rules.h"

const struct role_rule java_role_rules[] = {
    {"pool worker", "*.ThreadPoolExecutor.runWorker", NULL},
    {"pool worker", "java.util.concurrent.ForkJoinPool.runWorker", NULL},
    {"pool worker", "org.eclipse.jetty.util.thread.QueuedThreadPool$*.run", NULL},
    {"event loop", "io.netty.util.concurrent.SingleThreadEventExecutor$*.run", NULL},
    {"timer", "java.util.TimerThread.run", NULL},
    {"finalizer", "java.lang.ref.Finalizer$FinalizerThread.run", NULL},
    {"finalizer", "jdk.internal.ref.CleanerImpl.run", NULL},
    {"runtime", "java.lang.ref.Reference$ReferenceHandler.run", NULL},
    {"main", "JavaMain", NULL},
    {"compiler", "CompileBroker::compiler_thread_loop", NULL},
    {"collector", "WorkerThread::run", NULL},
    {"collector", "GCTaskThread::run", NULL},
    {"collector", "Concurrent*Thread::run", NULL},
    {"collector", "GangWorker::*", NULL},
    {"runtime", "JavaThread::thread_main_inner", "S* Dispatcher"},
    {"runtime", "*Thread::*_thread_entry", NULL},
    {0},
};

const struct wait_rule java_wait_rules[] = {
    {"java.lang.Thread.sleep*", LOCK_SLEEP},
    {"sun.nio.ch.*.park", LOCK_IO},
    {"sun.nio.ch.Poller.poll*", LOCK_IO},
    {"java.util.concurrent.locks.LockSupport.parkNanos", LOCK_SLEEP},
    {"java.util.concurrent.locks.LockSupport.parkUntil", LOCK_SLEEP},
    {"SafepointSynchronize::*", LOCK_SAFEPOINT},
    {"SafepointMechanism::*", LOCK_SAFEPOINT},
    {"VMThread::execute*", LOCK_SAFEPOINT},
    {"MemAllocator::*", LOCK_SAFEPOINT},
    {"*CollectedHeap::*allocat*", LOCK_SAFEPOINT},
    {0},
};

#define LOCKS "java.util.concurrent.locks."

const struct lock_rule java_lock_rules[] = {
    {"ObjectMonitor::enter*", "monitor", true},
    {"ObjectMonitor::ReenterI", "monitor", true},
    {"ObjectMonitor::reenter_internal", "monitor", true},
    {"*Synchronizer::*enter", "monitor", false},
    {"InterpreterRuntime::monitorenter*", "monitor", false},
    {"*Runtime*::*monitor*enter*", "monitor", false},
    {"SharedRuntime::complete_monitor_locking_C", "monitor", false},
    {LOCKS "ReentrantLock$Sync.*ock*", "ReentrantLock", false},
    {LOCKS "ReentrantLock.lock*", "ReentrantLock", false},
    {LOCKS "ReentrantLock.tryLock", "ReentrantLock", false},
    {LOCKS "ReentrantReadWriteLock$*Lock.lock*", "ReentrantReadWriteLock", false},
    {LOCKS "ReentrantReadWriteLock$*Lock.tryLock", "ReentrantReadWriteLock", false},
    {LOCKS "StampedLock.acquire*", "StampedLock", true},
    {LOCKS "StampedLock.readLock*", "StampedLock", false},
    {LOCKS "StampedLock.writeLock*", "StampedLock", false},
    {"java.util.concurrent.Semaphore.*cquire*", "Semaphore", false},
    {LOCKS "AbstractQueued*Synchronizer.acquire", NULL, true},
    {LOCKS "AbstractQueued*Synchronizer.acquireQueued", NULL, true},
    {LOCKS "AbstractQueued*Synchronizer.doAcquire*", NULL, true},
    {0},
};
