#!/bin/sh
# Debian's Chromium, which tests/browser.py drives through Playwright.
set -eu
command -v chromium >/dev/null && exit 0
[ "$(id -u)" = 0 ] && root= || root=sudo
$root apt-get update -qq
$root env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends chromium fonts-liberation
