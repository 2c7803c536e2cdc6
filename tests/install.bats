#!/usr/bin/env bats
# The tarball, built by the commands of docs/install.md on a machine with no optional library
# and no lowdown.
load lib/common
load lib/docs

SOURCE=$BATS_FILE_TMPDIR/source
PREFIX="$BATS_FILE_TMPDIR/my home/.local"
SCHEMAS=$(echo share/coreinspect/{batch,bisect,heap,modules,print,report,score}.schema.json)
unset MAKEFLAGS MFLAGS MAKELEVEL DESTDIR

# Leaves pkg-config the required libraries alone, and has configure find no OpenCL header or lowdown.
without_optional_libraries() {
  PKG_CONFIG_LIBDIR=$BATS_FILE_TMPDIR/pkgconfig ac_cv_header_CL_cl_layer_h=no ac_cv_prog_LOWDOWN=no "$@"
}

setup_file() {
  cd "$BATS_FILE_TMPDIR" || return
  # A name of its own leaves alone a tarball that is already there.
  make -s -C "$BUILD" dist distdir=install-test
  mv "$BUILD/install-test.tar.gz" .
  mkdir source pkgconfig
  tar -xf install-test.tar.gz -C source --strip-components=1
  for folder in $(pkg-config --variable=pc_path pkg-config | tr : ' '); do
    [ ! -d "$folder" ] || find "$folder/" -name '*.pc' -exec cp -nt pkgconfig {} +
  done
  rm pkgconfig/{libedit,capstone,libdebuginfod}.pc
  # Where configure does find lowdown, as under `make deb`, it must not be run either.
  mkdir bin
  ln -s /bin/false bin/lowdown
  export PATH=$PWD/bin:$PATH

  block_under docs/install.md "From source" >commands
  (cd source && HOME="$BATS_FILE_TMPDIR/my home" CFLAGS='-O0 -Werror' MAKEFLAGS="-s -j$(nproc)" \
    without_optional_libraries bash -e ../commands >/dev/null)
  build gcc router.c -O2 -g
  crash
}

installed() { "$PREFIX/bin/coreinspect" "$@"; }

# files_in FOLDER: but for the pages of docs, which must all be in share/doc/coreinspect.
files_in() {
  for page in "$TOP"/docs/*.md; do cmp "$page" "$1/share/doc/coreinspect/${page##*/}" || return; done
  (cd "$1" && find . ! -type d ! -path './share/doc/*' | cut -c 3- | LC_ALL=C sort | xargs)
}

@test "the tarball has every file that the build, the tests and the lint use, and no litter" {
  tar -tf "$BATS_FILE_TMPDIR/install-test.tar.gz" | cut -d / -f 2- | grep -v '/$' | grep . | sort >packed
  run -1 grep -E '__pycache__|\.(o|a|pyc|log|trs)$|\.deps/|^Makefile$|^config\.h$' packed
  # Outside a clone there is no list to compare with, but then the tests ran from a tarball.
  [ -e "$TOP/.git" ] || return 0
  git -c safe.directory="$TOP" -C "$TOP" ls-files >tracked
  equal "$(sort tracked | comm -23 - packed)" .gitignore
}

@test "the installed program needs no source tree, and its prefix may have a space" {
  mv "$SOURCE" moved
  run installed "$BATS_FILE_TMPDIR/core"
  installed profile show megengine >shown || true
  mv moved "$SOURCE"
  equal "$status ${lines[0]}" "0 app crashed: null pointer read in conn_key (router.c:24)"
  cmp shown "$TOP/profiles/megengine.profile"
  contains "$(BUILD=$PREFIX/share/man/man1 man_section coreinspect.1 FILES)" "my home/.local/share/coreinspect/report.schema.json"
}

@test "make install takes DESTDIR, and make uninstall removes all" {
  make -s -C "$SOURCE" install DESTDIR="$PWD/staged here"
  equal "$(files_in "staged here$PREFIX")" "bin/coreinspect share/bash-completion/completions/coreinspect\
 $SCHEMAS share/man/man1/coreinspect.1 share/man/man5/coreinspect-profile.5\
 share/zsh/site-functions/_coreinspect"
  diff -r "staged here$PREFIX" "$PREFIX"
  make -s -C "$SOURCE" uninstall DESTDIR="$PWD/staged here"
  equal "$(find "staged here" ! -type d)" ""
}

@test "a feature that was left out says so" {
  cp "$BATS_FILE_TMPDIR/app" .
  ln -s "$BATS_FILE_TMPDIR/core" .
  run -0 installed --version
  equal "${lines[2]}" "features: -libedit -capstone -libdebuginfod -opencl"
  DEBUGINFOD_URLS=file://$PWD run -1 installed core --debuginfod
  contains "$output" "this build has no --debuginfod"
  run -0 python3 "$TOP/tests/lib/type_into.py" '> ' $'print waiting\n' $'quit\n' -- "$PREFIX/bin/coreinspect" shell core
  contains "$output" "No history or completion: coreinspect was built without libedit"
  contains "$output" $' = 16\r'
}

@test "without capstone, nothing is concluded from an aarch64 instruction that was not decoded" {
  build aarch64-linux-gnu-gcc causes/faults.c -w -O1 -g -static
  for bug in trap null_member; do
    emulate $bug
    installed app core --format json >report.json
    expect '[.crash.kind != "killed", [.crash.evidence[] | select(.inferred)]]' '[true,[]]'
  done
  contains "$(query '.crash.evidence[].text')" "needs capstone"
  emulate assertion
  run -0 installed app core
  contains "${lines[0]}" "assertion failed in assertion"
  build gcc causes/faults.c -w -O1 -g
  crash assertion
  run -0 installed app core
  lacks "$output" capstone
}

@test "configure --with-NAME fails if the library is missing, and names its package, as for lowdown in a clone" {
  mkdir source
  tar -xf "$BATS_FILE_TMPDIR/install-test.tar.gz" -C source --strip-components=1
  cd source
  rm coreinspect.1.in
  run -1 without_optional_libraries ./configure -q --with-{libedit,capstone,libdebuginfod,opencl}
  contains "$output" "apt-get install libedit-dev libcapstone-dev libdebuginfod-dev opencl-c-headers lowdown"
}

@test "make deb gives a package with every feature, which depends on what it loads and passes lintian" {
  block_under docs/install.md "A Debian package" >commands
  (cd "$SOURCE" && DEB_BUILD_OPTIONS=noopt DEB_CFLAGS_STRIP=-g DEB_CFLAGS_APPEND=-Werror bash -e) <commands
  package=$(echo "$SOURCE"/coreinspect_*.deb)
  for library in "libdw1 (>= 0.188)" libzydis libcapstone libarchive13 libdebuginfod1; do
    contains "$(dpkg-deb -f "$package" Depends)" "$library"
  done
  dpkg-deb -x "$package" root
  equal "$(ls root) $(dpkg-deb --ctrl-tarfile "$package" | tar -t | sort | xargs)" "usr ./ ./control ./md5sums"
  contains "$(cat root/usr/share/doc/coreinspect/60-coreinspect.conf)" "|/usr/bin/coreinspect handle"
  cmp root/usr/share/doc/coreinspect/CHANGELOG.md "$TOP/CHANGELOG.md"
  lib=lib/$(gcc -print-multiarch) layer=libcoreinspect-opencl.so
  [ "root/usr/$lib/$layer" -ef "root/usr/$lib/coreinspect/$layer" ]
  equal "$(files_in root/usr)" "bin/coreinspect $lib/coreinspect/$layer $lib/$layer\
 share/bash-completion/completions/coreinspect $SCHEMAS share/lintian/overrides/coreinspect\
 share/man/man1/coreinspect.1.gz share/man/man5/coreinspect-profile.5.gz share/zsh/vendor-completions/_coreinspect"
  equal "coreinspect $(dpkg-deb -f "$package" Version)" "$(coreinspect --version | sed -n 1p)"
  zstd -q "$BATS_FILE_TMPDIR/core" -o core.zst
  root/usr/bin/coreinspect core.zst | diff - <(coreinspect core.zst)
  # This build is not optimized, so it is not fortified, and other machine code happens to look like words.
  lintian --no-cfg --display-info --pedantic --fail-on error,warning,info,pedantic \
    --suppress-tags hardening-no-fortify-functions,spelling-error-in-binary,unused-override "$package"
}
