- id: certify
  name: certify that robot descriptions keep their physics
  entry: certify hook
  language: python
  require_serial: true
  files: (?i)\.(xml|urdf|mjcf|stl|obj|dae|msh)$
