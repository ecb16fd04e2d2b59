if ! command -v actionlint >/dev/null; then
    if command -v micromamba >/dev/null; then
        micromamba create -qy -p "$PWD/.venv/actionlint" -c conda-forge actionlint >/dev/null
        ln -sf "$PWD/.venv/actionlint/bin/actionlint" .venv/bin/
    else
        GOBIN="$PWD/.venv/bin" go install github.com/rhysd/actionlint/cmd/actionlint@v1.7.7
    fi
fi
