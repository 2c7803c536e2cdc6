/* Built several times, with a NAME each. `in_use` is defined by every copy. */
#ifndef NAME
#define NAME startup
#endif
#define JOIN(a, b) a##b
#define NAMED(name, suffix) JOIN(name, suffix)

__thread long NAMED(NAME, _padding)[3] = {1, 2, 3};
__thread int NAMED(NAME, _local) = -1;
int in_use = -1;

void NAMED(NAME, _set)(int value) { NAMED(NAME, _local) = value; }

void NAMED(NAME, _use)(int value, void (*then)(void)) {
  in_use = value;
  then();
  in_use++;
}
