-- Why the collector runs, and what that costs: the collections of a while, by reason and generation.
--   coredig -x gc-reasons -D seconds=60 -p PID
-- It ends after `seconds` (10), after `count` collections, or at Ctrl-C.

dig.vars.seconds = dig.vars.seconds or 10
local command = "gctrace --duration $seconds" .. (dig.vars.count and " --count $count" or "")

local groups, by_key = {}, {}
for gc in dig.rows(command) do
    local key = tostring(gc.reason) .. " " .. tostring(gc.generation)
    if not by_key[key] then
        by_key[key] = { reason = gc.reason, generation = gc.generation }
        by_key[key].count, by_key[key].pause_us, by_key[key].longest_us, by_key[key].freed = 0, 0, 0, 0
        groups[#groups + 1] = by_key[key]
    end
    local group = by_key[key]
    group.count = group.count + 1
    -- A sum is unknown once any of its terms is.
    group.pause_us = group.pause_us and gc.pause_us and group.pause_us + gc.pause_us
    group.longest_us = group.longest_us and gc.pause_us and math.max(group.longest_us, gc.pause_us)
    group.freed = group.freed and gc.before and gc.after and group.freed + gc.before - gc.after
end

table.sort(groups, function(a, b)
    return (a.pause_us or 0) > (b.pause_us or 0)
end)
dig.columns { "reason:text", "generation:text", "count:count", "pause_us:count", "longest_us:integer", "freed:size" }
for _, group in ipairs(groups) do
    dig.emit(group)
end
