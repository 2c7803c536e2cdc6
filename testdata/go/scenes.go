// scenes SCENE [COUNT]: parks some goroutines, and then dies in the way that SCENE names.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"strconv"
	"strings"
	"sync"
	"syscall"
	"time"
)

type Order struct {
	id    int
	price *int
}

type Code int

var sink int
var scenes = map[string]func(){}

func (o *Order) cost() int { return *o.price } // nil: inlined

//go:noinline
func total(o *Order) int { return o.cost() + o.id }

//go:noinline
func pick[T any](items []T, first, second int) (T, T) {
	a := items[first]  // index: first
	b := items[second] // index: second
	return a, b
}

//go:noinline
func fail(value any) { panic(value) } // panic: value

//go:noinline
func check(n int) {
	if n%2 == 0 {
		panic(fmt.Errorf("order %d is even", n))
	}
	panic(fmt.Errorf("order %d is odd", n))
}

//go:noinline
func convert(value any, toText bool) {
	if toText {
		sink = len(value.(string))
	}
	sink = len(value.(error).Error())
}

//go:noinline
func descend(n int) int { return climb(n+1) + 1 }

//go:noinline
func climb(n int) int { return descend(n+1) + 1 }

//go:noinline
func scribble(m map[int]int) {
	for i := 0; ; i++ {
		m[i%64] = i // race
	}
}

func receive(jobs chan int, ready *sync.WaitGroup) {
	ready.Done()
	sink += <-jobs // parked: receive
}

func lock(mutex *sync.Mutex, ready *sync.WaitGroup) {
	ready.Done()
	mutex.Lock() // parked: lock
}

func park(count int) {
	var ready sync.WaitGroup
	var mutex sync.Mutex
	jobs := make(chan int)
	mutex.Lock()
	ready.Add(count + 3)
	for i := 0; i < count; i++ {
		go receive(jobs, &ready) // start: receive
	}
	for i := 0; i < 3; i++ {
		go lock(&mutex, &ready)
	}
	ready.Wait()
	for settled := false; !settled && count < 1000; {
		buffer := make([]byte, 1<<20)
		text := string(buffer[:runtime.Stack(buffer, true)])
		settled = !strings.Contains(text, "[runnable") && strings.Count(text, "[running") == 1
		runtime.Gosched()
	}
	if count >= 1000 {
		time.Sleep(time.Second)
	}
}

func init() {
	scenes["nil"] = func() { sink = total(&Order{id: 7}) }
	scenes["index"] = func() { sink, _ = pick([]int{1, 2, 3}, 3+os.Getpid()%5, 0) }
	scenes["index-2"] = func() { sink, _ = pick([]int{1, 2, 3}, 0, 3+os.Getpid()%5) }
	scenes["even"] = func() { check(2 * os.Getpid()) }
	scenes["odd"] = func() { check(2*os.Getpid() + 1) }
	scenes["string"] = func() { fail("the ledger is closed") }
	scenes["error"] = func() { fail(errors.New("no such account")) }
	scenes["number"] = func() { fail(-42) }
	scenes["code"] = func() { fail(Code(7)) }
	scenes["struct"] = func() { fail(Order{}) }
	scenes["secret"] = func() { fail("cannot reach db://app:" + strings.Repeat("hunter2", 2) + "@db") }
	scenes["library"] = func() { sink = len(strings.Repeat("x", sink-1)) } // library
	scenes["divide"] = func() { sink = 1 / sink }                          // divide
	scenes["worker"] = func() {
		go func() { sink = total(&Order{}) }()
		select {}
	}
	scenes["again"] = func() {
		defer func() { panic(recover()) }()
		sink = total(&Order{})
	}
	scenes["recovered"] = func() {
		defer func() {
			recover()
			sink, _ = pick([]int{}, 0, 0)
		}()
		sink = total(&Order{})
	}
	scenes["after-fault"] = func() {
		func() {
			defer func() { recover() }()
			sink = total(&Order{})
		}()
		fail("the ledger is closed")
	}
	scenes["unlock"] = func() { new(sync.Mutex).Unlock() } // unlock
	scenes["race"] = func() {
		runtime.GOMAXPROCS(4)
		m := map[int]int{}
		go scribble(m)
		scribble(m)
	}
	scenes["overflow"] = func() {
		debug.SetMaxStack(1 << 20)
		sink = descend(0)
	}
	scenes["memory"] = func() { sink = len(make([]byte, 1<<47+sink)) } // memory
	scenes["deadlock"] = func() { make(chan int) <- 1 }                // deadlock
	scenes["goexit"] = func() { runtime.Goexit() }
	scenes["in-library"] = func() {
		var builder *strings.Builder
		var reader *strings.Reader
		if len(os.Args) > 2 {
			builder.Reset()
		}
		sink = reader.Len()
	}
	scenes["finalizer"] = func() {
		var mutex sync.Mutex
		mutex.Lock()
		runtime.SetFinalizer(&Order{}, func(*Order) { mutex.Lock() }) // finalizer
		for text := make([]byte, 1<<20); strings.Count(string(text), "sync.(*Mutex).Lock(") < 4; {
			runtime.GC()
			runtime.Stack(text, true)
		}
		fail("the ledger is closed")
	}
	scenes["breakpoint"] = func() { runtime.Breakpoint() } // breakpoint
	scenes["convert"] = func() { convert(sink, len(os.Args) > 2) }
	scenes["quit"] = func() {
		go syscall.Kill(os.Getpid(), syscall.SIGQUIT)
		time.Sleep(time.Minute) // quit
	}
	scenes["wait"] = func() {
		go func() {
			for {
				sink++ // spin
			}
		}()
		time.Sleep(50 * time.Millisecond)
		fmt.Println(os.Getpid())
		time.Sleep(time.Minute) // sleep
	}
}

func main() {
	count := 50
	if len(os.Args) > 2 {
		count, _ = strconv.Atoi(os.Args[2])
	}
	if count > 0 {
		park(count)
	}
	scenes[os.Args[1]]()
}
