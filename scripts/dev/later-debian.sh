# shellcheck shell=bash
# Fetches packages from a later suite of the Debian mirror that this machine uses. Nothing is installed,
# and apt's own lists stay as they are. The packages are for $architecture, if the caller sets that.

keyring=/usr/share/keyrings/debian-archive-keyring.gpg

this_release() {
    sed -n 's/^VERSION_CODENAME=//p' /etc/os-release
}

# The source from which the system takes its own release.
find_mirror() {
    # shellcheck disable=SC2016
    apt-get indextargets --no-release-info --format '$(REPO_URI)' \
        "Release: $(this_release)" 'Component: main' 'Identifier: Packages' | sed -n 1p
}

# Moves into a temporary folder beside the given one. It fails unless the system is Debian.
enter_work_folder() {
    mirror=$(find_mirror) || true
    [[ $mirror && -f $keyring ]] || return
    work=$(mktemp -d "$1.XXXXXX")
    trap 'rm -rf "$work"' EXIT
    mkdir -p "$work/lists/partial"
    cd "$work" || return
}

# apt checks the suite's signature and the package's hash, as it does for an installation.
private_apt() {
    local wanted=${architecture:-$(dpkg --print-architecture)}
    apt-get -qq -o Dir::Etc::SourceList="$work/sources.list" -o Dir::Etc::SourceParts=- \
        -o Dir::State::Lists="$work/lists" -o Dir::State::Status=/dev/null -o Dir::Cache="$work" \
        -o APT::Sandbox::User="$(id -un)" -o Acquire::Languages=none \
        -o APT::Architecture="$wanted" -o APT::Architectures="$wanted" "$@" >&2
}

use_suite() {
    echo "deb [signed-by=$keyring target=Packages] $mirror $1 main" >"$work/sources.list"
    private_apt update --error-on=any
}

# Usage: download_from SUITE PACKAGE...
download_from() {
    rm -f ./*.deb
    use_suite "$1" && private_apt download "${@:2}"
}

# Unpacks what was downloaded, with /lib and /bin as links into /usr. Usage: unpack_into FOLDER [TAR_OPTION...]
unpack_into() {
    local each
    mkdir -p "$1"/usr/{lib,bin}
    ln -sfn usr/lib "$1/lib"
    ln -sfn usr/bin "$1/bin"
    for each in ./*.deb; do
        dpkg-deb --fsys-tarfile "$each" | tar -x --keep-directory-symlink -C "$1" "${@:2}" || return
    done
}

# Points the absolute links in a folder to where their targets will be. Usage: move_links FOLDER PLACE
move_links() {
    local each
    while read -r each; do
        ln -sfn "$2$(readlink "$each")" "$each"
    done < <(find "$1" -lname '/*')
}
