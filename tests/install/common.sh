# shellcheck shell=bash
# An empty folder to work in, and the problem that every route must solve: GPU_TEST_PROBLEM, whose best objective is
# GPU_TEST_OBJECTIVE, or else a ring.

root=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset GPU_LIBRARY PYTHONPATH LD_LIBRARY_PATH
cp -r "$root/tests/install/consumer" "$scratch"
awk 'BEGIN { print 101, 101; for (i = 1; i <= 101; i++) print i, i % 101 + 1, 1 }' >"$scratch/ring"
problem=$(realpath "${GPU_TEST_PROBLEM:-$scratch/ring}")
objective=${GPU_TEST_OBJECTIVE:-100}

# solves ROUTE COMMAND...: the command is given the problem and its objective, and must end a line with the latter.
solves() {
  local route=$1 output
  shift
  output=$("$@" "$problem" "$objective")
  if ! grep -qE "(^| )$objective$" <<<"$output"; then
    echo "$route gave: $output" >&2
    exit 1
  fi
  echo "$route: $objective"
}

# with_gpucli PROGRAM FILE TARGET
with_gpucli() { "$1" ising solve "$2" --target "$3" --quiet; }
