-- Timers that are set, by callback and period, most first. A period is in seconds, and is null for
-- a timer that fires once. The address is that of one of them.
--   coredig -x timers CORE

local views = require "dig.views"
local work = require "dig.work"

local NEVER = 0xffffffff
local TIMER_TASK_CANCELLED = 3
local FUTURE_IS_NEW = 0

local platform = views.begin()
local tally = views.tally("callback", "period", "kind")

-- Java marks a fixed delay, as against a fixed rate, by the sign of the period.
local function add(timer, kind, period, per_second)
    period = period ~= 0 and math.abs(period / per_second) or nil
    tally.add { callback = work.name(timer), period = period, kind = kind, address = timer }
end

local function read_dotnet_timer(timer)
    if timer._dueTime ~= NEVER then
        add(timer, "TimerQueueTimer", timer._period ~= NEVER and timer._period or 0, 1e3)
    end
end

-- The queue is a binary heap that counts from 1.
local function read_timer_queue(queue)
    local tasks = queue.queue
    for place = 1, math.min(queue.size, #tasks - 1) do
        local task = tasks[place]
        if task and task.state ~= TIMER_TASK_CANCELLED then
            add(task, "Timer", task.period, 1e3)
        end
    end
end

-- A periodic task leaves its queue while it runs.
local function read_scheduled_task(task)
    if task.state == FUTURE_IS_NEW and (task.heapIndex >= 0 or task.runner and task.period ~= 0) then
        add(task, "ScheduledThreadPoolExecutor", task.period, 1e9)
    end
end

-- Since JDK 25 a ForkJoinPool schedules too, and has the timeouts of CompletableFuture.
local function read_fork_join_task(task)
    if task.status >= 0 and task.pool then
        add(task, "ForkJoinPool", task.nextDelay, 1e9)
    end
end

if platform == "dotnet" then
    views.each("System.Threading.TimerQueueTimer", read_dotnet_timer)
else
    views.each("java.util.TaskQueue", read_timer_queue)
    views.each("java.util.concurrent.ScheduledThreadPoolExecutor$ScheduledFutureTask", read_scheduled_task)
    views.each("java.util.concurrent.DelayScheduler$ScheduledForkJoinTask", read_fork_join_task)
    views.admit_unread { { "Netty's HashedWheelTimer", "io.netty.util.HashedWheelTimer" } }
end
tally.report(
    { "count:count", "period:real", "callback:text", "kind:text", "address" },
    ("No timer is set in %s."):format(
        platform == "java" and "a java.util.Timer, a ScheduledThreadPoolExecutor or a ForkJoinPool"
            or ".NET's timer queues"
    )
)
