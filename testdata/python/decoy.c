/* Has the symbols of CPython of a given VERSION, and none of its structures. */
#include <stdlib.h>

#ifndef VERSION
#define VERSION 0x036300a2
#endif

const unsigned long Py_Version = VERSION;
void *runtime[512] __asm__("_PyRuntime");

const char *Py_GetVersion(void) { return "a decoy"; }

int main(void) {
  for (int i = 0; i < 512; i++) runtime[i] = &runtime[(i * 7 + 3) % 256];
  abort();
}
