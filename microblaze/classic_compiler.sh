#!/bin/sh
# Builds a C compiler for classic MicroBlaze, which no distribution packages, from Debian's sources of binutils and GCC.
# It has no C library. Usage: classic_compiler.sh PREFIX
set -eu
prefix=$1
jobs=${JOBS:-$(nproc)}
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
trap 'exit 1' HUP INT TERM
cd "$scratch"
export PATH="$prefix/bin:$PATH"

# The compiler itself is left unoptimised, which halves this build and makes no difference to the firmware.
export CFLAGS=-O0 CXXFLAGS=-O0

quietly() {
    "$@" >"$scratch/log" 2>&1 || { tail -n 30 "$scratch/log" >&2; exit 1; }
}

# Debian's sources come without their manuals.
build() {
    quietly make -j"$jobs" MAKEINFO=true "$@"
}

# configure NAME ARCHIVE OPTION...
configure() {
    echo "Building $1 for classic MicroBlaze." >&2
    mkdir -p "$scratch/$1/source" "$scratch/$1/build"
    cd "$scratch/$1/build"
    tar -xf "$2" -C ../source --strip-components=1
    shift 2
    quietly ../source/configure --target=microblazeel-elf --prefix="$prefix" --disable-nls --disable-werror "$@"
}

configure binutils /usr/src/binutils/binutils-*.tar.xz --disable-gdb --disable-sim --disable-gprofng
build all-binutils all-gas all-ld
build install-binutils install-gas install-ld

configure gcc /usr/src/gcc-12/gcc-12*.tar.xz --enable-languages=c --without-headers --with-newlib --disable-multilib \
    --disable-shared --disable-threads --disable-libssp
build all-gcc
build all-target-libgcc CFLAGS_FOR_TARGET="-O2 -mlittle-endian"
touch gcc/s-tm-texi # Or installing would rebuild part of a manual.
build install-target-libgcc
build install-gcc
