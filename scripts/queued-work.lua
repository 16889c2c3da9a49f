-- Work that waits for a thread of a pool, by queue and by what it will run, most first. The address
-- is that of one of the items. Work that is not yet due is in `timers`.
--   coredig -x queued-work CORE

local views = require "dig.views"
local work = require "dig.work"
local peek, type_of = views.peek, views.type_of

local FUTURE_IS_NEW = 0

local platform = views.begin()
local tally = views.tally("work", "queue", "pool")

-- A slot that has been emptied is null.
local function add_all(items, queue, pool, is_waiting)
    for _, item in pairs(items or {}) do
        if item and (not is_waiting or is_waiting(item)) then
            tally.add { work = work.name(item), queue = queue, pool = pool, address = item }
        end
    end
end

local function read_dotnet_pool(pool)
    add_all(pool.workItems, "global", pool)
    add_all(pool.highPriorityWorkItems, "high priority", pool)
    add_all(peek(pool, "lowPriorityWorkItems"), "low priority", pool)
    -- .NET 9 sets one item aside, and a machine with over 32 processors has further global queues.
    add_all({ peek(pool, "_nextWorkItemToProcess") }, "global", pool)
    for _, queue in pairs(pool._assignableWorkItemQueues) do
        add_all(queue, "global", pool)
    end
    views.each("System.Threading.ThreadPoolWorkQueue+WorkStealingQueue", function(queue)
        add_all(queue.m_array, "local", pool)
    end)
end

-- A pool is called as most of its workers are, without their numbers.
local function name_pool(pool, workers, thread_field)
    local counts, best = {}, nil
    for _, worker in pairs(workers or {}) do
        local name = peek(worker, thread_field, "name")
        if name then
            name = name:gsub("%d+$", "*")
            counts[name] = (counts[name] or 0) + 1
            best = counts[name] > (counts[best] or 0) and name or best
        end
    end
    return best or type_of(pool)
end

-- A future that was cancelled stays in its queue, but will run nothing.
local function will_run(item)
    return not type_of(item):find("^java%.util%.concurrent%..*FutureTask$") or item.state == FUTURE_IS_NEW
end

-- A queue has a leader while a worker waits for its first task, so that nothing in it is held up.
local function read_scheduler(pool, name)
    local _, now = dig.clocks()
    if #pool.workQueue == 0 or dig.fields(pool.workQueue).leader then
        return
    elseif not now then
        return views.admit_gap(("only a snapshot tells which tasks of %s are due; see `timers`"):format(name))
    end
    add_all(pool.workQueue, name, pool, function(task)
        return will_run(task) and (peek(task, "time") or 0) / 1e9 <= now
    end)
end

-- A subclass of LinkedBlockingQueue, such as Tomcat's, shows only its fields.
local function list_linked_queue(queue)
    local items = {}
    for node in views.chain(queue.head, function(previous) return previous.next end) do
        items[#items + 1] = node.item
    end
    return items
end

local function read_executor(pool)
    local queue, name = dig.describe(pool.workQueue), name_pool(pool, pool.workers, "thread")
    if queue.type:find("$DelayedWorkQueue", 1, true) then
        read_scheduler(pool, name)
    elseif queue.length then
        add_all(pool.workQueue, name, pool, will_run)
    elseif peek(pool.workQueue, "putLock") then
        add_all(list_linked_queue(pool.workQueue), name, pool, will_run)
    elseif queue.type ~= "java.util.concurrent.SynchronousQueue" then
        views.admit_gap(("the queue of %s is a %s, which this view does not read"):format(name, queue.type))
    end
end

local function read_fork_join(pool)
    local name = name_pool(pool, pool.queues, "owner")
    for _, queue in pairs(pool.queues or {}) do
        add_all(peek(queue, "array"), name, pool, function(task)
            return dig.fields(task).status >= 0
        end)
    end
end

local function read_jetty(pool)
    local jobs = pool._jobs
    add_all(dig.describe(jobs).length and jobs or jobs._elements, pool._name, pool, will_run)
end

if platform == "dotnet" then
    views.each("System.Threading.ThreadPoolWorkQueue", read_dotnet_pool)
else
    views.each("java.util.concurrent.ThreadPoolExecutor", read_executor)
    views.each("org.apache.tomcat.util.threads.ThreadPoolExecutor", read_executor)
    views.each("java.util.concurrent.ForkJoinPool", read_fork_join)
    views.each("org.eclipse.jetty.util.thread.QueuedThreadPool", read_jetty)
    views.admit_unread {
        { "Netty's event loops", "io.netty.channel.*EventLoop" },
        { "JBoss Threads", "org.jboss.threads.EnhancedQueueExecutor" },
    }
end
tally.report(
    { "count:count", "work:text", "queue:text", "address", "pool:address" },
    ("No work is queued in %s."):format(
        platform == "java" and "a ThreadPoolExecutor, a ForkJoinPool, or a pool of Tomcat's or Jetty's"
            or ".NET's thread pool"
    )
)
