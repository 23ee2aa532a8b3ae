min_size = 2
max_size = 6
