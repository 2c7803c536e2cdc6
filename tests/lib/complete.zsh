# complete.zsh FOLDER LINE...: types each line and a tab into an interactive zsh that has the
# completions of FOLDER, and prints a line with the words that it would offer.
zmodload zsh/zpty
zpty shell zsh -f -i

cat >.setup.zsh <<'END'
autoload -U compinit && compinit -u -D
compadd() {
  local -a found
  # With these options it only tries words out, and offers none.
  if (( ! ${@[1,(i)(-|--)][(I)-[OAD]*]} )); then
    builtin compadd -O found "$@"
    offered+=($found)
  fi
  builtin compadd "$@"
}
offer() {
  local -aU offered
  zle complete-word
  print -r -- $offered >>.offered
  BUFFER='print fini""shed'
  zle accept-line
}
zle -N offer && bindkey '^I' offer
unsetopt auto_list
END

: >.offered
zpty -w shell "fpath=(${(q)1} \$fpath); source ./.setup.zsh; print fini''shed"
zpty -r shell screen '*finished*'
for line in "${@:2}"; do
  zpty -wn shell "$line"$'\t'
  zpty -r shell screen '*finished*'
done
zpty -d shell
cat .offered
