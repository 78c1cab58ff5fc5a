// Goroutines in C and in Go, and a loop that only the runtime's own SIGURG can interrupt.
package main

/*
__attribute__((noinline)) static long orbit_lengths(long limit)
{
    long steps = 0;
    for (long start = 1; start < limit; start++)
        for (long n = start; n != 1; steps++)
            n = n % 2 ? 3 * n + 1 : n / 2;
    return steps;
}
*/
import "C"

import (
	"fmt"
	"os"
	"os/exec"
	"runtime"
)

//go:noinline
func spin() {
	for {
	}
}

func readNil() {
	defer func() { fmt.Println(recover()) }()
	var missing *int
	fmt.Println(*missing)
}

func main() {
	results := make(chan C.long)
	for i := 0; i < 3; i++ {
		go func() { results <- C.orbit_lengths(400000) }()
	}
	fmt.Println(<-results, <-results, <-results)
	readNil()
	fmt.Println(exec.Command("sh", "-c", "exit 4").Run())

	runtime.GOMAXPROCS(2)
	go spin()
	for i := 0; i < 30; i++ {
		runtime.GC()
	}
	fmt.Println("preempted")
	os.Exit(3)
}
