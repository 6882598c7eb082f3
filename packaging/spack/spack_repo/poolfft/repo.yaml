repo:
  namespace: poolfft
  api: v2.0
