#!/bin/sh
# Runs the README's examples on a wheel and on an install from a git URL, each with and without OCaml.
# Neither has any extras, and the examples run where the checkout cannot be imported.
set -eu
clean=$(mktemp -d)
trap 'rm -rf "$clean"' EXIT
"${PYTHON:-python3}" -m venv "$clean"

examples() {
    "$clean/bin/pytest" -q tests/cli/test_manual.py -k README
    PATH="$clean/bin" "$clean/bin/pytest" -q tests/cli/test_manual.py -k README
}

"$clean/bin/pip" install -q . pytest
examples

# A repository of its own has the files as they are now, committed or not.
repository="$clean/hflz.git"
git init -q --bare "$repository"
git --git-dir "$repository" --work-tree . add --all
git --git-dir "$repository" --work-tree . -c user.name=test -c user.email=test@localhost commit -q -m test
"$clean/bin/pip" uninstall -q -y hflz
"$clean/bin/pip" install -q "git+file://$repository"
examples
