package main

/*
#include <stdlib.h>
int read_cell(int *cell);
int call_back(int n);
void check_balance(int n);
void start_thread_of_c(int calls_back);
*/
import "C"

//export calledBack
func calledBack(n C.int) C.int {
	if n < 0 {
		return C.call_back(n + 1)
	}
	if n == 0 {
		scenes["unlock"]()
	}
	return C.int(total(&Order{id: int(n)}))
}

func init() {
	scenes["c-fault"] = func() { sink = int(C.read_cell(nil)) }
	scenes["c-assert"] = func() { C.check_balance(-1) }
	scenes["c-callback"] = func() { sink = int(C.call_back(3)) }
	scenes["c-unlock"] = func() { sink = int(C.call_back(0)) }
	scenes["c-thread"] = func() { C.start_thread_of_c(0) }
	scenes["c-visit"] = func() { C.start_thread_of_c(1) }
	scenes["c-nested"] = func() { sink = int(C.call_back(-2)) }
}
