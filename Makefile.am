AM_CPPFLAGS = -D_GNU_SOURCE -DHAVE_DECL_BASENAME=1 -I$(srcdir)/include $(DEPS_CFLAGS)
AM_CFLAGS = -std=gnu11 -Wall -Wextra $(CHECK_CFLAGS)
ARFLAGS = cr
AM_LDFLAGS = -Wl,--as-needed
LDADD = libcoreinspect.a $(DEPS_LIBS)

bin_PROGRAMS = coreinspect
noinst_LIBRARIES = libcoreinspect.a

include $(srcdir)/sources.am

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
	profiles/jax.profile \
	profiles/megengine.profile \
	profiles/mindspore.profile \
	profiles/numpy.profile \
	profiles/pytorch.profile

nodist_libcoreinspect_a_SOURCES = built_in_profiles.c
CLEANFILES = built_in_profiles.c
built_in_profiles.c: $(profiles) scripts/embed-profiles Makefile
	$(AM_V_GEN)(cd $(srcdir) && scripts/embed-profiles $(profiles)) >$@.new && mv $@.new $@

check_PROGRAMS = tests/unit/properties_test coreinspect-tsan tests/drivers/memory \
	tests/drivers/toy_language
tests_unit_properties_test_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/src
# It reads its own debug info.
tests_unit_properties_test_CFLAGS = $(AM_CFLAGS) -g

# For tests/threads.bats. ThreadSanitizer cannot share a program with ASan.
coreinspect_tsan_SOURCES = $(coreinspect_SOURCES) $(libcoreinspect_a_SOURCES)
nodist_coreinspect_tsan_SOURCES = built_in_profiles.c
coreinspect_tsan_CFLAGS = $(AM_CFLAGS) -fno-sanitize=all -fsanitize=thread
coreinspect_tsan_LDADD = $(DEPS_LIBS)

EXTRA_PROGRAMS = fuzzer
fuzzer_SOURCES = tests/fuzz/targets.c
fuzzer_CPPFLAGS = $(AM_CPPFLAGS) -I$(srcdir)/src
fuzzer_LDFLAGS = -fsanitize=fuzzer

TESTS = $(command_line_tests) tests/unit/properties_test
TEST_EXTENSIONS = .bats
AM_TESTS_ENVIRONMENT = export COREINSPECT='$(abs_builddir)/coreinspect' G_SLICE=always-malloc;
LOG_DRIVER = env AM_TAP_AWK='$(AWK)' $(SHELL) $(top_srcdir)/build-aux/tap-driver.sh
BATS_LOG_DRIVER = $(LOG_DRIVER)
# A shell that starts the tests in the background has them ignore SIGQUIT, which some of them send.
BATS_LOG_COMPILER = env --default-signal=INT,QUIT bats --tap

dist_pkgdata_DATA = docs/batch.schema.json docs/bisect.schema.json docs/heap.schema.json \
	docs/modules.schema.json docs/print.schema.json docs/report.schema.json docs/score.schema.json
dist_doc_DATA = CHANGELOG.md
# Only an example: installing must change no setting of the system.
doc_DATA = 60-coreinspect.conf
CLEANFILES += 60-coreinspect.conf
60-coreinspect.conf: packaging/60-coreinspect.conf.in Makefile
	$(AM_V_GEN)sed -e 's|@bindir[@]|$(subst &,\&,$(bindir))|' $< >$@.new && mv $@.new $@
zshcompletiondir = $(datadir)/zsh/site-functions
dist_zshcompletion_DATA = completions/_coreinspect
bashcompletiondir = $(datadir)/bash-completion/completions

# The manual pages are made from docs. The tarball has them ready but for the installed paths.
pages = $(wildcard $(srcdir)/docs/*.md)
man_MANS = coreinspect.1 coreinspect-profile.5
shipped_pages = coreinspect.1.in coreinspect-profile.5.in
CLEANFILES += $(man_MANS)
MAINTAINERCLEANFILES = $(shipped_pages)
if HAVE_LOWDOWN
$(shipped_pages): %.in: man/%.md man/to-roff man/gather.awk $(pages)
	$(AM_V_GEN)LOWDOWN="$(LOWDOWN)" $(srcdir)/man/to-roff $< >$@.new && mv $@.new $@
endif
# A long path may break after a slash, and its hyphens must survive being copied.
roff_path = $(subst /,/\\:,$(subst -,\\-,$(subst &,\&,$(1))))
$(man_MANS): %: %.in Makefile
	$(AM_V_GEN)sed -e "s|@version[@]|$(VERSION)|" -e 's|@libdir[@]|$(call roff_path,$(libdir))|' \
	  -e 's|@pkgdatadir[@]|$(call roff_path,$(pkgdatadir))|' \
	  -e 's|@docdir[@]|$(call roff_path,$(docdir))|' $< >$@.new && mv $@.new $@

install-data-local:
	$(MKDIR_P) "$(DESTDIR)$(docdir)" "$(DESTDIR)$(bashcompletiondir)"
	$(INSTALL_DATA) $(pages) "$(DESTDIR)$(docdir)"
	$(INSTALL_DATA) $(srcdir)/completions/coreinspect.bash "$(DESTDIR)$(bashcompletiondir)/coreinspect"

uninstall-local:
	for page in $(notdir $(pages)); do rm -f "$(DESTDIR)$(docdir)/$$page"; done
	rm -f "$(DESTDIR)$(bashcompletiondir)/coreinspect"

EXTRA_DIST = $(profiles) $(command_line_tests) .ci .clang-format .clang-tidy LICENSE autogen.sh \
	completions docs man packaging scripts testdata tests/bench tests/field tests/fuzz tests/guest \
	tests/lib tests/go-versions tests/python-versions tests/toolchains $(shipped_pages)

# Whole folders are taken, with whatever running or building in them left behind.
dist-hook:
	chmod -R u+w "$(distdir)"
	find "$(distdir)" -type f \( -name '*.o' -o -name '*~' -o -name '.*.swp' -o -name '*.orig' \
	  -o -name core -o -name 'core.[0-9]*' -o -name '*.core' -o -name .dirstamp \) -delete
	find "$(distdir)" \( -name __pycache__ -o -name .deps -o -name .mypy_cache \) -prune -exec rm -r {} +

deb: dist
	$(srcdir)/scripts/build-deb $(distdir).tar.gz

bench-report: all
	$(srcdir)/tests/bench/run ./coreinspect$(EXEEXT) $(WORKLOADS)

bench: bench-report
	for name in commands pipelines scale python go opencl live bisect heap; do \
	  $(srcdir)/tests/bench/$$name ./coreinspect$(EXEEXT) || exit; \
	done

field: all
	$(srcdir)/scripts/install-packages field
	$(srcdir)/tests/field/run $(if $(VERBOSE),--verbose) ./coreinspect$(EXEEXT) '$(CASES)'

toolchains: all
	$(srcdir)/tests/toolchains/run ./coreinspect$(EXEEXT) $(TOOLCHAINS)

print-lint-flags:
	@echo -std=gnu11 -I$(abs_srcdir)/include $(AM_CPPFLAGS) -I$(abs_builddir) -I$(abs_srcdir)/src

.PHONY: bench bench-report deb field print-lint-flags toolchains
