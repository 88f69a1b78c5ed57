# shellcheck shell=bash
# What the checks in this folder share. They work in a temporary folder.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work" || exit

fail() {
  echo "$1" >&2
  exit 1
}

# project NAME SOURCE...: makes a user's project.
project() {
  mkdir "$1"
  cp "$root/tests/consumer/CMakeLists.txt" "${@:2}" "$1"
}

# configure NAME [CMAKE_OPTION...]: prepares to build it in NAME/build.
configure() {
  cmake -S "$1" -B "$1/build" -DCMAKE_EXPORT_COMPILE_COMMANDS=ON "${@:2}" >/dev/null
}

build() {
  cmake --build "$1/build" --parallel "$(nproc)" "${@:2}" >/dev/null
}

# These make CMake take the libraries for absent.
# shellcheck disable=SC2034
without_tables=(-DWEFT_LIBCSV=OFF -DWEFT_LIBUTF8PROC=OFF -DCMAKE_DISABLE_FIND_PACKAGE_CLI11=ON
  --no-warn-unused-cli)
