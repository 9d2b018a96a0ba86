# shellcheck shell=bash
# bash completion for tallyfs. The program knows the words (tools/complete.h); this file only
# unquotes and quotes. Nothing that was typed or stored is evaluated.

# Splits $1 into `words`, without quotes, and leaves in `quote` the one that is still open.
# COMP_WORDS would keep the quotes and split at = and :. Expands ~/, $NAME and ${NAME}.
_tallyfs_split() {
	local rest=$1 word='' started='' c name
	local variable='^(([A-Za-z_][A-Za-z_0-9]*)|\{([A-Za-z_][A-Za-z_0-9]*)\})'
	words=()
	while [[ $rest ]]; do
		c=${rest:0:1} rest=${rest:1}
		if [[ $c == "$quote" ]]; then
			quote=
		elif [[ $quote == "'" ]]; then
			word+=$c
		elif [[ $c == \\ && (! $quote || $rest == [\$\`\"\\]*) ]]; then
			word+=${rest:0:1} rest=${rest:1}
		elif [[ $c == '$' && $rest =~ $variable ]]; then
			name=${BASH_REMATCH[2]}${BASH_REMATCH[3]}
			rest=${rest:${#BASH_REMATCH[0]}} word+=${!name-}
		elif [[ $quote ]]; then
			word+=$c
		elif [[ $c == [\'\"] ]]; then
			quote=$c
		elif [[ $c == [[:space:]] ]]; then
			[[ $started ]] && words+=("$word")
			word='' started=
			continue
		elif [[ $c == '~' && ! $started && $rest == /* ]]; then
			word=$HOME
		else
			word+=$c
		fi
		started=yes
	done
	words+=("$word")
}

# Quotes each line for a place where the quote $1, or none, is open.
_tallyfs_quote() {
	case $1 in
	\') LC_ALL=C sed "s/'/'\\\\''/g; s/'\$/''/" ;;
	\") LC_ALL=C sed 's/[$`"\\]/\\&/g; s/!/"\\!"/g; s/"$/""/' ;;
	*) LC_ALL=C sed 's/[][ !"#$&'\''()*;<>?\\^`{|}~]/\\&/g' ;;
	esac
}

_tallyfs() {
	local line=${COMP_LINE:0:COMP_POINT} quote='' words answer staying
	local redirection='[[:space:]][0-9&]?[<>]+[[:space:]]*[^[:space:]]*$'
	COMPREPLY=()
	# readline replaces only $2, which starts after an open quote, = or :.
	_tallyfs_split "${line%"$2"}"
	staying=${words[-1]} quote=
	_tallyfs_split "$line"
	if [[ ! $quote && $line =~ $redirection ]]; then
		answer=(files)
	else
		mapfile -t answer < <("${words[0]}" __complete "${words[@]:1}" 2>/dev/null)
	fi
	case ${answer[0]-} in
	files) compopt -o default ;;
	directories) compopt -o dirnames ;;
	esac
	((${#answer[@]} > 1)) || return 0
	answer=("${answer[@]:1}")
	if [[ ${COMP_TYPE-} == 63 && ${words[-1]} == */* ]]; then # a list to read, not to insert
		COMPREPLY=("${answer[@]#"${words[-1]%/*}/"}")
		return
	fi
	mapfile -t COMPREPLY < <(printf '%s\n' "${answer[@]#"$staying"}" | _tallyfs_quote "$quote")
	[[ ${answer[0]} != *[/=] ]] || compopt -o nospace
}

complete -F _tallyfs tallyfs
