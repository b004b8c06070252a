#!/bin/sh
# Says what can come next on an hwprof command line, for every shell. All that it knows comes
# from `hwprof --help` and `hwprof list`.
#
# Usage: complete HWPROF [WORD...] PARTIAL_WORD
# The first line of the answer is one of these, or there is none:
#   words [KEPT]     Candidates follow, a line each, perhaps with a tab and a description.
#   files [KEPT]     KEPT is the start of the partial word that stays, as in --sort=dso,
#   folders [KEPT]
#   pids [KEPT]
#   command N        The profiled command starts at the Nth word after HWPROF.
set -fu

hwprof=$1
shift

ask() {
	"$hwprof" "$@" 2>/dev/null
}

commands() {
	ask --help | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\)  */\1\t/p'
}

# A line for each spelling of each option of a command: SPELLING, VALUE and HELP, between tabs.
options_of() {
	ask "$1" --help | awk -v OFS='\t' '
		function finish(    i) {
			for (i = 1; i <= count; i++)
				print spellings[i], value, help
			count = 0
		}
		/^(  |      )-/ {
			finish()
			sub(/^ +/, "")
			help = match($0, /  +/) ? substr($0, RSTART + RLENGTH) : ""
			sub(/  .*/, "")
			value = $NF ~ /^-/ ? "" : $NF
			sub(/ [^-].*/, "")
			count = split($0, spellings, ", ")
		}
		count && sub(/^        +/, "") { help = help (help == "" ? "" : " ") $0 }
		/^$/ { finish() }'
}

# Usage: field_of SPELLING NUMBER
field_of() {
	printf '%s\n' "$options" | SPELLING=$1 awk -F '\t' -v n="$2" '$1 == ENVIRON["SPELLING"] { print $n }'
}

# The words of a clause such as "table (the default), csv or json", if the text has one.
choices_in() {
	printf '%s\n' "$1" | sed -E 's/ ?[[(][^])]*[])]//g; s/[:;] /\n/g; s/,? or /, /g' |
		grep -Ex -m 1 '[a-z0-9_-]+(, [a-z0-9_-]+)+' | tr -s ', ' '\n'
}

# Usage: listed events|groups PATTERN
listed() {
	ask list --format csv -- "$2" | tr -d '\r' | sed -n "s/^$1,[0-9]*,name,//p"
}

# Usage: complete_value OPTION KEPT PARTIAL_VALUE
complete_value() {
	item=${3##*[,\{]}
	before_item=$2${3%"$item"}
	case $(field_of "$1" 2) in
	FILE*) echo "files $2" ;;
	DIR) echo "folders $2" ;;
	PIDS) echo "pids $before_item" ;;
	EVENTS) echo "words $before_item" && listed events "${item:+$item*}" ;;
	GROUP*) echo "words $before_item" && listed groups groups ;;
	KEYS)
		options=$(options_of report)
		echo "words $before_item" && choices_in "$(field_of --sort 3)"
		;;
	*) echo "words $2" && choices_in "$(field_of "$1" 3)" ;;
	esac
}

# Usage: complete_operand POSITION
complete_operand() {
	case $usage in
	*COMMAND*) echo "command $1" ;;
	*SYMBOL*) ;;
	*FILE* | *BEFORE* | *DATA*) echo files ;;
	*PATTERN*) echo words && listed events '' && listed groups groups ;;
	*) echo words && echo "${usage#*OPTIONS]}" | grep -o '[a-z][a-z]*' ;;
	esac
}

# The option in a word, such as the -o of -go, that takes the next word as its value.
option_awaiting_value() {
	case $1 in
	--* | -?) [ -z "$(field_of "$1" 2)" ] || echo "$1" ;;
	-??*) [ -n "$(field_of "${1%"${1#-?}"}" 2)" ] || option_awaiting_value "-${1#-?}" ;;
	esac
}

has_optional_value() {
	field_of "$1" 2 | grep -q '^\['
}

if [ $# -eq 1 ] || [ "$1" = help ]; then
	echo words
	case $1 in
	-*) printf '%s\n' --help --version ;;
	*) commands ;;
	esac
	exit 0
fi

usage=$(ask "$1" --help | head -n 1)
options=$(options_of "$1")
shift

awaiting='' position=2
while [ $# -gt 1 ]; do
	if [ -n "$awaiting" ] && ! has_optional_value "$awaiting"; then
		awaiting=
	else
		case $1:$usage in
		--:*) complete_operand $((position + 1)); exit 0 ;;
		-*) awaiting=$(option_awaiting_value "$1") ;;
		*COMMAND*) complete_operand "$position"; exit 0 ;;
		*) awaiting= ;;
		esac
	fi
	position=$((position + 1))
	shift
done

case $awaiting:$1 in
*:--*=*) complete_value "${1%%=*}" "${1%%=*}=" "${1#*=}" ;;
*:-*) echo words && printf '%s\n' "$options" | cut -f 1,3 ;;
:*) complete_operand "$position" ;;
*) complete_value "$awaiting" '' "$1" ;;
esac
exit 0
