/* Finding a call in source text, however it is laid out. */
#include "opencl/statement.h"
#include "properties.h"

#define PICK(random, choices) (choices)[g_rand_int_range(random, 0, G_N_ELEMENTS(choices))]

static Statement *find(const GString *source, Language language, unsigned line, unsigned column,
                       const char *callee) {
  /* A copy without a terminator, so that the sanitizer sees a read past the end. */
  g_autofree uint8_t *copy = g_memdup2(source->str, source->len);
  return statement_find(bytes_of(copy, source->len), language, line, column, callee);
}

static unsigned current_line(const GString *source) {
  unsigned line = 1;
  for (const char *at = source->str; *at; at++) line += *at == '\n';
  return line;
}

static void c_target_is_found_in_any_layout(GRand *random) {
  /* "@" is the call in question, and a space is where any gap may go. */
  static const char *const cases[][2] = {
      {"a = @ ;", "a"},
      {"cl_mem const b = @ ;", "b"},
      {"s->bufs[i+f(1,2)].m = ( cl_mem ) @ ;", "s->bufs[i+f(1,2)].m"},
      {"if ( x ) *out = @ ;", "*out"},
      {"else *out = @ ;", "*out"},
      {"if ( x ) (*p).m = @ ;", "(*p).m"},
      {"struct _cl_mem * p = @ ;", "p"},
      {"for ( i = 0 ; i < n ; i ++ ) t[i] = @ ;", "t[i]"},
      {"if ( ! ( m = @ ) ) return ;", "m"},
      {"cl_mem a = clCreateBuffer ( 1 ) , b = @ , c = clCreateBuffer ( 2 ) ;", "b"},
      {"m = n > 0 ? @ : NULL ;", "m"},
      {"m = f ( n ) ? NULL : @ ;", "m"},
      {"auto v = static_cast < void * > ( @ ) ;", "v"},
      {"m = api -> @ ;", "m"},
      {"struct s v = { . first = @ } ;", "first"},
      {"Grid ( int n ) : size ( n ) , cells ( @ ) { }", "cells"},
      {"ok = @ != NULL ;", NULL},
      {"status = use ( @ ) ;", NULL},
      {"x = y ? z ( 1 ) : use ( @ ) ;", NULL},
      {"same = old == @ ;", NULL},
      {"cl_mem all [ ] = { @ } ;", NULL},
  };
  static const char *const gaps[] = {" ",
                                     " ",
                                     "\t",
                                     "\n",
                                     "\r\n",
                                     "\n\n",
                                     " /* x = ( ; \n */ ",
                                     " // y = \" {\n",
                                     "\n#define Z z = \\\r\n (\n"};
  const char *const *example = PICK(random, cases);
  g_autoptr(GString) source =
      g_string_new("s = \"/* \\\" (\"; c = '\"'; n = 1'000; R\"x()\" {)x\";\n");
  unsigned line = 0;
  unsigned column = 0;
  for (const char *at = example[0]; *at; at++) {
    if (*at == '@') {
      line = current_line(source);
      column = source->str + source->len - strrchr(source->str, '\n');
      g_string_append_printf(source, "clCreateBuffer(c,%sf(1, \"),\"), 0)", PICK(random, gaps));
    } else if (*at == ' ') {
      g_string_append(source, PICK(random, gaps));
    } else {
      g_string_append_c(source, *at);
    }
  }
  g_autoptr(Statement) statement = find(source, LANGUAGE_C, line, column, NULL);
  g_assert_nonnull(statement);
  g_assert_cmpstr(statement->target, ==, example[1]);
  g_assert_cmpuint(statement->arguments->len, ==, 3);
  g_assert_cmpstr(statement->arguments->pdata[1], ==, "f(1, \"),\")");
}

static void fortran_arguments_survive_any_continuation(GRand *random) {
  static const char *const arguments[] = {"psi", "w%buf(i+1)", "a(1,2)%b", "'x,)!''&;'", "[1,2]"};
  static const char *const starts[] = {"call", "CALL", "if(f(1)>0)call", "i=1;call"};
  static const char *const free_breaks[] = {"&\n&", "&\r\n   &", "&\n\n  ! it's (\n &"};
  static const char *const fixed_breaks[] = {"\n     &", "\r\n     1", "\nC it's (\n\n     !",
                                             "\n\t2"};
  bool is_fixed = g_rand_boolean(random);
  const char *first = PICK(random, arguments);
  const char *last = PICK(random, arguments);
  g_autofree char *call = g_strdup_printf("Make_It(%s,%s)", first, last);
  g_autoptr(GString) source = g_string_new(NULL);
  g_string_printf(source, "      call make_it(before)\n      %s ", PICK(random, starts));
  for (const char *at = call; *at; at++) {
    if (g_rand_int_range(random, 0, 6) == 0)
      g_string_append(source, is_fixed ? PICK(random, fixed_breaks) : PICK(random, free_breaks));
    g_string_append_c(source, *at);
  }
  unsigned line = g_rand_int_range(random, 2, (int)current_line(source) + 1);
  g_string_append(source, " ! (, other)\n      call make_it(after)");
  g_autoptr(Statement) statement =
      find(source, is_fixed ? LANGUAGE_FIXED_FORTRAN : LANGUAGE_FREE_FORTRAN, line, 0, "make_it_");
  g_assert_nonnull(statement);
  g_assert_true(statement->is_subroutine_call && statement->names_callee);
  g_assert_cmpuint(statement->arguments->len, ==, 2);
  g_assert_cmpstr(statement->arguments->pdata[0], ==, first);
  g_assert_cmpstr(statement->arguments->pdata[1], ==, last);
}

static void noise_names_nothing_that_is_not_there(GRand *random) {
  static const char *const pieces[] = {
      "(", "(",  ")", ")", "[",  "]",  "{", "}",  "<",  ">",      "=",     "=",    ",",   ";",
      "?", ":",  "*", "&", "%",  "\"", "'", "\\", "/*", "R\"",    "\n",    " ",    "\t",  "!",
      "#", "->", "x", "x", "if", "f(", "f", "::", "1",  "     &", "call ", "new ", "f()", "x="};
  g_autoptr(GString) source = g_string_new(NULL);
  for (int count = g_rand_int_range(random, 0, 24); count; count--)
    g_string_append(source, PICK(random, pieces));
  for (Language language = LANGUAGE_C; language <= LANGUAGE_FIXED_FORTRAN; language++) {
    g_autoptr(Statement) statement = find(source, language, g_rand_int_range(random, 0, 3),
                                          g_rand_int_range(random, 0, 12), "f");
    for (const char *at = statement ? statement->target : NULL; at && *at; at++)
      g_assert_true(*at == ' ' || strchr(source->str, *at));
  }
}

void add_opencl_source_properties(void) {
  add_property("/opencl/c-target", c_target_is_found_in_any_layout, ROUNDS);
  add_property("/opencl/fortran-continuation", fortran_arguments_survive_any_continuation, ROUNDS);
  add_property("/opencl/source-noise", noise_names_nothing_that_is_not_there, 50 * ROUNDS);
}
