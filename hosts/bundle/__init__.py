"""What the hosts that load a plugin of ours have in common. `package/` is the JavaScript end."""
