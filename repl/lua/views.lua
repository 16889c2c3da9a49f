-- The module `dig.views` has what the views of a service share: finding objects, threads and the
-- moment of the dump, and reporting.
local views = {}

local MOST_COUNTERS = 4096

local has_gaps = false -- The running view could not examine all that it is meant to.

-- This begins a view. It gives "dotnet" or "java", and refuses a target whose fields have no names.
function views.begin()
    has_gaps = false
    local info = dig.row("info")
    for _, lack in ipairs(info.lacks or {}) do
        if lack:find("^names of fields") then
            dig.refuse("this view needs the " .. lack)
        end
    end
    local platform = ({ coreclr = "dotnet", nativeaot = "dotnet", hotspot = "java" })[info.runtime]
    return platform or dig.refuse("this view reads .NET and Java, and the runtime here is " .. info.runtime)
end

local function index(value, key)
    return value[key]
end

-- This follows fields, and gives nil where one is null, or absent from this version of a library.
function views.peek(value, ...)
    for _, field in ipairs { ... } do
        if type(value) ~= "userdata" then
            return nil
        end
        local found, result = pcall(index, value, field)
        if not found and result.code == "not_found" then
            return nil
        elseif not found then
            error(result, 0)
        end
        value = result
    end
    return value
end

function views.type_of(object)
    return dig.describe(object).type
end

function views.has_type(glob)
    dig.vars.view_type = glob
    local found, problem = pcall(dig.row, "types $view_type")
    if not found and problem.code ~= "not_found" then
        error(problem, 0)
    end
    return found
end

function views.admit_gap(cause)
    has_gaps = true
    dig.partial(cause)
end

-- An object that cannot be read, as in a version with other fields, makes the result partial.
local function try(object, visit)
    local ran, problem = pcall(visit, object)
    if not ran then
        views.admit_gap(("a %s could not be read: %s"):format(views.type_of(object), problem))
    end
end

-- This visits the live objects of a type and of its subtypes.
function views.each(glob, visit)
    if views.has_type(glob) then
        for object in dig.objects("objects --live --subtypes --type $view_type") do
            try(object, visit)
        end
    end
end

-- The result is partial if the program uses one of these libraries, each a name and a type.
function views.admit_unread(libraries)
    for _, library in ipairs(libraries) do
        if views.has_type(library[2]) and dig.row("objects --live --type $view_type") then
            dig.partial("the program uses " .. library[1] .. ", which this view does not read")
        end
    end
end

-- This iterates over a chain of objects, and stops where a link leads back into it.
function views.chain(first, follow)
    local seen = {}
    return function(_, previous)
        local link = first
        if previous then
            seen[tostring(previous)], link = true, follow(previous)
        end
        return not seen[tostring(link)] and link or nil
    end
end

-- The JVM samples its uptime into a counter every 50 ms, up to JDK 24.
local function jvm_wall_clock()
    local layout = {}
    for row in dig.rows('layout | where matches(name, "Perf*")') do
        layout[row.name] = row.number
    end
    local function read(format, address)
        return (string.unpack(format, dig.read(address, string.packsize(format))))
    end
    local start, counters = read("<i8", layout["PerfMemory::_prologue"]), {}
    local entry = start + read("<i4", start + layout["PerfDataPrologue::entry_offset"])
    for _ = 1, math.min(read("<i4", start + layout["PerfDataPrologue::num_entries"]), MOST_COUNTERS) do
        local name = entry + read("<i4", entry + layout["PerfDataEntry::name_offset"])
        local data = entry + read("<i4", entry + layout["PerfDataEntry::data_offset"])
        counters[read("c32", name):match("^[^\0]*")] = data
        entry = entry + read("<i4", entry + layout["PerfDataEntry::entry_length"])
    end
    return read("<i8", counters["sun.rt.createVmBeginTime"]) / 1e3
        + read("<i8", counters["sun.os.hrt.ticks"]) / read("<i8", counters["sun.os.hrt.frequency"])
end

-- This gives the seconds since 1970 of a day in the Gregorian calendar, and a time in UTC.
local function unix_time(year, month, day, hour, minute, second)
    -- A year that begins in March has its leap day last.
    year, month = year - (month < 3 and 1 or 0), (month + 9) % 12
    local days = year * 365 + year // 4 - year // 100 + year // 400 + (153 * month + 2) // 5 + day - 719469
    return ((days * 24 + hour) * 60 + minute) * 60 + second
end

function views.parse_time(iso)
    local year, month, day, hour, minute, second = iso:match("^(%d+)-(%d+)-(%d+)T(%d+):(%d+):([%d.]+)Z$")
    return year and unix_time(tonumber(year), tonumber(month), day, hour, minute, second)
end

local function latest(glob, read)
    local found
    views.each(glob, function(object)
        local time = read(object)
        found = time and math.max(time, found or time) or found
    end)
    return found
end

local KESTREL = "Microsoft.AspNetCore.Server.Kestrel.Core.Internal."

local function kestrel_wall_clock()
    return latest(KESTREL .. "Http.DateHeaderValueManager", function(manager)
        local header = views.peek(manager, "_dateValues", "String") or ""
        local day, month, year, hour, minute, second = header:match("(%d+) (%a+) (%d+) (%d+):(%d+):(%d+)")
        month = month and ("JanFebMarAprMayJunJulAugSepOctNovDec"):find(month)
        return month and unix_time(tonumber(year), (month + 2) // 3, day, hour, minute, second)
    end)
end

-- The heartbeat reaches only open connections, so without one every stamp is stale.
local function kestrel_monotonic_clock()
    local connections = latest(KESTREL .. "Infrastructure.ConnectionManager", function(manager)
        return #manager._connectionReferences
    end)
    return (connections or 0) > 0 and latest(KESTREL .. "Infrastructure.TimeoutControl", function(control)
        return control._lastTimestamp / 1e9
    end) or nil
end

-- Each connector looks for timeouts once a second, in a task that knows when it is next due.
local function tomcat_monotonic_clock()
    return latest("org.apache.coyote.AbstractProtocol", function(protocol)
        local due = views.peek(protocol, "timeoutFuture", "time")
        return due and (due - protocol.timeoutFuture.period) / 1e9
    end)
end

-- `lag` is how many seconds a clock may be behind while the process runs.
local recorded_clocks = {
    dotnet = {
        wall = { name = "heartbeat", lag = 2, read = kestrel_wall_clock },
        monotonic = { name = "heartbeat", lag = 1, read = kestrel_monotonic_clock },
    },
    java = {
        wall = {
            name = "counter",
            lag = 0.05,
            read = function()
                local known, time = pcall(jvm_wall_clock)
                return known and time or nil
            end,
        },
        monotonic = { name = "heartbeat", lag = 1, read = tomcat_monotonic_clock },
    },
}

-- This gives a function of a clock, "wall" or "monotonic", and a time on it in seconds. That gives
-- the age of the time and the name of what told the moment of the dump, or nil.
function views.ager(platform)
    local wall, monotonic = dig.clocks()
    local moments = {
        wall = wall and { now = wall, name = "exact", lag = 0 },
        monotonic = monotonic and { now = monotonic, name = "exact", lag = 0 },
    }
    return function(clock, began)
        if began and not moments[clock] then
            local source = recorded_clocks[platform][clock]
            moments[clock] = { now = source.read(), name = source.name, lag = source.lag }
        end
        local moment = moments[clock]
        local age = began and moment.now and moment.now - began
        -- A start that lies well after the dump shows that the clock was set, or is another.
        if age and age > -moment.lag - 1 then
            return math.floor(math.max(age, 0) * 1000) / 1000, moment.name
        end
    end
end

local function report(rows, columns, denial)
    dig.columns(columns)
    for _, row in ipairs(rows) do
        dig.emit(row)
    end
    if #rows == 0 and not has_gaps then
        io.stderr:write(denial, "\n")
    end
end

function views.report_oldest_first(rows, columns, denial)
    table.sort(rows, function(a, b)
        if a.age ~= b.age then
            return (a.age or -1) > (b.age or -1)
        end
        return tostring(a.address) < tostring(b.address)
    end)
    report(rows, columns, denial)
end

-- A tally counts rows that are equal in the named columns, and keeps the first of each kind.
function views.tally(...)
    local tally, names, groups, by_key = {}, { ... }, {}, {}

    function tally.add(row)
        local key = ""
        for _, name in ipairs(names) do
            key = key .. tostring(row[name]) .. "\0"
        end
        if not by_key[key] then
            row.count, row.key = 0, key
            by_key[key], groups[#groups + 1] = row, row
        end
        by_key[key].count = by_key[key].count + 1
    end

    function tally.report(columns, denial)
        table.sort(groups, function(a, b)
            return a.count > b.count or a.count == b.count and a.key < b.key
        end)
        report(groups, columns, denial)
    end

    return tally
end

return views
