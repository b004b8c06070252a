package main

import "runtime"

//go:noinline
func leaf() (sum int) {
	for i := 0; i < 300000000; i++ {
		sum += i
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
