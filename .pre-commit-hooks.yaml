- id: jevk
  name: jevk commit gate
  description: Stop conflict markers, secrets, mass deletion and unfinished work in the staged diff.
  entry: python -P -m jevk.hosts.git
  language: python
  pass_filenames: false
  always_run: true
  stages: [pre-commit]
