-- Live collections that have much more room than entries, as after they were filled and cleared.
--   coredig -x oversized-collections CORE
-- Those are listed that are under a quarter full, and leave at least `least` bytes (64KiB) unused.

local least = dig.vars.least or 65536
local generic = "System.Collections.Generic."
local stores = {
    { generic .. "List<*>", "_items" },
    { generic .. "Queue<*>", "_array" },
    { generic .. "Stack<*>", "_array" },
    { generic .. "Dictionary<*>", "_entries" },
    { generic .. "HashSet<*>", "_entries" },
    { "java.util.ArrayList", "elementData" },
    { "java.util.*HashMap", "table" },
}

local found = {}
for _, store in ipairs(stores) do
    dig.vars.collection = store[1]
    for row in dig.rows("objects --live --type $collection") do
        local collection = dig.object(row.address)
        row.count = dig.describe(collection).length
        local array = row.count and dig.fields(collection)[store[2]]
        if array and row.count < #array // 4 then
            row.capacity = #array
            row.unused = dig.describe(array).size * (#array - row.count) // #array
            if row.unused >= least then
                found[#found + 1] = row
            end
        elseif not row.count and row.type:find("^" .. generic .. "List<[^<]*>$") then
            dig.refuse("the fields of collections have no names here; give the program's debug file")
        end
    end
end

table.sort(found, function(a, b)
    return a.unused > b.unused
end)
dig.columns { "address", "count:count", "capacity:count", "unused:size", "type" }
for _, row in ipairs(found) do
    dig.emit(row)
end
