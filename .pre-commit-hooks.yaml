- id: certify
  name: certify that robot descriptions keep their physics
  entry: certify hook
  language: python
  require_serial: true
  always_run: true  # pre-commit names neither removed files nor submodules.
