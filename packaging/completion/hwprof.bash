# Completion of hwprof for bash-completion. share/hwprof/complete knows the command line.

# Bash splits words at = and : too, so the Nth word may come later in COMP_WORDS.
_hwprof_command_at() {
	local before offset=0 length=0

	printf -v before %s "${words[@]:0:$1}"
	while ((length < ${#before})); do
		((length += ${#COMP_WORDS[offset++]}))
	done
	_command_offset "$offset"
}

# Offers the lines of its input that continue $cur. Bash replaces only what follows the last = or :.
_hwprof_offer() {
	local candidate typed=$kept$cur
	local settled=${typed%"${typed##*[=:]}"}

	while IFS=$'\t' read -r candidate _; do
		if [[ $candidate && $candidate == "$cur"* ]]; then
			candidate=$kept$candidate
			COMPREPLY+=("${candidate#"$settled"}")
		fi
	done
}

_hwprof() {
	# shellcheck disable=SC2034 # _init_completion sets prev.
	local cur prev words cword answer kind kept
	_init_completion -n =: || return

	answer=$("${BASH_SOURCE[0]%/*}/../../hwprof/complete" "${1/#\~/$HOME}" "${words[@]:1:cword-1}" "$cur")
	read -r kind kept <<<"$answer"
	if [[ $kind == command ]]; then
		_hwprof_command_at "$kept"
		return
	fi
	cur=${cur#"$kept"}
	case $kind in
	words) _hwprof_offer < <(tail -n +2 <<<"$answer") ;;
	pids) _hwprof_offer < <(cd /proc && printf '%s\n' [0-9]*) ;;
	files) _filedir ;;
	folders) _filedir -d ;;
	esac
}

complete -F _hwprof hwprof
