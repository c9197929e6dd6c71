# shellcheck shell=bash
# Verbs and options come from gputap's own help, so they cannot go out of date.
_gputap() {
	local program=$1 word=$2 previous=$3 verbs verb choices
	verbs=$("$program" --help | sed -n 's/^  \([a-z]\+\) .*/\1/p')
	for verb in "${COMP_WORDS[@]:1:COMP_CWORD-1}" ''; do
		[[ $verb && $'\n'$verbs$'\n' == *$'\n'"$verb"$'\n'* ]] && break
	done

	if [[ $previous == --format ]]; then
		choices='text json csv'
		[[ $verb == @(summary|compare) ]] && choices+=' markdown junit'
		[[ $verb == top ]] && choices+=' prometheus'
	elif [[ $word == -* ]]; then
		choices=$("$program" "${verb:-list}" --help | sed -n 's/^  ... \(--[a-z-]\+\).*/\1/p')
	elif [[ ! $verb && $previous != --@(socket|root) ]]; then
		choices=$verbs
	fi
	mapfile -t COMPREPLY < <(compgen -W "$choices" -- "$word")
}
complete -o default -F _gputap gputap
