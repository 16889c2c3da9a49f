// This program writes Go's own profiles of its heap and of its blocking, with an inlined function.
package main

import (
	"os"
	"runtime"
	"runtime/pprof"
	"strconv"
)

var kept [][]byte

func inlined(size int) []byte { return make([]byte, size) }

//go:noinline
func outer(size int) { kept = append(kept, inlined(size)) }

//go:noinline
func steady() { kept = append(kept, make([]byte, 1<<20)) }

func main() {
	runtime.MemProfileRate = 1
	mebibytes, _ := strconv.Atoi(os.Args[1])
	outer(mebibytes << 20)
	steady()
	runtime.GC()
	runtime.GC()
	for _, kind := range []string{"heap", "allocs", "block"} {
		file, _ := os.Create(kind + os.Args[1])
		pprof.Lookup(kind).WriteTo(file, 0)
		file.Close()
	}
}
