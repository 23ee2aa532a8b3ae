token = "planted-kx93-secret"
