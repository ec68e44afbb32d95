#compdef mpimux
# Asks the completion for bash, which is installed two folders further up.
local script=${functions_source[_mpimux]:A:h:h:h}/bash-completion/completions/mpimux
local -a choices=(${(f)"$(bash -c '. "$0"; _mpimux_choices "$@"' $script ${words[1,CURRENT-1]})"})
[[ $PREFIX == -* ]] || choices=(${choices:#-*})
compadd -a choices || _files
