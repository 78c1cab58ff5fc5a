// cgo SECONDS: spends three quarters of that CPU time in C, and the rest in Go, in short turns.
package main

/*
#include <time.h>

__attribute__((noinline)) static void spin(void)
{
    for (volatile int i = 0; i < 50000; i++)
        continue;
}

static double thread_seconds(void)
{
    struct timespec now;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
    return now.tv_sec + now.tv_nsec / 1e9;
}
*/
import "C"

import (
	"os"
	"runtime"
	"strconv"
)

var kept []byte

//go:noinline
func in_library(until C.double) {
	for C.thread_seconds() < until {
		C.spin()
	}
}

//go:noinline
func on_its_own(until C.double) {
	for C.thread_seconds() < until {
		counts := map[int]int{}
		for i := 0; i < 500; i++ {
			counts[i*i%97]++
			kept = strconv.AppendInt(nil, int64(i), 10)
		}
	}
}

func main() {
	runtime.LockOSThread()
	seconds, _ := strconv.ParseFloat(os.Args[1], 64)
	for turn := 0.0; turn < seconds; turn += 0.02 {
		in_library(C.double(turn + 0.015))
		on_its_own(C.double(turn + 0.02))
	}
}
