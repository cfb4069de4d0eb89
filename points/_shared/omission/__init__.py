"""What admission and compaction share: markers, the reading and scoring of lines, and regret."""
