# Installs Wine, mingw and the Process Snapshotting header, for the tests of the Windows
# build, and goreleaser, for the check of the release. Source it: it exports variables.

if ! command -v wine >/dev/null || ! command -v x86_64-w64-mingw32-gcc >/dev/null; then
  apt-get update -qq
  DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends wine wine64 gcc-mingw-w64-x86-64-win32 >/dev/null
fi

windows_tools=${XDG_CACHE_HOME:-$HOME/.cache}/dumpscan-windows-tools
export PSS_HEADER_DIR=$windows_tools/x86_64-w64-mingw32/sysroot/usr/include
export PATH=$PATH:$windows_tools/bin
if [ ! -e "$PSS_HEADER_DIR/processsnapshot.h" ] || [ ! -x "$windows_tools/bin/goreleaser" ]; then
  if ! command -v micromamba >/dev/null; then
    echo "micromamba is needed, to install goreleaser and processsnapshot.h from conda-forge" >&2
    exit 1
  fi
  micromamba create -y -q -p "$windows_tools" -c conda-forge --no-deps mingw-w64-ucrt-x86_64-headers-git 'goreleaser=2'
fi
