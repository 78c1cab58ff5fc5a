// Allocates in a goroutine, so that the runtime works on its own stacks too.
package main

var kept [][]byte

//go:noinline
func allocate(done chan bool) {
	for i := 0; i < 3000000; i++ {
		kept = append(kept[:i%1000], make([]byte, 100))
	}
	done <- true
}

func main() {
	done := make(chan bool)
	go allocate(done)
	<-done
}
