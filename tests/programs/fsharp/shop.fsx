// An event keeps its subscribers through closures, and a closure keeps a cache.
type Quote = { Prices: float[] }

let changed = Event<float>()

type Widget() =
    let pixels: byte[] = Array.zeroCreate 4000
    member _.Draw(price: float) = pixels[0] <- byte price
    member this.Attach() = changed.Publish.Add(fun price -> this.Draw price)

let memoize compute =
    let cache = System.Collections.Generic.Dictionary<_, _>(HashIdentity.Structural)

    fun key ->
        if not (cache.ContainsKey key) then
            cache[key] <- compute key

        cache[key]

let quote = memoize (fun (_: int) -> { Prices = Array.zeroCreate 500 })
let count = 2000

for id in 1..count do
    Widget().Attach()
    quote id |> ignore

printfn "{\"count\": %d}" count
System.Console.ReadLine()
