// Ends in the way that its arguments say. Go does each by a system call of its own.
package main

import (
	"os"
	_ "os/user" // It uses the C library, so the program is linked dynamically.
	"syscall"
)

func main() {
	switch os.Args[1] {
	case "exit":
		os.Exit(3)
	case "die":
		syscall.Kill(os.Getpid(), syscall.SIGKILL)
	case "exec":
		syscall.Exec(os.Args[2], os.Args[2:], nil)
	}
}
