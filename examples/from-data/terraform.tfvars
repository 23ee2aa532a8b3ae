team     = "search"
replicas = 3
