-- One line for a dump, which is the same for the same crash: no address, thread or line number.
--   coredig -x crash-signature CORE

local FRAMES = 5

local function name_of(frame)
    return (frame:gsub(" %(.*", ""):gsub("%+?0x%x+", ""):gsub("(%$%$Lambda)%$%d+", "%1"))
end

-- Where a runtime gave up by itself, the stack begins with the frames that end any such process.
local function first_telling_frame(crash, stack)
    local first = 1
    for place, frame in ipairs(crash.address == nil and stack or {}) do
        local name = name_of(frame)
        if crash.reason == "internal error" then
            first = name:find("^VMError::") and place + 1 or first
        elseif name == name_of(crash["function"] or "") then
            return place
        end
    end
    return first
end

-- The JVM's own words tell its kinds of exhaustion apart. The sizes in them differ.
local function cause_of(crash)
    local cause = crash.exception or crash.signal or ""
    if crash.reason == "out of memory" and crash.address == nil and crash.message then
        return ("%s (%s)"):format(cause, (crash.message:gsub("\n.*", ""):gsub("%f[%w]%d+", "N")))
    end
    return cause
end

local chain = dig.all("crash")
local crash = chain[#chain] -- the innermost exception is the cause
local signature = "no crash"
if crash then
    local names, stack = {}, crash.stack or {}
    for place = first_telling_frame(crash, stack), #stack do
        local name = name_of(stack[place])
        -- How deep a recursion went differs from dump to dump.
        if #names < FRAMES and not names[name] and not name:find("^%.%.%.") then
            names[#names + 1], names[name] = name, true
        end
    end
    signature = ("%s %s: %s"):format(crash.reason, cause_of(crash), table.concat(names, " < "))
end

local target = dig.row("info")
dig.columns({ "signature", "file" }, "bare")
dig.emit { signature = signature, file = target.core }
