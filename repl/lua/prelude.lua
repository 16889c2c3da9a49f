-- The parts of the module `dig` that are built on its functions in C.
local dig = ...
_G.dig = dig
package.loaded.dig = dig

-- Lua's own paths end with the current folder, which may be a dump's.
for _, name in ipairs { "path", "cpath" } do
    package[name] = package[name]:gsub(";%./[^;]*", "")
end

function _G.print(...)
    local words = table.pack(...)
    for i = 1, words.n do
        words[i] = tostring(words[i])
    end
    for line in (table.concat(words, " ") .. "\n"):gmatch("(.-)\n") do
        dig.echo(line)
    end
end

-- The target's arrays count from 0, and may hold null.
local count_from_one = ipairs
function _G.ipairs(value)
    if type(value) == "userdata" then
        return pairs(value)
    end
    return count_from_one(value)
end

function dig.row(command)
    local next_row, _, _, stream = dig.rows(command)
    local _ <close> = stream
    return next_row()
end

function dig.all(command)
    local rows = {}
    for row in dig.rows(command) do
        rows[#rows + 1] = row
    end
    return rows
end

local emit = dig.emit
function dig.emit(row)
    if dig.columns() == 0 then
        local names = {}
        for name in pairs(row) do
            names[#names + 1] = name
        end
        table.sort(names)
        dig.columns(names)
    end
    emit(row)
end

function dig.snapshot(file)
    dig.vars.snapshot_file = file
    return dig.all("snapshot $snapshot_file")[1]
end

-- Gives the row at which the callback asked to stop, or nil if the process ended first.
local function follow(command, callback, is_last)
    while true do
        local ran, rows = pcall(dig.all, command)
        if not ran and dig.state() ~= "ended" then
            error(rows)
        end
        -- Ctrl-C ends `continue` without a row.
        if not ran or #rows == 0 then
            return nil
        end
        for _, row in ipairs(rows) do
            if row.event == "exit" then
                return nil
            elseif callback(row) or is_last(row) then
                return row
            end
        end
    end
end

function dig.on_collection(callback)
    return follow("gc next", callback, function()
        return false
    end)
end

function dig.on_break(callback)
    return follow("continue --count 1", callback, function(row)
        return row.event == "crash"
    end)
end
