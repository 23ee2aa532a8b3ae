team     = "Search"
replicas = 12
