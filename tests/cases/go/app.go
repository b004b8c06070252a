package main

import (
	"runtime"
	"syscall"
)

func hasTimeLeft() bool {
	var usage syscall.Rusage

	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano() < 500e6
}

//go:noinline
func leaf() (sum int) {
	// Both goroutines run until the end, and take equal turns.
	for hasTimeLeft() {
		for i := 0; i < 1000000; i++ {
			sum += i
		}
	}
	return sum
}

//go:noinline
func outer() int {
	return leaf() + 1
}

//go:noinline
func worker(done chan int) {
	done <- outer()
}

func main() {
	runtime.GOMAXPROCS(1)
	done := make(chan int)
	go worker(done)
	outer()
	<-done
}
