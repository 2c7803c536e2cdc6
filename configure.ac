AC_PREREQ([2.69])
AC_INIT([coreinspect], [0.1.0])
AC_CONFIG_SRCDIR([src/cli/main.c])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_HEADERS([config.h])
AC_REQUIRE_AUX_FILE([tap-driver.sh])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_PROG_AWK
AC_PROG_RANLIB
AM_PROG_AR
PKG_PROG_PKG_CONFIG
AS_IF([test -z "$PKG_CONFIG"], [AC_MSG_ERROR([pkg-config is missing; install the package pkg-config])])

# Every library is checked before giving up, so that one message names all that is missing.
missing_packages=
AC_DEFUN([REQUIRE_LIBRARY], [
  PKG_CHECK_MODULES([$1], [$2],
    [DEPS_CFLAGS="$DEPS_CFLAGS $$1_CFLAGS"; DEPS_LIBS="$DEPS_LIBS $$1_LIBS"],
    [missing_packages="$missing_packages $3"])])
REQUIRE_LIBRARY([LIBDW], [libdw >= 0.188], [libdw-dev])
REQUIRE_LIBRARY([LIBELF], [libelf >= 0.188], [libelf-dev])
REQUIRE_LIBRARY([ZLIB], [zlib], [zlib1g-dev])
REQUIRE_LIBRARY([ISAL], [libisal], [libisal-dev])
REQUIRE_LIBRARY([ZSTD], [libzstd], [libzstd-dev])
REQUIRE_LIBRARY([GLIB], [glib-2.0 >= 2.68], [libglib2.0-dev])
REQUIRE_LIBRARY([JANSSON], [jansson >= 2.13], [libjansson-dev])
# Not probed: a probe for a built-in function fails if CFLAGS has -Werror.
DEPS_LIBS="$DEPS_LIBS -lm"
AC_SEARCH_LIBS([dlopen], [dl])
# libarchive is loaded when it is needed, so only its headers are used here.
PKG_CHECK_MODULES([LIBARCHIVE], [libarchive >= 3.4], [DEPS_CFLAGS="$DEPS_CFLAGS $LIBARCHIVE_CFLAGS"],
  [missing_packages="$missing_packages libarchive-dev"])
AC_CHECK_LIB([Zydis], [ZydisDecoderDecodeFull], [DEPS_LIBS="$DEPS_LIBS -lZydis"],
  [missing_packages="$missing_packages libzydis-dev"])
AC_CHECK_LIB([iberty], [cplus_demangle], [DEPS_LIBS="$DEPS_LIBS -liberty"],
  [missing_packages="$missing_packages libiberty-dev"])

# An optional library is used if it is there. One that was asked for by name is required.
features=features:
AC_DEFUN([OPTIONAL_FEATURE], [
  AC_ARG_WITH([$2], [AS_HELP_STRING([--without-$2], [leave out $4])])
  has_$2=no
  AS_IF([test "$with_$2" != no], [$5])
  AS_IF([test "$has_$2" = yes], [AC_DEFINE([HAVE_$1], [1], [Define for $4.])],
    [test -z "$with_$2"], [AC_MSG_WARN([install $3 for $4])],
    [test "$with_$2" != no], [missing_packages="$missing_packages $3"])
  AS_IF([test "$has_$2" = yes], [features="$features +$2"], [features="$features -$2"])])
AC_DEFUN([OPTIONAL_LIBRARY], [OPTIONAL_FEATURE([$1], [$2], [$3], [$4],
  [PKG_CHECK_MODULES([$1], [$2], [has_$2=yes; DEPS_CFLAGS="$DEPS_CFLAGS $$1_CFLAGS"; $5], [:])])])
OPTIONAL_LIBRARY([LIBEDIT], [libedit], [libedit-dev], [history and completion in the shell],
  [DEPS_LIBS="$DEPS_LIBS $LIBEDIT_LIBS"])
OPTIONAL_LIBRARY([CAPSTONE], [capstone], [libcapstone-dev], [decoding Arm instructions], [:])
OPTIONAL_LIBRARY([LIBDEBUGINFOD], [libdebuginfod], [libdebuginfod-dev], [--debuginfod], [:])
OPTIONAL_FEATURE([OPENCL], [opencl], [opencl-c-headers], [the OpenCL layer],
  [AC_CHECK_HEADER([CL/cl_layer.h], [has_opencl=yes], [], [#define CL_TARGET_OPENCL_VERSION 300])])
AM_CONDITIONAL([OPENCL_LAYER], [test "$has_opencl" = yes])
AC_DEFINE_UNQUOTED([OPTIONAL_FEATURES], ["$features"], [What was built in and left out, for --version.])

# The tarball comes with its manual pages, so only a git clone needs lowdown.
AC_CHECK_PROG([LOWDOWN], [lowdown], [lowdown], [no])
AM_CONDITIONAL([HAVE_LOWDOWN], [test "$LOWDOWN" != no])
AS_IF([test "$LOWDOWN" = no && test ! -f "$srcdir/coreinspect.1.in"],
  [missing_packages="$missing_packages lowdown"])

AS_IF([test -n "$missing_packages"],
  [AC_MSG_ERROR([packages are missing or too old. On Debian and Ubuntu:
  apt-get install$missing_packages])])
AC_SUBST([DEPS_CFLAGS])
AC_SUBST([DEPS_LIBS])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [CHECK_CFLAGS="-Werror"])
AC_ARG_ENABLE([sanitizers], [AS_HELP_STRING([--enable-sanitizers], [build with ASan and UBSan])])
AS_IF([test "$enable_sanitizers" = yes],
  [CHECK_CFLAGS="$CHECK_CFLAGS -fsanitize=address,undefined -fno-sanitize-recover=all"])
AC_SUBST([CHECK_CFLAGS])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
