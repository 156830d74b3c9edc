# venv_with PACKAGE==VERSION: sets $python to a Python that has this package of PyPI and sees Debian's own packages.
venv_with() {
  local venv=${OFFLINE_WEB_CACHE:-$HOME/.cache/offline-web}/venv/${1/==/-}
  python=$venv/bin/python
  [ ! -f "$venv/installed" ] || return 0
  /usr/bin/python3 -c 'import ensurepip' 2>/dev/null || apt_install python3-venv
  /usr/bin/python3 -m venv --system-site-packages "$venv"
  "$python" -m pip install --quiet "$1"
  touch "$venv/installed"
} >&2
