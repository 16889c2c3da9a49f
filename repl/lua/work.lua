-- The module `dig.work` names what a task, a timer or a callback will run, by looking through the
-- wrappers that .NET and Java put around it.
local views = require "dig.views"
local peek, type_of = views.peek, views.type_of

local work = {}

local MOST_WRAPPERS = 16

-- Each row has a pattern for types, and the fields of which one holds the wrapped work.
local wrappers = {
    { "^System%.Threading%.Tasks%.", "m_action" },
    { "^System%.Threading%.QueueUserWorkItemCallback", "_callback" },
    { "^java%.util%.concurrent%.Executors%$", "task" },
    { "^java%.util%.concurrent%.CompletableFuture%$", "fn", "action" },
    { "^java%.util%.concurrent%.", "callable", "runnable" },
}

-- The compiler names the state machine of Shop.Cart.Add as Shop.Cart+<Add>d__3.
local function async_method(type_name)
    local machine = type_name:match("StateMachineBox(%b<>)$")
    if machine then
        local class, method = machine:match("^<(.*)%+(%b<>)d[_%d]*")
        return class and class .. "." .. method:sub(2, -2) or machine:sub(2, -2)
    end
end

local function is_callback(description)
    return description.value:find("(Method = ", 1, true) ~= nil
end

-- Native AOT has its own names for a delegate's fields.
local function target_of(delegate)
    return peek(delegate, "_target") or peek(delegate, "_firstParameter") or peek(delegate, "m_firstParameter")
end

local name_of

-- These callbacks are .NET's own, and say less than what they are for.
local function name_timer(timer, depth)
    local state, callback = timer._state, timer._timerCallback
    local purpose = type(state) == "userdata" and type_of(state) or ""
    local method = name_of(callback, depth)
    local function awaited(name)
        local next_step = state.m_continuationObject
        next_step = type(next_step) == "userdata" and name_of(next_step, depth)
        return next_step and not next_step:find("^System%.") and name .. " in " .. next_step or name
    end
    if not method:find("^System%.") then
        return method
    elseif purpose:find("^System%.Threading%.Tasks%.Task%+DelayPromise") then
        return awaited("Task.Delay")
    elseif purpose:find("^System%.Threading%.Tasks%.Task%+CancellationPromise") then
        return awaited("Task.WaitAsync")
    elseif method:find("^System%.Threading%.CancellationTokenSource") then
        return "CancellationTokenSource.CancelAfter"
    end
    local handler = method:find("^System%.Timers%.Timer%.") and peek(target_of(callback), "_onIntervalElapsed")
    return handler and name_of(handler, depth) or method
end

local function unwrap(object, type_name)
    for _, wrapper in ipairs(wrappers) do
        for place = 2, type_name:find(wrapper[1]) and #wrapper or 0 do
            local inner = peek(object, wrapper[place])
            if type(inner) == "userdata" then
                return inner
            end
        end
    end
end

function name_of(object, depth)
    local description = dig.describe(object)
    local type_name = description.type
    if depth > MOST_WRAPPERS then
        return type_name
    elseif is_callback(description) then
        local target = object.Method:find("%.MoveNext$") and target_of(object)
        return target and async_method(type_of(target)) or object.Method
    elseif type_name == "System.Threading.TimerQueueTimer" then
        return name_timer(object, depth + 1)
    end
    local method = async_method(type_name)
    local inner = not method and not description.length and unwrap(object, type_name)
    if not inner then
        return method or type_name
    end
    -- A callback of .NET's own often only calls the state that it is given.
    local name = name_of(inner, depth + 1)
    local state = name:find("^System%.") and (peek(object, "_state") or peek(object, "m_stateObject"))
    if type(state) == "userdata" and (is_callback(dig.describe(state)) or async_method(type_of(state))) then
        return name_of(state, depth + 1)
    end
    return name
end

-- The name is a method's, or else that of the type which has the code.
function work.name(object)
    return name_of(object, 0)
end

return work
