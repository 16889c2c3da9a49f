-- Requests in flight on Kestrel, Tomcat and Jetty, oldest first. An age is in seconds.
--   coredig -x requests CORE
--   coredig -e 'source requests | group route' CORE

local views = require "dig.views"
local peek, type_of = views.peek, views.type_of

local LONGEST_TEXT = 8192
local SPRING_ROUTE = "org.springframework.web.servlet.HandlerMapping.bestMatchingPattern"

local platform = views.begin()
local age_of = views.ager(platform)
local requests = {}
local served_by = {} -- A thread that holds one of these addresses serves that request.

local function add(request, ...)
    requests[#requests + 1] = request
    for _, object in ipairs { ... } do
        served_by[tostring(object)] = request
    end
end

-- The host has a timestamp only for metrics or detailed logs, and an activity for any logging.
local function read_kestrel(hosting)
    local context = hosting.HttpContext
    local protocol = context and context._features.Collection
    if not protocol then
        return
    end
    local request = {
        server = "Kestrel",
        address = context,
        method = protocol._methodText or protocol.Method:upper(),
        path = protocol.RawTarget and protocol.RawTarget:match("^[^?]*"),
        route = peek(protocol._endpoint, "RoutePattern", "RawText"),
    }
    local started = peek(hosting, "HttpActivityFeature", "Activity", "StartTimeUtc")
    request.age, request.clock = age_of("monotonic", hosting.StartTimestamp ~= 0 and hosting.StartTimestamp / 1e9)
    if not request.age then
        request.age, request.clock = age_of("wall", started and views.parse_time(started))
    end
    add(request, context, protocol)
end

-- Tomcat keeps text as a string, or as a range of bytes or characters.
local function tomcat_text(message)
    local chunk = message.type == 2 and message.byteC or message.type == 3 and message.charC
    if not chunk then
        return message.strValue
    end
    local buffer, text = chunk.buff, {}
    for place = chunk.start, math.min(chunk["end"], chunk.start + LONGEST_TEXT) - 1 do
        local unit = buffer[place]
        text[#text + 1] = type(unit) == "string" and unit or utf8.char(unit & 0xff)
    end
    return table.concat(text) .. (chunk["end"] - chunk.start > LONGEST_TEXT and "…" or "")
end

local function spring_route(attributes)
    local route = attributes and attributes[SPRING_ROUTE]
    return type(route) == "string" and route or nil
end

local function tomcat_route(request)
    local kind, path = peek(request.mappingData, "matchType", "name"), tomcat_text(request.mappingData.wrapperPath)
    local patterns = path and { EXACT = path, PATH = path .. "/*", EXTENSION = "*." .. path:match("[^.]*$") } or {}
    return spring_route(request.attributes) or patterns[kind] or ({ DEFAULT = "/", CONTEXT_ROOT = "" })[kind]
end

-- Recycling a request sets its start to -1. Tomcat 9 has that on the wall clock.
local function read_tomcat(coyote)
    local nanos = peek(coyote, "startTimeNanos")
    local started = nanos or coyote.startTime
    if started == -1 then
        return
    end
    local servlet_request = coyote.notes[1]
    local request = {
        server = "Tomcat",
        address = coyote,
        method = peek(coyote, "method") or tomcat_text(coyote.methodMB),
        path = tomcat_text(coyote.uriMB),
        route = servlet_request and tomcat_route(servlet_request),
        managed_id = peek(coyote, "threadId"),
    }
    request.age, request.clock = age_of(nanos and "monotonic" or "wall", started / (nanos and 1e9 or 1e3))
    add(request, not request.managed_id and coyote or nil)
end

-- The servlet specification prefers an exact pattern, the longest prefix, an extension, and then "/".
local function rank_pattern(pattern, path)
    local prefix, extension = pattern:match("^(.*)/%*$"), pattern:match("^%*(%..*)")
    if prefix then
        return (path .. "/"):sub(1, #prefix + 1) == prefix .. "/" and 3 + #prefix
    elseif extension then
        return path:sub(-#extension) == extension and 2
    end
    return pattern == "/" and 1 or (pattern == path or pattern == "" and path == "/") and math.huge
end

-- Jetty 9 does not keep the pattern that matched, so the context's patterns are matched again.
local function jetty_route(request, path)
    local handler = peek(request, "_scope", "_servletHandler")
    local context = peek(handler, "_contextHandler", "_contextPath")
    local best, best_rank = nil, 0
    for _, mapping in pairs(path and context and handler._servletMappings or {}) do
        for _, pattern in pairs(mapping._pathSpecs) do
            local rank = rank_pattern(pattern, context == "/" and path or path:sub(#context + 1))
            if rank and rank > best_rank then
                best, best_rank = pattern, rank
            end
        end
    end
    return best
end

local function read_jetty(channel)
    local request, state = channel._request, channel._state
    local line = request._metaData
    if not line or request._timeStamp == 0 or state._requestState.name == "COMPLETED" then
        return
    end
    local attributes = peek(request, "_attributes", "_attributes") or request._attributes
    local row = {
        server = "Jetty",
        address = request,
        method = line._method,
        path = line._uri._path,
        route = spring_route(peek(attributes, "_map", "value")) or jetty_route(request, line._uri._decodedPath),
    }
    row.age, row.clock = age_of("wall", request._timeStamp / 1e3)
    add(row, state._state.name == "HANDLING" and channel or nil)
end

local function awaiter_of(task)
    local next_step = task.m_continuationObject
    return type(next_step) == "userdata" and type_of(next_step):find("StateMachineBox<") and next_step or nil
end

-- After an await, a thread holds only an async method, which Kestrel's loop awaits in the end.
local function request_of(root)
    if served_by[root.address] or not (root.type or ""):find("AsyncStateMachineBox<") then
        return served_by[root.address]
    end
    for task in views.chain(dig.object(root.address), awaiter_of) do
        if type_of(task):find("HttpProtocol+<ProcessRequests>", 1, true) then
            return served_by[tostring(task.StateMachine["<>4__this"])]
        end
    end
end

local function find_threads()
    local by_id = {}
    for _, request in ipairs(requests) do
        by_id[request.managed_id or 0] = request
    end
    by_id[0] = nil
    for thread in dig.rows(platform == "java" and "threads --virtual" or "threads") do
        local request = by_id[thread.managed_id]
        if request then
            request.thread, request.thread_name = thread.thread, thread.thread_name
        end
    end
    for root in dig.rows("roots --kind stack") do
        local request = root.exact and request_of(root)
        if request and not request.thread then
            request.thread, request.thread_name = root.thread, root.thread_name
        end
    end
end

if platform == "dotnet" then
    views.each("Microsoft.AspNetCore.Hosting.HostingApplication+Context", read_kestrel)
    views.admit_unread { { "HttpListener", "System.Net.HttpListener" } }
else
    views.each("org.apache.coyote.Request", read_tomcat)
    views.each("org.eclipse.jetty.server.HttpChannel", read_jetty)
    views.admit_unread {
        { "Netty's HTTP server", "io.netty.handler.codec.http.HttpServerCodec" },
        { "Undertow", "io.undertow.Undertow" },
        { "the JDK's HTTP server", "sun.net.httpserver.ServerImpl" },
    }
end
if #requests > 0 then
    find_threads()
end
views.report_oldest_first(
    requests,
    { "age:real", "method:text", "path:text", "route:text", "thread:unsigned", "thread_name:text", "server:text",
      "clock:text", "address" },
    ("No request is in flight on %s."):format(platform == "java" and "Tomcat or Jetty" or "Kestrel")
)
