#include "runtimes/dotnet/library/library_rules.h"

#define MEMBER (LIBRARY_INTERNAL | LIBRARY_MEMBER)
#define VARIABLES (LIBRARY_INTERNAL | LIBRARY_VARIABLES)
#define TOKEN_SOURCE "System.Threading.CancellationTokenSource"
#define ASYNC_METHOD "System.Runtime.CompilerServices.*+*StateMachineBox<*"

const struct library_rule dotnet_library_rules[] = {
    {"System.Threading.TimerQueueTimer", .roles = MEMBER, .owner = "System.Threading.TimerQueue"},
    {"System.Threading.TimerQueue", .roles = LIBRARY_OWNER},
    {"System.Threading.Timer", .roles = LIBRARY_INTERNAL},
    {"System.Threading.TimerHolder", .roles = LIBRARY_INTERNAL},
    {TOKEN_SOURCE "+CallbackNode", .roles = MEMBER, .owner = TOKEN_SOURCE},
    {TOKEN_SOURCE "+Registrations", .roles = LIBRARY_INTERNAL},
    {TOKEN_SOURCE "*", .roles = LIBRARY_OWNER, .owner = TOKEN_SOURCE},
    {"System.Threading.ThreadLocal<*>+LinkedSlot", .roles = MEMBER | LIBRARY_ANY_FIELD,
     .owner = "System.Threading.ThreadLocal"},
    {"System.Threading.ThreadLocal<*", .roles = LIBRARY_INTERNAL},
    {"System.Threading.ThreadPoolWorkQueue", .roles = LIBRARY_OWNER},
    {"System.Threading.SemaphoreSlim+TaskNode", .roles = LIBRARY_INTERNAL | LIBRARY_PASSING},
    {"System.Threading.Channels.*", .roles = LIBRARY_INTERNAL},

    // These async methods run for as long as the program does; any other serves one operation.
    {ASYNC_METHOD "Main>*d__*", .roles = VARIABLES},
    {ASYNC_METHOD "Microsoft.Extensions.Hosting.*", .roles = VARIABLES},
    {ASYNC_METHOD "+<ExecuteAsync>d__*", .roles = VARIABLES},
    {ASYNC_METHOD "AcceptConnectionsAsync*", .roles = VARIABLES},
    {ASYNC_METHOD, .roles = VARIABLES | LIBRARY_PASSING},
    {"System.Runtime.CompilerServices.AsyncHelpers+*", .roles = LIBRARY_INTERNAL},
    {"System.Runtime.CompilerServices.RuntimeAsyncTaskContinuation", .roles = LIBRARY_INTERNAL},
    {"Continuation_*", .roles = VARIABLES},
    {"System.Threading.Tasks.Task", .roles = LIBRARY_INTERNAL},
    {"System.Threading.Tasks.Task<*", .roles = LIBRARY_INTERNAL},
    {"System.Threading.Tasks.TaskCompletionSource*", .roles = LIBRARY_INTERNAL},
    {"System.Threading.ExecutionContext", .roles = LIBRARY_INTERNAL | LIBRARY_PASSING},

    {"System.Collections.*", .roles = LIBRARY_INTERNAL},
    {"System.Runtime.CompilerServices.ConditionalWeakTable<*", .roles = LIBRARY_INTERNAL},
    {"System.Runtime.CompilerServices.StrongBox<*", .roles = LIBRARY_INTERNAL},
    {"System.Lazy<*", .roles = LIBRARY_INTERNAL},
    {"System.Tuple<*", .roles = LIBRARY_INTERNAL},
    {"System.Action", .roles = LIBRARY_INTERNAL},
    {"System.Action<*", .roles = LIBRARY_INTERNAL},
    {"System.Func<*", .roles = LIBRARY_INTERNAL},
    {"System.*EventHandler", .roles = LIBRARY_INTERNAL},
    {"System.EventHandler<*", .roles = LIBRARY_INTERNAL},
    {"System.Threading.*Callback", .roles = LIBRARY_INTERNAL},
    {"System.Runtime.Caching.MemoryCache", .roles = LIBRARY_OWNER},
    {"System.Data.DataTable", .roles = LIBRARY_OWNER},
    {"System.Net.Http.HttpConnectionPoolManager", .roles = LIBRARY_OWNER},

    {"Microsoft.Extensions.Caching.Memory.MemoryCache", .roles = LIBRARY_OWNER},
    {"Microsoft.Extensions.Caching.Memory.*", .roles = LIBRARY_INTERNAL},
    {"Microsoft.Extensions.DependencyInjection.*.ServiceProviderEngineScope",
     .roles = LIBRARY_OWNER},
    {"Microsoft.EntityFrameworkCore.*.StateManager", .roles = LIBRARY_OWNER},
    {"Microsoft.AspNetCore.Http.DefaultHttpContext", .roles = LIBRARY_PASSING},
    {"Microsoft.AspNetCore.Server.Kestrel.Core.Internal.*Connection", .roles = LIBRARY_PASSING},
    {"Microsoft.AspNetCore.Server.Kestrel.Core.Internal.*Connection<*", .roles = LIBRARY_PASSING},
    {"Microsoft.FSharp.Collections.*", .roles = LIBRARY_INTERNAL},
    {"Microsoft.FSharp.Control.*", .roles = LIBRARY_INTERNAL},
    {"Microsoft.FSharp.Core.FSharp*", .roles = LIBRARY_INTERNAL},

    {"*+<>c__DisplayClass*", .roles = VARIABLES},
    {"*+<*>d__*", .roles = VARIABLES},
    {"*+*@*", .roles = VARIABLES}, // F# names a closure after its line, as in Attach@51.
    {0},
};
