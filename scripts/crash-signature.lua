-- One line for a dump, which is the same for the same crash: no address, thread or line number.
--   coredig -x crash-signature CORE

local FRAMES = 5

local chain = dig.all("crash")
local crash = chain[#chain] -- the innermost exception is the cause
local signature = "no crash"
if crash then
    local names = {}
    for _, frame in ipairs(crash.stack or {}) do
        local name = frame:gsub(" %(.*", ""):gsub("%+?0x%x+", "")
        -- How deep a recursion went differs from dump to dump.
        if #names < FRAMES and not names[name] and not name:find("^%.%.%.") then
            names[#names + 1], names[name] = name, true
        end
    end
    local cause = crash.exception or crash.signal or ""
    signature = ("%s %s: %s"):format(crash.reason, cause, table.concat(names, " < "))
end

local target = dig.row("info")
dig.columns({ "signature", "file" }, "bare")
dig.emit { signature = signature, file = target.core }
