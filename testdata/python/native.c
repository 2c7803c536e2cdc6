/* What scenes.py calls through ctypes. It needs no Python headers, so one build suits every
 * version. */
#include <pthread.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>
#include <unistd.h>

void PyErr_SetString(void *type, const char *message);
void *Py_NewInterpreter(void);
int PyRun_SimpleStringFlags(const char *code, void *flags);
int Py_AtExit(void (*function)(void));
int PyGILState_Ensure(void);
void *PyEval_SaveThread(void);
void PyEval_RestoreThread(void *state);
extern void *PyExc_ValueError;

static atomic_int parked;
static int *volatile nowhere;

void fault(void) { *nowhere = 1; }

void park(void) {
  parked++;
  for (;;) pause();
}

void await_parked(int count) {
  while (parked < count) usleep(1000);
  usleep(50000);
}

void call_back(void (*function)(void)) {
  function();
  parked += 0;
}

void fault_while_raising(void) {
  PyErr_SetString(PyExc_ValueError, "shapes differ\nsecond line");
  fault();
}

void fault_in_subinterpreter(const char *code) {
  Py_NewInterpreter();
  PyRun_SimpleStringFlags(code, NULL);
}

void fault_at_exit(void) { Py_AtExit(fault); }

void overwrite_and_fault(void *address, size_t size) {
  memset(address, 0x11, size);
  fault();
}

void lock_both(int first) {
  static pthread_mutex_t locks[] = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_MUTEX_INITIALIZER};
  pthread_mutex_lock(&locks[first]);
  parked++;
  while (parked < 2) usleep(1000);
  pthread_mutex_lock(&locks[!first]);
}

/* These three are entered without the GIL, and go on in this order once all have arrived. */
static atomic_int arrived, holds_gil;

static void arrive(void) {
  arrived++;
  while (arrived < 3) usleep(1000);
}

void hold_gil(void) {
  arrive();
  PyGILState_Ensure();
  holds_gil = 1;
  park();
}

void want_gil(void) {
  arrive();
  while (!holds_gil) usleep(1000);
  parked++;
  PyGILState_Ensure();
}

void fault_without_gil(void) {
  arrive();
  await_parked(2);
  fault();
}

static pthread_mutex_t beside_gil = PTHREAD_MUTEX_INITIALIZER;
static atomic_int has_mutex;

static void *stop_later(void *unused) {
  usleep(500000);
  kill(getpid(), SIGUSR1);
  for (;;) pause();
  return unused;
}

void want_gil_with_mutex(void) {
  pthread_mutex_lock(&beside_gil);
  has_mutex = 1;
  while (!holds_gil) usleep(1000);
  PyGILState_Ensure();
}

void want_mutex_with_gil(void) {
  void *state = PyEval_SaveThread();
  while (!has_mutex) usleep(1000);
  PyEval_RestoreThread(state);
  holds_gil = 1;
  pthread_create(&(pthread_t){0}, NULL, stop_later, NULL);
  pthread_mutex_lock(&beside_gil);
}
