// Spends its time where Go's runtime has left the goroutine's stack, in the way that is named.
package main

/*
static volatile long sink;
__attribute__((noinline)) static void c_leaf(void) { for (long i = 0; i < 1000000; i++) sink += i; }
static void c_outer(void) { c_leaf(); sink++; }
*/
import "C"

import (
	"os"
	"runtime"
	"syscall"
	"time"
)

var buffer = make([]byte, 1<<16)

func hasTimeLeft() bool {
	var usage syscall.Rusage

	syscall.Getrusage(syscall.RUSAGE_SELF, &usage)
	return usage.Utime.Nano()+usage.Stime.Nano() < 400e6
}

//go:noinline
func callC() {
	C.c_outer()
}

//go:noinline
func readClock() {
	for i := 0; i < 10000; i++ {
		time.Now()
	}
}

//go:noinline
func printStack() {
	for i := 0; i < 100; i++ {
		runtime.Stack(buffer, false)
	}
}

//go:noinline
func recurse(depth int) int {
	if depth == 0 {
		return 0
	}
	return recurse(depth-1) + 1
}

//go:noinline
func growStack() {
	done := make(chan int)

	go func() { done <- recurse(1000) }()
	<-done
	runtime.Gosched()
}

//go:noinline
func raiseSignals() {
	runtime.LockOSThread()
	process, thread := syscall.Getpid(), syscall.Gettid()

	for i := 0; i < 100; i++ {
		syscall.Tgkill(process, thread, syscall.SIGWINCH)
	}
}

func main() {
	work := map[string]func(){
		"c": callC, "clock": readClock, "print": printStack, "grow": growStack, "signal": raiseSignals,
	}

	for hasTimeLeft() {
		work[os.Args[1]]()
	}
}
