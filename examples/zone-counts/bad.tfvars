workloads = {
  api   = { az_count = 3, tier = "critical" }
  batch = { az_count = 4 }
  web   = { az_count = 2 }
}
