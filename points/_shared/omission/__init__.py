"""What admission and compaction share: gap markers, the scoring of lines, and the watch for regret."""
