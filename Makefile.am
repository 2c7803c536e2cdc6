AM_CPPFLAGS = -D_GNU_SOURCE -DHAVE_DECL_BASENAME=1 -I$(abs_srcdir)/include $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(CHECK_CFLAGS)
ARFLAGS = cr
AM_LDFLAGS = -Wl,--as-needed
LDADD = libcoreinspect.a $(DEPS_LIBS)

bin_PROGRAMS = coreinspect
noinst_LIBRARIES = libcoreinspect.a

coreinspect_SOURCES = \
	src/cli/batch.c \
	src/cli/bisect.c \
	src/cli/child.c \
	src/cli/child.h \
	src/cli/commands.h \
	src/cli/contain.c \
	src/cli/contain.h \
	src/cli/line_reader.c \
	src/cli/line_reader.h \
	src/cli/main.c \
	src/cli/options.c \
	src/cli/options.h \
	src/cli/output.c \
	src/cli/output.h \
	src/cli/profile.c \
	src/cli/progress.c \
	src/cli/progress.h \
	src/cli/report.c \
	src/cli/score.c \
	src/cli/score_options.c \
	src/cli/score_options.h \
	src/cli/session.c \
	src/cli/session.h \
	src/cli/shell.c \
	src/cli/sweep_files.c \
	src/cli/sweep_files.h

libcoreinspect_a_SOURCES = \
	include/coreinspect/base/absence.h \
	include/coreinspect/base/cursor.h \
	include/coreinspect/base/error.h \
	include/coreinspect/base/memory_reader.h \
	include/coreinspect/base/ranges.h \
	include/coreinspect/base/text.h \
	include/coreinspect/base/workers.h \
	src/base/absence.c \
	src/base/cursor.c \
	src/base/ranges.c \
	src/base/text.c \
	src/base/workers.c \
	include/coreinspect/arch/arch.h \
	include/coreinspect/arch/instruction.h \
	src/arch/aarch64.c \
	src/arch/aarch64_decode.c \
	src/arch/arch.c \
	src/arch/decoder.h \
	src/arch/instruction.c \
	src/arch/tables.h \
	src/arch/x86_64.c \
	src/arch/x86_64_decode.c \
	include/coreinspect/image/core.h \
	include/coreinspect/image/elf_file.h \
	include/coreinspect/image/file_cache.h \
	include/coreinspect/image/module.h \
	include/coreinspect/image/process.h \
	include/coreinspect/image/section.h \
	include/coreinspect/image/symbols.h \
	src/image/core.c \
	src/image/debuginfod.c \
	src/image/debuginfod.h \
	src/image/discovery.c \
	src/image/discovery.h \
	src/image/elf_file.c \
	src/image/file_cache.c \
	src/image/find_files.c \
	src/image/lazy_library.h \
	src/image/memory.c \
	src/image/module.c \
	src/image/module_private.h \
	src/image/notes.c \
	src/image/notes.h \
	src/image/process.c \
	src/image/regular_file.c \
	src/image/regular_file.h \
	src/image/section.c \
	src/image/section_private.h \
	src/image/signal.c \
	src/image/symbols.c \
	src/image/thread_records.c \
	src/image/unpack.c \
	src/image/unpack.h \
	include/coreinspect/debuginfo/calls.h \
	include/coreinspect/debuginfo/cfi.h \
	include/coreinspect/debuginfo/compilation.h \
	include/coreinspect/debuginfo/debug_info.h \
	include/coreinspect/debuginfo/demangle.h \
	include/coreinspect/debuginfo/globals.h \
	include/coreinspect/debuginfo/location.h \
	include/coreinspect/debuginfo/names.h \
	include/coreinspect/debuginfo/spelling.h \
	include/coreinspect/debuginfo/type.h \
	include/coreinspect/debuginfo/variable.h \
	src/debuginfo/calls.c \
	src/debuginfo/cfi.c \
	src/debuginfo/cfi_private.h \
	src/debuginfo/compilation.c \
	src/debuginfo/debug_info.c \
	src/debuginfo/demangle.c \
	src/debuginfo/die.c \
	src/debuginfo/die.h \
	src/debuginfo/find_global.c \
	src/debuginfo/find_type.c \
	src/debuginfo/lines.c \
	src/debuginfo/lines.h \
	src/debuginfo/list_globals.c \
	src/debuginfo/machine.c \
	src/debuginfo/machine.h \
	src/debuginfo/module_debug.c \
	src/debuginfo/module_debug.h \
	src/debuginfo/name_index.c \
	src/debuginfo/name_index.h \
	src/debuginfo/names_private.h \
	src/debuginfo/operand.c \
	src/debuginfo/operand.h \
	src/debuginfo/scope.c \
	src/debuginfo/scope.h \
	src/debuginfo/scope_names.c \
	src/debuginfo/spelling.c \
	src/debuginfo/split_units.c \
	src/debuginfo/split_units.h \
	src/debuginfo/type.c \
	src/debuginfo/type_built.c \
	src/debuginfo/type_name.c \
	src/debuginfo/type_parts.c \
	src/debuginfo/type_private.h \
	src/debuginfo/units.c \
	src/debuginfo/units.h \
	src/debuginfo/variable.c \
	src/debuginfo/variable_private.h \
	include/coreinspect/unwind/frame_view.h \
	include/coreinspect/unwind/stack.h \
	src/unwind/code_paths.c \
	src/unwind/code_paths.h \
	src/unwind/frame_view.c \
	src/unwind/scan.c \
	src/unwind/stack.c \
	src/unwind/tail_calls.c \
	src/unwind/tail_calls.h \
	src/unwind/walk.c \
	src/unwind/walk.h \
	src/unwind/without_cfi.c \
	src/unwind/without_cfi.h \
	include/coreinspect/value/container.h \
	include/coreinspect/value/dynamic.h \
	include/coreinspect/value/format.h \
	include/coreinspect/value/holders.h \
	include/coreinspect/value/naming.h \
	include/coreinspect/value/tls.h \
	include/coreinspect/value/value.h \
	src/value/container.c \
	src/value/contiguous.c \
	src/value/dynamic.c \
	src/value/format.c \
	src/value/format_scalar.c \
	src/value/formatter.h \
	src/value/holders.c \
	src/value/inspector.c \
	src/value/inspector.h \
	src/value/linked.c \
	src/value/members.c \
	src/value/naming.c \
	src/value/readers.h \
	src/value/text.c \
	src/value/tls.c \
	src/value/value.c \
	src/value/variables.c \
	src/value/wrappers.c \
	include/coreinspect/expr/expr.h \
	src/expr/arithmetic.c \
	src/expr/builtins.c \
	src/expr/check.c \
	src/expr/evaluate.c \
	src/expr/lookup.c \
	src/expr/parse.c \
	src/expr/suggest.c \
	src/expr/tree.h \
	include/coreinspect/runtime/built_in.h \
	include/coreinspect/runtime/frameworks.h \
	include/coreinspect/runtime/last_words.h \
	include/coreinspect/runtime/opencl.h \
	include/coreinspect/runtime/opencl_table.h \
	include/coreinspect/runtime/profile.h \
	include/coreinspect/runtime/python.h \
	include/coreinspect/runtime/section.h \
	include/coreinspect/runtime/waits.h \
	src/runtime/check.c \
	src/runtime/cxx_exception.c \
	src/runtime/frame_blocks.c \
	src/runtime/frameworks.c \
	src/runtime/glibc.c \
	src/runtime/layouts.c \
	src/runtime/layouts.h \
	src/runtime/opencl_buffers.c \
	src/runtime/opencl_modules.c \
	src/runtime/opencl_names.c \
	src/runtime/opencl_private.h \
	src/runtime/opencl_report.c \
	src/runtime/opencl_sites.c \
	src/runtime/opencl_statement.c \
	src/runtime/opencl_statement.h \
	src/runtime/opencl_statement_c.c \
	src/runtime/opencl_statement_fortran.c \
	src/runtime/opencl_table.c \
	src/runtime/opencl_tokens.c \
	src/runtime/opencl_tokens.h \
	src/runtime/opencl_variables.c \
	src/runtime/profile.c \
	src/runtime/profile_parse.c \
	src/runtime/profile_private.h \
	src/runtime/python_code.c \
	src/runtime/python_exception.c \
	src/runtime/python_format.c \
	src/runtime/python_frames.c \
	src/runtime/python_layout.c \
	src/runtime/python_layout.h \
	src/runtime/python_lines.c \
	src/runtime/python_lines.h \
	src/runtime/python_locals.c \
	src/runtime/python_objects.c \
	src/runtime/python_private.h \
	src/runtime/python_runtime.c \
	src/runtime/python_threads.c \
	src/runtime/python_version.c \
	src/runtime/python_weave.c \
	src/runtime/recognise.c \
	src/runtime/run.c \
	src/runtime/rust_panic.c \
	src/runtime/section.c \
	src/runtime/type_blocks.c \
	src/runtime/waits.c \
	include/coreinspect/diagnose/blame.h \
	include/coreinspect/diagnose/cause.h \
	include/coreinspect/diagnose/python_blame.h \
	include/coreinspect/diagnose/signature.h \
	src/diagnose/aborts.c \
	src/diagnose/blame.c \
	src/diagnose/cause.c \
	src/diagnose/deadlock.c \
	src/diagnose/faults.c \
	src/diagnose/freed.c \
	src/diagnose/null_source.c \
	src/diagnose/origin.c \
	src/diagnose/python_blame.c \
	src/diagnose/rules.h \
	src/diagnose/signals.c \
	src/diagnose/signature.c \
	include/coreinspect/score/annotations.h \
	include/coreinspect/score/bisect.h \
	include/coreinspect/score/compile_command.h \
	include/coreinspect/score/debuggability.h \
	include/coreinspect/score/expectations.h \
	include/coreinspect/score/outcome.h \
	include/coreinspect/score/passes.h \
	src/score/annotations.c \
	src/score/bisect.c \
	src/score/boundary.c \
	src/score/boundary.h \
	src/score/call_parser.c \
	src/score/call_parser.h \
	src/score/compile_command.c \
	src/score/debuggability.c \
	src/score/expectations.c \
	src/score/journal.c \
	src/score/journal.h \
	src/score/outcome.c \
	src/score/parallel.c \
	src/score/parallel.h \
	src/score/passes.c \
	src/score/program_state.c \
	src/score/program_state.h \
	src/score/run_program.c \
	src/score/run_program.h \
	src/score/trials.c \
	src/score/trials.h \
	src/score/write_core.c \
	src/score/write_core.h \
	include/coreinspect/report/bisection.h \
	include/coreinspect/report/report.h \
	include/coreinspect/report/score.h \
	include/coreinspect/report/stored.h \
	src/report/bisection.c \
	src/report/builder.h \
	src/report/crash.c \
	src/report/frames.c \
	src/report/frames.h \
	src/report/holders.c \
	src/report/modules.c \
	src/report/privacy.c \
	src/report/process.c \
	src/report/python.h \
	src/report/python_frames.c \
	src/report/python_sections.c \
	src/report/python_source.c \
	src/report/recursion.c \
	src/report/recursion.h \
	src/report/report.c \
	src/report/runtime_folds.c \
	src/report/score.c \
	src/report/score_advice.c \
	src/report/score_advice.h \
	src/report/sections.c \
	src/report/source.c \
	src/report/source.h \
	src/report/stored.c \
	src/report/threads.c \
	src/report/variables.c \
	src/report/variables.h \
	src/report/warnings.c \
	include/coreinspect/render/render.h \
	include/coreinspect/render/score.h \
	include/coreinspect/render/tree.h \
	src/render/batch.c \
	src/render/bisection.c \
	src/render/frames.c \
	src/render/layout.h \
	src/render/markdown.c \
	src/render/markdown.h \
	src/render/modules.c \
	src/render/page.c \
	src/render/page.h \
	src/render/pass_tables.c \
	src/render/render.c \
	src/render/score.c \
	src/render/score_chart.c \
	src/render/score_parts.h \
	src/render/sections.c \
	src/render/shell.c \
	src/render/source.c \
	src/render/summary.c \
	src/render/threads.c \
	src/render/values.c

if OPENCL_LAYER
# One file for dlopen needs no libtool. It goes into users' programs, so it takes no sanitizer.
layerexecdir = $(libdir)
layerexec_PROGRAMS = libcoreinspect-opencl.so
libcoreinspect_opencl_so_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/include
libcoreinspect_opencl_so_CFLAGS = $(AM_CFLAGS) -fno-sanitize=all -fPIC -fvisibility=hidden -pthread
libcoreinspect_opencl_so_LDFLAGS = $(AM_LDFLAGS) -shared -Wl,-z,defs,-z,nodelete
libcoreinspect_opencl_so_LDADD =
libcoreinspect_opencl_so_SOURCES = \
	src/opencl-layer/layer.c \
	src/opencl-layer/ledger.c \
	src/opencl-layer/ledger.h
endif

profiles = \
	profiles/hcc.profile \
	profiles/megengine.profile \
	profiles/mindspore.profile

nodist_libcoreinspect_a_SOURCES = built_in_profiles.c
CLEANFILES = built_in_profiles.c
built_in_profiles.c: $(profiles) scripts/embed-profiles Makefile
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed-profiles $(profiles)) >$@.new && mv $@.new $@

check_PROGRAMS = tests/unit/properties_test
tests_unit_properties_test_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/src
tests_unit_properties_test_SOURCES = \
	src/opencl-layer/ledger.c \
	tests/unit/base.c \
	tests/unit/debuginfo.c \
	tests/unit/main.c \
	tests/unit/opencl_source.c \
	tests/unit/opencl_table.c \
	tests/unit/properties.h \
	tests/unit/python.c \
	tests/unit/recursion.c \
	tests/unit/score.c \
	tests/unit/section.c

EXTRA_PROGRAMS = fuzzer
fuzzer_SOURCES = tests/fuzz/targets.c
fuzzer_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/src
fuzzer_LDFLAGS = -fsanitize=fuzzer

command_line_tests = \
	tests/bisect.bats \
	tests/causes.bats \
	tests/compilers.bats \
	tests/frameworks.bats \
	tests/inputs.bats \
	tests/modules.bats \
	tests/opencl.bats \
	tests/pipelines.bats \
	tests/profiles.bats \
	tests/python.bats \
	tests/report.bats \
	tests/score.bats \
	tests/signatures.bats \
	tests/stacks.bats \
	tests/targets.bats \
	tests/values.bats

TESTS = $(command_line_tests) $(check_PROGRAMS)
TEST_EXTENSIONS = .bats
AM_TESTS_ENVIRONMENT = export COREINSPECT='$(abs_builddir)/coreinspect' G_SLICE=always-malloc;
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
BATS_LOG_COMPILER = bats --tap

dist_pkgdata_DATA = docs/report.schema.json

EXTRA_DIST = $(profiles) LICENSE CHANGELOG.md autogen.sh docs scripts testdata tests/bench tests/fuzz/run tests/lib \
	tests/python-versions \
	$(command_line_tests)

bench: coreinspect$(EXEEXT)
	$(srcdir)/tests/bench/run ./coreinspect$(EXEEXT) $(WORKLOADS)

bench-all: bench all
	for name in values pipelines scale python opencl bisect; do \
	  $(srcdir)/tests/bench/$$name ./coreinspect$(EXEEXT) || exit; \
	done

print-lint-flags:
	@echo -std=gnu11 $(AM_CPPFLAGS) -I$(abs_builddir) -I$(abs_srcdir)/src

.PHONY: bench bench-all print-lint-flags
