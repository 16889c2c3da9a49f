-- Outgoing HTTP calls in flight, oldest first: those of .NET's HttpClient, and of the JDK's
-- HttpClient and HttpURLConnection. An age is in seconds.
--   coredig -x http-calls CORE

local views = require "dig.views"
local peek = views.peek

local TASK_HAS_ENDED = 0x1600000 -- These are the flags for success, cancellation and failure.
local CONNECTION = "sun.net.www.protocol.http.HttpURLConnection"

local platform = views.platform()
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

local function read_dotnet()
    views.each("*+AsyncStateMachineBox<System.Net.Http.HttpClient+*", read_async_method)
    views.each("*+AsyncStateMachineBox<System.Net.Http.HttpConnectionPool+<SendWithVersion*", read_async_method)
    -- A synchronous call has no task, only frames.
    views.each_in_frames("^System%.Net%.Http%.", function(held)
        if held.type == "System.Net.Http.HttpRequestMessage" then
            views.try(dig.object(held.address), function(message)
                local call = add_message(message)
                call.thread, call.thread_name = held.thread, held.thread_name
            end)
        end
    end)
end

local function read_exchange(exchange)
    if not exchange.response and not exchange.cancelled and not peek(exchange, "exchange", "failed") then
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
    views.each_in_frames("^sun%.net%.www%.", function(held)
        local is_body = held.type == CONNECTION .. "$HttpInputStream"
        if is_body or connections[held.address] then
            views.try(dig.object(held.address), function(object)
                local call = add_connection(is_body and object["this$0"] or object)
                call.thread, call.thread_name = held.thread, held.thread_name
            end)
        end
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
