#!/bin/sh
# Installs or uninstalls what make built. The Makefile passes PREFIX, LIBDIR, DESTDIR, VERSION
# and SONAME.
set -eu

action=$1

# Some shells leave a ~ after PREFIX= as it is, and make does not expand it.
expand() {
    case $1 in
    \~ | \~/*) printf '%s\n' "$HOME${1#\~}" ;;
    \~*) echo "install: cannot expand $1; write the whole path" >&2 && exit 2 ;;
    *) printf '%s\n' "$1" ;;
    esac
}
PREFIX=$(expand "$PREFIX")
LIBDIR=$(expand "$LIBDIR")
DESTDIR=$(expand "$DESTDIR")
case $PREFIX in /* | "") ;; *) PREFIX=$PWD/$PREFIX ;; esac
case $LIBDIR in /*) ;; *) LIBDIR=$PREFIX/$LIBDIR ;; esac
lib=$DESTDIR$LIBDIR
top=$DESTDIR$PREFIX
# The package files find the header from where they lie, so an installed tree can be moved.
lib_to_prefix=$(realpath -m -s --relative-to="$LIBDIR" "$PREFIX/")

# Usage: put PATH MODE COMMAND...; the command prints the file.
put() {
    path=$1 mode=$2
    shift 2
    # A new file, not a rewrite: running programs have the old one mapped.
    rm -f "$path"
    [ "$action" = install ] || return 0
    install -d "$(dirname "$path")"
    "$@" >"$path"
    chmod "$mode" "$path"
    echo "installed $path"
}

fill() {
    escaped=$(printf '%s' "$lib_to_prefix" | sed 's/[\\&|]/\\&/g')
    sed -e "s|@VERSION@|$VERSION|" -e "s|@SONAME@|$SONAME|" -e "s|@LIB_TO_PREFIX@|$escaped|" "$1"
}

put "$lib/$SONAME" 755 cat "build/$SONAME"
put "$lib/libopencl_target.a" 644 cat build/libopencl_target.a
put "$lib/pkgconfig/opencl_target.pc" 644 fill packaging/opencl_target.pc.in
for name in config config-version; do
    file=opencl_target-$name.cmake
    put "$lib/cmake/opencl_target/$file" 644 fill "packaging/$file.in"
done
put "$lib/cmake/opencl_target/targets.cmake" 644 cat packaging/targets.cmake
put "$top/include/opencl_target.h" 644 cat include/opencl_target.h
put "$top/bin/opencl-target" 755 cat build/opencl-target
# The command looks for it here, whatever LIBDIR is.
proxy=libopencl_target_proxy.so
put "$top/libexec/opencl_target/$proxy" 755 cat "build/$proxy"
put "$top/share/man/man1/opencl-target.1" 644 build/opencl-target manual
put "$top/share/bash-completion/completions/opencl-target" 644 build/opencl-target completions bash
put "$top/share/zsh/site-functions/_opencl-target" 644 build/opencl-target completions zsh
put "$top/share/fish/vendor_completions.d/opencl-target.fish" 644 build/opencl-target completions fish
put "$top/share/doc/opencl_target/LICENSE" 644 cat LICENSE

if [ "$action" = install ]; then
    ln -sf "$SONAME" "$lib/libopencl_target.so"
else
    rm -f "$lib/libopencl_target.so"
    rmdir "$lib/cmake/opencl_target" "$top/share/doc/opencl_target" "$top/libexec/opencl_target" \
        2>/dev/null || true
fi
if [ -z "$DESTDIR" ] && [ "$(id -u)" = 0 ]; then
    PATH=$PATH:/sbin ldconfig || echo "run ldconfig, so that programs find $SONAME" >&2
fi
