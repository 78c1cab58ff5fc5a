// collects COUNT: allocates in a goroutine, so that the runtime works on its own stacks too.
package main

import (
	"os"
	"strconv"
)

var kept [][]byte

//go:noinline
func allocate(count int, done chan bool) {
	for i := 0; i < count; i++ {
		kept = append(kept[:i%1000], make([]byte, 100))
	}
	done <- true
}

func main() {
	done := make(chan bool)
	count, _ := strconv.Atoi(os.Args[1])
	go allocate(count, done)
	<-done
}
