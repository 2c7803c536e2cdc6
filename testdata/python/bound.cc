// An extension whose function calls back into Python, and one that faults.
#include <pybind11/pybind11.h>

static int *volatile nowhere;

__attribute__((noinline)) void fault(int value) { *nowhere = value; }

__attribute__((noinline)) void call_back(const pybind11::object &function) { function(1); }

PYBIND11_MODULE(bound, module) {
  module.def("fault", &fault);
  module.def("call_back", &call_back);
}
