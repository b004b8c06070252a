#compdef hwprof
# Completion of hwprof for zsh. share/hwprof/complete knows the command line.

local helper=${functions_source[_hwprof]:A:h}/../../hwprof/complete
local -a answer=("${(@f)$($helper ${~words[1]} "${(@Q)words[2,CURRENT-1]}" "${(Q)PREFIX}")}")
local kind kept

read -r kind kept <<<$answer[1]
if [[ $kind == command ]]; then
	shift $kept words
	((CURRENT -= kept))
	_normal
	return
fi

compset -p $#kept
case $kind in
words)
	local -a candidates=(${${${answer[2,-1]}//:/\\:}/$'\t'/:})
	_describe hwprof candidates
	;;
pids) _pids ;;
files) _files ;;
folders) _files -/ ;;
*) return 1 ;;
esac
