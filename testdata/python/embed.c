/* A program with the interpreter in libpython, or linked into itself. */
int Py_BytesMain(int argc, char **argv);

__attribute__((noinline)) static int run_embedded(int argc, char **argv) {
  return Py_BytesMain(argc, argv) + 1;
}

int main(int argc, char **argv) { return run_embedded(argc, argv) - 1; }
