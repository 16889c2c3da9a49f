#include "runtimes/dotnet/hangs/rules.h"

#include "runtimes/dotnet/hangs/search.h"

const struct role_rule dotnet_role_rules[] = {
    {"pool worker", "System.Threading.PortableThreadPool+WorkerThread.WorkerThreadStart", NULL},
    {"pool worker", "System.Threading.WindowsThreadPool.DispatchCallback", NULL},
    {"pool gate", "System.Threading.PortableThreadPool+GateThread.GateThreadStart", NULL},
    {"pool waiter", "System.Threading.PortableThreadPool+WaitThread.WaitThreadStart", NULL},
    {"timer", "System.Threading.TimerQueue.TimerThread", NULL},
    {"event loop", "System.Net.Sockets.SocketAsyncEngine.EventLoop", NULL},
    {"finalizer", "System.Runtime.__Finalizer.*", NULL},
    {"finalizer", "FinalizerStart", NULL},
    {"finalizer", NULL, ".NET Finalizer"},
    {"compiler", NULL, ".NET Tiered*"},
    {"collector", NULL, ".NET *GC"},
    {0},
};

const struct wait_rule dotnet_wait_rules[] = {
    {"System.Threading.Thread.*Sleep*", LOCK_SLEEP},
    {"System.Net.Sockets.*", LOCK_IO},
    {0},
};

const struct lock_rule dotnet_lock_rules[] = {
    {THREADING "Monitor.*Enter*Slow*", "monitor", true},
    {THREADING "Monitor.*Enter*", "monitor", false},
    {"JIT_Mon*Enter_Helper", "monitor", true},
    {"JIT_Mon*Enter*", "monitor", false},
    {"AwareLock::*Enter*", "monitor", true},
    {THREADING "Lock.TryEnterSlow", "Lock", true},
    {THREADING "Lock.*Enter*", "Lock", false},
    {THREADING "ReaderWriterLockSlim.SpinWait", "ReaderWriterLockSlim", true},
    {THREADING "ReaderWriterLockSlim.*Enter*", "ReaderWriterLockSlim", false},
    {THREADING "ReaderWriterLock.Acquire*", "ReaderWriterLock", false},
    {THREADING "SpinLock.ContinueTryEnter*", "SpinLock", true},
    {THREADING "SemaphoreSlim.Wait*", "SemaphoreSlim", false},
    {"*.ClassConstructorRunner.DeadlockAwareAcquire", "class", true},
    {THREADING "SpinWait.SpinOnce*", NULL, true},
    {THREADING "Thread.*SpinWait*", NULL, true},
    {"System.Collections.Concurrent.BlockingCollection*", NULL, false},
    {0},
};
