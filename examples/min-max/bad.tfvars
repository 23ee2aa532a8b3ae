min_size = 8
max_size = 6
