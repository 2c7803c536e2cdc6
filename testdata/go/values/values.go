// Prints what `print` must say of each variable, and then panics.
package main

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"strings"
	"unsafe"
)

type Point struct {
	x int8
	y int64
}

type Names []string

var limit = 1234

func expect(expression string, value any) { fmt.Printf("main.inspect\t%s\t%v\n", expression, value) }

//go:noinline
func inspect(name string, secret string, numbers []int, point Point) (result int) {
	names := Names{"to", "be"}
	empty, none := "", []int(nil)
	small := map[string]int{"only": 1}
	large, points := map[int]int{}, map[Point]*Point{point: &point}
	// With 1,700 entries an old map is growing, and a new one has several tables.
	for i := 0; i < 1700; i++ {
		large[i] = 3 * i
	}
	for i := 0; i < 1700; i += 100 {
		delete(large, i)
	}
	wide, action := map[int][20]int{3: {19: 8}, 4: {19: 9}}, stop
	var noMap map[int]int
	queue, done := make(chan int, 3), make(chan struct{})
	for i := 1; i <= 5; i++ {
		if queue <- i; i <= 3 {
			<-queue
		}
	}
	close(done)
	var noError error
	failure := errors.New("no such account")
	var number, boxed, text any = 1000 + len(numbers), point, name
	hidden := []any{[]byte(secret), map[string]string{secret: secret}, secret, errors.New(secret)}
	bytes, keyed := []byte(secret), map[string]string{secret: secret}
	result = 9

	expect("name", fmt.Sprintf("%q", name))
	expect("numbers", strings.NewReplacer("[", "{", "]", "}", " ", ", ").Replace(fmt.Sprint(numbers)))
	expect("point.y", point.y)
	expect("result", result)
	expect("names[1]", fmt.Sprintf("%q", names[1]))
	expect("empty", `""`)
	expect("size(none)", len(none))
	expect("small", `{["only"] = 1}`)
	expect("size(large)", len(large))
	for _, key := range []int{1, 777, 1699} {
		expect(fmt.Sprintf("large[%d]", key), large[key])
	}
	expect("points", fmt.Sprintf("{[{x = %d, y = %d}] = %p}", point.x, point.y, &point))
	expect("wide[4][19]", wide[4][19])
	expect("'os.Args'[1]", fmt.Sprintf("%q", os.Args[1]))
	expect("action", fmt.Sprintf("%p <main.stop>", *(*unsafe.Pointer)(unsafe.Pointer(&action))))
	expect("noMap", "nil")
	expect("queue", fmt.Sprintf("chan %p {4, 5}", queue))
	expect("done", fmt.Sprintf("closed chan %p {}", done))
	expect("noError", "nil")
	expect("failure->s", fmt.Sprintf("%q", failure))
	expect("number", fmt.Sprintf("(%T) %d", number, number))
	expect("boxed", fmt.Sprintf("(%T) {x = %d, y = %d}", boxed, point.x, point.y))
	expect("text", fmt.Sprintf("(%T) %q", text, text))
	expect("limit", limit)
	stop()
	runtime.KeepAlive([]any{name, secret, numbers, point, names, empty, none, small, large, points,
		noMap, queue, done, noError, failure, number, boxed, text, hidden, bytes, keyed, wide, action})
	return
}

//go:noinline
func stop() { panic("stop") }

func main() {
	limit += len(os.Args)
	inspect("añil", strings.ToUpper(os.Args[len(os.Args)-1]), []int{-1, 2, 3}, Point{-3, 400})
}
