# bash completion for coredig

_coredig() {
    local word=${COMP_WORDS[COMP_CWORD]} previous=${COMP_WORDS[COMP_CWORD - 1]} choices
    case $previous in
    --color) choices='auto always never' ;;
    -e | -ex) choices=$("$1" -e help | sed -n 's/^  \([a-z][a-z]*\) .*/\1/p') ;;
    -j | -D) return ;;
    --sysroot | --debug-dir | --cache)
        compopt -o filenames 2>/dev/null
        mapfile -t COMPREPLY < <(compgen -d -- "$word")
        return
        ;;
    *)
        [[ $word == -* ]] || return
        choices=$("$1" --help | cut -c -24 | grep -oE ' --?[a-zA-Z][a-z-]*')
        ;;
    esac
    mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}

complete -o default -F _coredig coredig
