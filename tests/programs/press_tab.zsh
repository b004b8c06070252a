# Types each line and a tab into an interactive zsh, and prints what the line became.
# Usage: zsh -f press_tab.zsh COMPLETION_FOLDER LINE...
zmodload zsh/zpty
zpty shell zsh -f -i
zpty -w shell "fpath=(${(q)1} \$fpath); autoload compinit; compinit -u -D; bindkey -e"
zpty -w shell 'keep() { print -r -- "$BUFFER" >>lines; BUFFER= }; zle -N keep; bindkey "^T" keep'
# Keys that arrive before the line editor is ready would be lost.
zpty -w shell 'PS1=rea${:-dy}'
zpty -r shell ignored '*ready*'
for line in $@[2,-1]; do
	zpty -w -n shell $line$'\t\C-t'
done
zpty -w shell exit
zpty -r shell >/dev/null
cat lines
