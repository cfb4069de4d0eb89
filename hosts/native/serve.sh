#!/bin/sh
# The plugin's MCP server. It offers no tools where jevk is missing, or where `jevk install HOST` has
# already registered them: a server that merely exits is reported as failed in every session.
# Codex passes no HOST, as it lets a server of the same name in config.toml take this one's place.
PATH="$PATH:$HOME/.local/bin"
registered() {
    [ -n "$1" ] && jevk install "$1" --dry-run </dev/null 2>&1 | grep -q 'already installed'
}
if command -v jevk >/dev/null && ! registered "$1"; then
    exec jevk mcp
fi
while IFS= read -r request; do
    id=$(printf '%s\n' "$request" | sed -n 's/.*"id": *\([^,}]*\).*/\1/p')
    case $request in
    *'"initialize"'*) answer='"result":{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"jevk","version":"0"}}' ;;
    *'"tools/list"'*) answer='"result":{"tools":[]}' ;;
    *'"ping"'*) answer='"result":{}' ;;
    *) answer='"error":{"code":-32601,"message":"Method not found"}' ;;
    esac
    [ -z "$id" ] || printf '{"jsonrpc":"2.0","id":%s,%s}\n' "$id" "$answer"
done
