workloads = {
  api   = { az_count = 3, tier = "critical" }
  batch = { az_count = 1 }
  web   = { az_count = 2 }
}
