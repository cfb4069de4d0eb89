"""What `jevk setup` and the workbench share: the judges on offer, and the changes to make."""
