# shellcheck shell=bash
# What the scripts in this folder share.

# shellcheck disable=SC2034
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/../.." && pwd)
cache=${COREDIG_CACHE:-${XDG_CACHE_HOME:-$HOME/.cache}/coredig}

# The oldest SDK that can publish for every runtime that the tests cover.
sdk_version=10

export DOTNET_NOLOGO=1 DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_SYSTEM_GLOBALIZATION_INVARIANT=1

say() {
    echo "$*" >&2
}

die() {
    say "error: $*"
    exit 1
}

# Prints the path of a `dotnet` whose SDK is new enough, or fails.
find_dotnet() {
    local candidate
    for candidate in "$(command -v dotnet)" "$cache/conda/lib/dotnet/dotnet" "$cache/dotnet/dotnet"; do
        if [[ -x $candidate ]] && "$candidate" --list-sdks 2>/dev/null |
            awk -F. -v oldest="$sdk_version" '$1 >= oldest { found = 1 } END { exit !found }'; then
            readlink -f "$candidate"
            return
        fi
    done
    return 1
}

# Prints the path of a program, or fails. Debian puts a version after the names of LLVM's. Of the
# linker the newest is taken, since Debian 12's default one cannot link Native AOT.
find_program() {
    local newest
    newest=$(compgen -c "$1-" | grep -x -- "$1-[0-9]*" | sort -V | tail -n 1) || true
    if [[ $1 == lld-link && $newest ]]; then
        command -v "$newest"
    else
        command -v "$1" || command -v "$newest"
    fi
}
