-- Takes a snapshot at the first collection with a given reason or generation, as soon as it has ended.
--   coredig -x snapshot-on-gc -D generation=gen2 -D file=app.core -p PID
--   coredig -x snapshot-on-gc -D reason=alloc_loh -p PID

local reason, generation = dig.vars.reason, dig.vars.generation
assert(reason or generation, "say which collection: -D reason=NAME or -D generation=NAME")
if tonumber(generation) then
    generation = "gen" .. generation
end

local gc = dig.on_collection(function(gc)
    return (not reason or gc.reason == reason) and (not generation or gc.generation == generation)
end)
assert(gc, "the process ended before there was such a collection")

local snapshot = dig.snapshot(dig.vars.file or "gc-" .. gc.index .. ".core")
dig.run("resume")
dig.columns { "index", "generation:text", "reason:text", "file", "size:size" }
gc.file, gc.size = snapshot.file, snapshot.size
dig.emit(gc)
