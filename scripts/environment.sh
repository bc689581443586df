# Sourced by the scripts beside it. `install_penside EXTRAS` makes .venv and installs into it.
root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
venv=$root/.venv

install_penside() {
    local extras=$1
    local stamp=$venv/.installed-$extras
    if [[ $stamp -nt $root/pyproject.toml && $stamp -nt $root/requirements.lock ]]; then
        return
    fi
    # Standard output is left to the command, which may have been asked for JSON.
    {
        echo "Installing Penside into $venv"
        [[ -x $venv/bin/pip ]] || "${PYTHON:-python3}" -m venv "$venv"
        "$venv/bin/pip" install --quiet --constraint "$root/requirements.lock" \
            --editable "$root${extras:+[$extras]}"
    } >&2
    touch "$stamp"
}
