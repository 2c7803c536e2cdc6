/* A fixture prints what it holds, as lines of function, expression and value, and then crashes. */
#pragma once

#include <stdio.h>

#define NOINLINE __attribute__((noinline))
#define KEPT __attribute__((used))

#define EXPECT_IN(function, expression, format, ...) \
  (printf("%s\t%s\t" format "\n", function, expression, __VA_ARGS__), fflush(stdout))
#define EXPECT_AS(expression, format, ...) EXPECT_IN(__func__, expression, format, __VA_ARGS__)
#define EXPECT_TEXT(expression, text) EXPECT_AS(expression, "%s", text)

/* The expression is computed by the compiler here, and by coreinspect from the core. */
#define EXPECT_INT(expression) EXPECT_AS(#expression, "%lld", (long long)(expression))
#define EXPECT_UNSIGNED(expression) EXPECT_AS(#expression, "%llu", (unsigned long long)(expression))
#define EXPECT_REAL(expression) EXPECT_AS(#expression, "%.10g", (double)(expression))
#define EXPECT_BOOL(expression) EXPECT_AS(#expression, "%s", (expression) ? "true" : "false")
#define EXPECT_POINTER(expression) EXPECT_AS(#expression, "%p", (const void *)(expression))
#define EXPECT_STRING(expression) EXPECT_AS(#expression, "\"%s\"", &(expression)[0])

#ifdef __aarch64__
#define CRASH() __asm__ volatile("mov x16, 0; str wzr, [x16]" ::: "x16", "memory")
#elif defined __x86_64__ || defined __i386__
#define CRASH() __asm__ volatile("movl $0, 0" ::: "memory")
#else
#define CRASH()                        \
  do {                                 \
    __asm__ volatile("" ::: "memory"); \
    *(volatile int *)8 = 0;            \
    __asm__ volatile("" ::: "memory"); \
  } while (0)
#endif
/* Makes the compiler keep an object in memory, and up to date. */
#define ESCAPE(object) __asm__ volatile("" : : "r"(&(object)) : "memory")
