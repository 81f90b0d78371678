# shellcheck shell=bash
# Bash completion for hetbench. Commands, options and names all come from the program itself.

# _hetbench_offer adds those words of standard input that go on from `current`, each after `lead`.
_hetbench_offer() {
    local word
    while read -r word; do
        [[ -z $word || $word != "$current"* ]] || COMPREPLY+=("$lead$word")
    done
}

_hetbench_names() {
    _hetbench_offer < <("$program" "$@" 2>/dev/null | sed -n 's/^  \([^ ]\+\).*/\1/p')
}

# _hetbench_value completes a value of the kind that --help shows as $1.
_hetbench_value() {
    if [[ $1 == *,... && $current == *,* ]]; then
        lead=${current%,*}, current=${current##*,}
    fi
    case ${1%,...} in
    A | ALGO) _hetbench_names list algorithms ;;
    V) _hetbench_names list variants ;;
    D | NAME) _hetbench_names list datasets ;;
    SUITE) _hetbench_names list suites ;;
    PAPER) _hetbench_names list papers ;;
    RUN) _hetbench_offer <<<latest ;;
    *) _hetbench_offer < <(tr '|' '\n' <<<"$1" | grep -x '[a-z-]\+') ;;
    esac
    case $1 in
    DIR | D | SUITE | PAPER | RUN | FILE* | PROGRAM | COMMAND)
        compopt -o filenames 2>/dev/null
        _hetbench_offer < <(compgen -A "$([[ $1 == DIR ]] && echo directory || echo file)" -- "$current")
        ;;
    esac
}

# What option $1 takes, if anything.
_hetbench_takes() {
    [[ $1 == --* && $help =~ $'\n'\ +"$1"=([^ $'\n']+) ]] && echo "${BASH_REMATCH[1]}"
}

# _hetbench_argument completes the next argument by each line of usage that the given ones fit.
_hetbench_argument() {
    local -a form
    while read -ra form; do
        [[ $# == 0 || ${form[0]:-} != [a-z]* || "|${form[0]}|" == *"|$1|"* ]] || continue
        if (($# < ${#form[@]})); then
            _hetbench_value "${form[$#]}"
        elif [[ ${form[*]} == *... ]]; then
            _hetbench_value "${form[-1]%...}"
        fi
    done < <(sed -n '/\[OPTION\.\.\.\]/{s/.*OPTION\.\.\.\]//; s/ --[a-z-]*\( [A-Z]\+\)\?//g; s/[][]//g; p}' <<<"$help")
}

_hetbench() {
    local program=${1/#\~\//$HOME/} current=$2 lead='' help kind='' word arguments=()
    COMPREPLY=()
    if ((COMP_CWORD == 1)); then
        _hetbench_names --help
        _hetbench_offer <<<$'--help\n--version'
        return
    fi
    help=$(ARGP_HELP_FMT=rmargin=1000 "$program" "${COMP_WORDS[1]}" --help 2>/dev/null) || return
    # Bash makes a word of each = and :, after which a value goes on.
    for word in "${COMP_WORDS[@]:2:COMP_CWORD-2}"; do
        if [[ $word == --* ]]; then
            kind=$(_hetbench_takes "$word")
        elif [[ $word == [=:] ]]; then
            kind=${kind:-PART}
        else
            [[ -n $kind ]] || arguments+=("$word")
            kind=
        fi
    done
    if [[ -n $kind ]]; then
        [[ $kind == NAME* ]] && kind=${kind#NAME} # an option's NAME is no dataset's
        _hetbench_value "$kind"
    elif [[ $current == -* ]]; then
        _hetbench_offer < <(sed -n 's/^ \{2,6\}\(-., \)\?\(--[a-z-]*\).*/\2/p' <<<"$help")
    else
        _hetbench_argument "${arguments[@]}"
    fi
}

complete -F _hetbench hetbench
