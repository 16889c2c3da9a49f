#include "runtimes/dotnet/library_rules.h"

#include <stddef.h>

#define MEMBER (LIBRARY_INTERNAL | LIBRARY_MEMBER)
#define VARIABLES (LIBRARY_INTERNAL | LIBRARY_VARIABLES)
#define TOKEN_SOURCE "System.Threading.CancellationTokenSource"
#define ASYNC_METHOD "System.Runtime.CompilerServices.*+*StateMachineBox<*"

const struct library_rule dotnet_library_rules[] = {
    {"System.Threading.TimerQueueTimer", MEMBER, "System.Threading.TimerQueue"},
    {"System.Threading.TimerQueue", LIBRARY_OWNER, NULL},
    {"System.Threading.Timer", LIBRARY_INTERNAL, NULL},
    {"System.Threading.TimerHolder", LIBRARY_INTERNAL, NULL},
    {TOKEN_SOURCE "+CallbackNode", MEMBER, TOKEN_SOURCE},
    {TOKEN_SOURCE "+Registrations", LIBRARY_INTERNAL, NULL},
    {TOKEN_SOURCE "*", LIBRARY_OWNER, TOKEN_SOURCE},
    {"System.Threading.ThreadLocal<*>+LinkedSlot", MEMBER | LIBRARY_ANY_FIELD,
     "System.Threading.ThreadLocal"},
    {"System.Threading.ThreadLocal<*", LIBRARY_INTERNAL, NULL},
    {"System.Threading.ThreadPoolWorkQueue", LIBRARY_OWNER, NULL},
    {"System.Threading.SemaphoreSlim+TaskNode", LIBRARY_INTERNAL | LIBRARY_PASSING, NULL},
    {"System.Threading.Channels.*", LIBRARY_INTERNAL, NULL},

    // These async methods run for as long as the program does; any other serves one operation.
    {ASYNC_METHOD "Main>*d__*", VARIABLES, NULL},
    {ASYNC_METHOD "Microsoft.Extensions.Hosting.*", VARIABLES, NULL},
    {ASYNC_METHOD "+<ExecuteAsync>d__*", VARIABLES, NULL},
    {ASYNC_METHOD "AcceptConnectionsAsync*", VARIABLES, NULL},
    {ASYNC_METHOD, VARIABLES | LIBRARY_PASSING, NULL},
    {"System.Threading.Tasks.Task", LIBRARY_INTERNAL, NULL},
    {"System.Threading.Tasks.Task<*", LIBRARY_INTERNAL, NULL},
    {"System.Threading.Tasks.TaskCompletionSource*", LIBRARY_INTERNAL, NULL},
    {"System.Threading.ExecutionContext", LIBRARY_INTERNAL | LIBRARY_PASSING, NULL},

    {"System.Collections.*", LIBRARY_INTERNAL, NULL},
    {"System.Runtime.CompilerServices.ConditionalWeakTable<*", LIBRARY_INTERNAL, NULL},
    {"System.Runtime.CompilerServices.StrongBox<*", LIBRARY_INTERNAL, NULL},
    {"System.Lazy<*", LIBRARY_INTERNAL, NULL},
    {"System.Tuple<*", LIBRARY_INTERNAL, NULL},
    {"System.Action", LIBRARY_INTERNAL, NULL},
    {"System.Action<*", LIBRARY_INTERNAL, NULL},
    {"System.Func<*", LIBRARY_INTERNAL, NULL},
    {"System.*EventHandler", LIBRARY_INTERNAL, NULL},
    {"System.EventHandler<*", LIBRARY_INTERNAL, NULL},
    {"System.Threading.*Callback", LIBRARY_INTERNAL, NULL},
    {"System.Runtime.Caching.MemoryCache", LIBRARY_OWNER, NULL},
    {"System.Data.DataTable", LIBRARY_OWNER, NULL},
    {"System.Net.Http.HttpConnectionPoolManager", LIBRARY_OWNER, NULL},

    {"Microsoft.Extensions.Caching.Memory.MemoryCache", LIBRARY_OWNER, NULL},
    {"Microsoft.Extensions.Caching.Memory.*", LIBRARY_INTERNAL, NULL},
    {"Microsoft.Extensions.DependencyInjection.*.ServiceProviderEngineScope", LIBRARY_OWNER, NULL},
    {"Microsoft.EntityFrameworkCore.*.StateManager", LIBRARY_OWNER, NULL},
    {"Microsoft.AspNetCore.Http.DefaultHttpContext", LIBRARY_PASSING, NULL},
    {"Microsoft.AspNetCore.Server.Kestrel.Core.Internal.*Connection", LIBRARY_PASSING, NULL},
    {"Microsoft.AspNetCore.Server.Kestrel.Core.Internal.*Connection<*", LIBRARY_PASSING, NULL},
    {"Microsoft.FSharp.Collections.*", LIBRARY_INTERNAL, NULL},
    {"Microsoft.FSharp.Core.FSharp*", LIBRARY_INTERNAL, NULL},

    {"*+<>c__DisplayClass*", VARIABLES, NULL},
    {"*+<*>d__*", VARIABLES, NULL},
    {NULL, 0, NULL},
};
