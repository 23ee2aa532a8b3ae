services = {
  api     = { launch_type = "FARGATE", replicas = 3 }
  reports = { launch_type = "EC2" }
  worker  = { launch_type = "FARGTE" }
}
