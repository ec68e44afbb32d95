repo:
  namespace: mpimux
