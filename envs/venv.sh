# Sourced by the project's commands, with $root set to the checkout.

# make_venv FOLDER PINS: a virtual environment with exactly those pins, made again if they change.
make_venv() {
    if cmp -s "$2" "$1/pins.txt" && "$1/bin/python" -c '' 2>/dev/null; then
        return
    fi
    for python in "${PYTHON:-python3}" python3.13 python3.12 python3.11 ""; do
        if [ -z "$python" ]; then
            echo "shofar needs Python 3.11 or later: put it on the PATH, or name it in \$PYTHON" >&2
            exit 1
        fi
        "$python" -c 'import sys; sys.exit(sys.version_info < (3, 11))' 2>/dev/null && break
    done
    echo "Installing $2 into $1" >&2
    "$python" -m venv --clear "$1"
    "$1/bin/python" -m pip install --quiet --no-deps --requirement "$2"
    cp "$2" "$1/pins.txt"
}
