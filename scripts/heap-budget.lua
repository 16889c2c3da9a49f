-- Fails, with exit status 4, when the live heap or the types that match a glob are over a limit.
--   coredig -x heap-budget -D bytes=512MiB CORE
--   coredig -x heap-budget -D 'type=Shop.*' -D count=10000 -D bytes=2MiB CORE
-- A glob that matches none of the program's types is an error, unless `optional` is set: a JVM may
-- never have loaded the class.

dig.vars.type = dig.vars.type or "*"
local used = { bytes = 0, count = 0 }
for row in dig.rows("histogram --live --type $type") do
    used.bytes = used.bytes + row.bytes
    used.count = used.count + row.count
end

if used.count == 0 and not dig.vars.optional then
    local ran, problem = pcall(dig.row, "types $type")
    if not ran and problem.code == "not_found" then
        problem.message = problem.message .. " (-D optional=1 allows that)"
    end
    assert(ran, problem)
end

dig.columns { "type", "measure", "used:count", "limit:count", "over" }
local checked, excesses = 0, {}
for _, measure in ipairs { "bytes", "count" } do
    local limit = dig.vars[measure]
    if limit then
        assert(tonumber(limit), measure .. " must be a number or a size, such as 512MiB")
        checked = checked + 1
        local over = used[measure] > limit
        dig.emit { type = dig.vars.type, measure = measure, used = used[measure], limit = limit, over = over }
        if over then
            excesses[#excesses + 1] = ("%s is %d, over %d"):format(measure, used[measure], limit)
        end
    end
end
assert(checked > 0, "give a limit: -D bytes=SIZE or -D count=N")
dig.assert(#excesses == 0, ("of %s, %s"):format(dig.vars.type, table.concat(excesses, "; ")))
