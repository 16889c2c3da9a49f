-- What is wrong, and what is on the heap: the first look at any dump.
--   coredig -x triage CORE

local sections = {
    { "The diagnosis", "diagnose" },
    { "The target", "info" },
    { "Why it died", "crash" },
    { "The machine", "machine" },
    { "The latest collection", "gc" },
    { "The generations", "generations" },
    { "The largest types", "histogram | head 15" },
    { "Leak suspects", "leaks | head 3" },
    { "The threads, with equal stacks merged", "stack --group --virtual --fold" },
}

-- A C program has no heap, and a damaged dump may have lost it, but the rest still tells something.
for _, section in ipairs(sections) do
    print("\n== " .. section[1])
    local ran, problem = pcall(dig.run, section[2])
    if not ran and problem.code == "unsupported" then
        print(problem.message)
    elseif not ran then
        dig.partial(section[2] .. ": " .. problem.message)
    end
end
