#!/usr/bin/env bash
# Put conda-forge's build of spaCy's en_core_web_sm into a virtual environment.
# Usage: scripts/install_spacy_model.sh VENV
set -euo pipefail

python="${1:?name a virtual environment, such as .venv-heavy}/bin/python"
packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
if [ -d "$packages/en_core_web_sm" ]; then
    exit 0
fi
if ! command -v micromamba >/dev/null; then
    echo "micromamba is not installed; instead, run: $python -m spacy download en_core_web_sm" >&2
    exit 1
fi

prefix=$(mktemp -d)
trap 'rm -rf "$prefix"' EXIT
micromamba create --yes --quiet --no-deps --prefix "$prefix/env" --channel conda-forge \
    'spacy-model-en_core_web_sm=3.8'
cp -RL "$prefix"/env/en_core_web_sm* "$packages" # with no Python there, they land at the top
