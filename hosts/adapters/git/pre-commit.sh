#!/bin/sh
# jevk's commit gate. `jevk uninstall git` removes it, and puts back any hook that was here.

# That hook goes first, as it may change what is staged.
earlier="$0.before-jevk"
if [ -x "$earlier" ]; then
    shell=$(sed -En '1s/^#! *(.*[\/ ](ba|da|z|k)?sh( .*)?)$/\1/p' "$earlier" 2>/dev/null)
    if [ -n "$shell" ] && [ ! -L "$earlier" ] && ! grep -q BASH_SOURCE "$earlier"; then
        # Husky and its like read $0 to learn which hook they are, so it keeps its old name.
        $shell -c '. "$0.before-jevk"' "$0" "$@" || exit
    else
        "$earlier" "$@" || exit
    fi
fi

# Only a verdict stops the commit. A jevk that is missing or broken does not.
reason=$(@PYTHON@ -P -m jevk.hosts.git 2>/dev/null)
status=$?
[ -z "$reason" ] || printf '%s\n' "$reason" >&2
[ $status -ne @STOPPED@ ]
