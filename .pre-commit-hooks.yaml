- id: castlint
  name: castlint
  description: Checks the changed files, with the rest of the project read around them.
  entry: castlint check --force-exclude
  language: python
  types_or: &types [python, jupyter, c++, cuda, json, yaml, shell]
  require_serial: true
  minimum_pre_commit_version: 2.9.2
- id: castlint-project
  name: castlint (whole project)
  description: Checks every file, since a change to one can break another.
  entry: castlint check
  language: python
  pass_filenames: false
  always_run: true
  require_serial: true
- id: castlint-system
  name: castlint
  description: Checks the changed files with the castlint on the path, so that nothing is built.
  entry: castlint check --force-exclude
  language: system
  types_or: *types
  require_serial: true
  minimum_pre_commit_version: 2.9.2
- id: castlint-project-system
  name: castlint (whole project)
  description: Checks every file with the castlint on the path.
  entry: castlint check
  language: system
  pass_filenames: false
  always_run: true
  require_serial: true
