-- Outgoing HTTP calls in flight, oldest first: those of .NET's HttpClient, and of the JDK's
-- HttpClient and HttpURLConnection. An age is in seconds.
--   coredig -x http-calls CORE

local views = require "dig.views"
local peek = views.peek

local TASK_HAS_ENDED = 0x1600000 -- These are the flags for success, cancellation and failure.
local VARIABLES_OFFSET = 0x20 -- They begin here in a continuation.
local CONNECTION = "sun.net.www.protocol.http.HttpURLConnection"

local platform = views.begin()
local age_of = views.ager(platform)
local calls, by_address = {}, {}

-- Several frames and tasks have the same call in hand.
local function add(object, client, method, url)
    local key = tostring(object)
    if not by_address[key] then
        by_address[key] = { address = object, client = client, method = method, url = url }
        calls[#calls + 1] = by_address[key]
    end
    return by_address[key]
end

-- A thread with a frame that matches the pattern is making the innermost call that `recognise` finds
-- on its stack. `stackobjects` reads the selected thread, so the selection is put back afterwards.
local function read_callers(pattern, recognise)
    local threads = {}
    for frame in dig.rows("stack --all --managed --unfold") do
        if (frame["function"] or ""):find(pattern) and frame.thread ~= threads[#threads] then
            threads[#threads + 1] = frame.thread
        end
    end
    local selected = threads[1] and dig.row("frame")
    for _, thread in ipairs(threads) do
        dig.all("thread " .. thread)
        for _, held in ipairs(dig.all("stackobjects")) do
            local call = held.exact and recognise(held)
            if call then
                call.thread, call.thread_name = held.thread, held.thread_name
                break
            end
        end
    end
    if selected then
        dig.all(("thread %s%d"):format(selected.virtual and "--virtual " or "", selected.thread))
        dig.all("frame " .. selected.frame)
    end
end

local function add_message(message)
    return add(message, "HttpClient", message._method._method, peek(message, "_requestUri", "_string"))
end

-- HttpClient starts the timer of its Timeout with the call, and nothing else notes the time.
local function note_age(call, cancellation)
    local started = peek(cancellation, "_timer", "_startTicks")
    if not call.age and started and started ~= 0 then
        call.age, call.clock = age_of("monotonic", started / 1e3)
    end
end

local function read_async_method(box)
    local message = box.m_stateFlags & TASK_HAS_ENDED == 0 and peek(box.StateMachine, "request")
    if message then
        local call = add_message(message)
        for name, value in pairs(box.StateMachine) do
            if name == "cts" or name:find("^<cts>") then
                note_age(call, value)
            end
        end
    end
end

-- From .NET 11 on, a method's variables may be in a continuation, without names. Its type's name has
-- their size, and then the offset and the length of each run of references. These go by their types.
local function references_of(continuation)
    local found = {}
    for offset, count in views.type_of(continuation):gsub("^Continuation_%d+", ""):gmatch("_(%d+)_(%d+)") do
        local run = dig.read(tonumber(tostring(continuation)) + VARIABLES_OFFSET + offset, 8 * count)
        for at = 1, #run, 8 do
            local address = string.unpack("<i8", run, at)
            local object = address ~= 0 and dig.object(address)
            if object then
                found[views.type_of(object)] = object
            end
        end
    end
    return found
end

local function read_continuation(method)
    local holder = dig.object(method.address)
    -- The innermost method is shown with its task.
    local continuation = method.type:find("^Continuation_") and holder or holder.m_stateObject
    local variables = references_of(continuation)
    local message = variables["System.Net.Http.HttpRequestMessage"]
    for name, value in pairs(message and variables or {}) do
        local call = add_message(message)
        if name:find("^System%.Threading%.CancellationTokenSource") then
            note_age(call, value)
        end
    end
end

local function read_continuations()
    if not views.has_type("Continuation_*") then
        return
    end
    for _, method in ipairs(dig.all("tasks --methods")) do
        local name = method["function"] or ""
        local sends = name:find("^System%.Net%.Http%.HttpClient%.")
            or name:find("^System%.Net%.Http%.HttpConnectionPool%.SendWithVersion")
        if sends and not method.type:find("StateMachineBox<") then
            read_continuation(method)
        end
    end
end

local function read_dotnet()
    read_continuations()
    views.each("*+AsyncStateMachineBox<System.Net.Http.HttpClient+*", read_async_method)
    views.each("*+AsyncStateMachineBox<System.Net.Http.HttpConnectionPool+<SendWithVersion*", read_async_method)
    -- A call has no task until it first awaits, and a synchronous one never has.
    read_callers("^System%.Net%.Http%..*Send", function(held)
        return held.type == "System.Net.Http.HttpRequestMessage" and add_message(dig.object(held.address))
    end)
end

-- The future of a call holds its exchange only weakly, so one that has failed is garbage.
local function read_exchange(exchange)
    if not exchange.response and not exchange.cancelled then
        local request = exchange.currentreq
        local uri = request.uri
        local query = uri.query and "?" .. uri.query or ""
        add(request, "HttpClient", request.method, ("%s://%s%s%s"):format(uri.scheme, uri.authority, uri.path, query))
    end
end

local function add_connection(connection)
    local url = connection.url
    local text = ("%s://%s%s"):format(url.protocol, url.authority, url.file)
    return add(connection, "HttpURLConnection", connection.method, text)
end

local function read_java()
    views.each("jdk.internal.net.http.MultiExchange", read_exchange)
    local connections = {}
    views.each(CONNECTION, function(connection)
        connections[tostring(connection)] = true
        local is_sent = connection.setRequests and connection.http
        if is_sent and connection.responseCode == -1 and not connection.rememberedException then
            add_connection(connection)
        end
    end)
    -- Only its thread tells that a call is connecting, or reading the body.
    read_callers("^sun%.net%.www%.protocol%.http%.HttpURLConnection", function(held)
        if held.type == CONNECTION .. "$HttpInputStream" then
            return add_connection(dig.object(held.address)["this$0"])
        end
        return connections[held.address] and add_connection(dig.object(held.address))
    end)
    views.admit_unread {
        { "OkHttp", "okhttp3.OkHttpClient" },
        { "Apache HttpClient", "org.apache.h*.Internal*Client" },
        { "Netty's HTTP client", "io.netty.handler.codec.http.HttpClientCodec" },
        { "Jetty's HTTP client", "org.eclipse.jetty.client.HttpClient" },
    }
end

if platform == "dotnet" then
    read_dotnet()
else
    read_java()
end
views.report_oldest_first(
    calls,
    { "age:real", "method:text", "url:text", "thread:unsigned", "thread_name:text", "client:text", "clock:text",
      "address" },
    ("No call is in flight through %s."):format(
        platform == "java" and "the JDK's HttpClient or HttpURLConnection" or "HttpClient"
    )
)
