variable "services" {
  type = map(object({
    cpu          = number
    memory       = number
    desired      = number
    capabilities = list(string)
    launch_type  = string
  }))

  validation {
    condition = length([
      for launch_type in values(var.services)[*].launch_type : launch_type
      if !contains(["EC2", "FARGATE", "EXTERNAL"], launch_type)
    ]) == 0
    error_message = "launch_type must be EC2, FARGATE or EXTERNAL."
  }

  validation {
    condition     = alltrue([for cpu in values(var.services)[*].cpu : contains([256, 512, 1024, 2048, 4096], cpu)])
    error_message = "cpu must be a power of two from 256 to 4096."
  }

  validation {
    condition     = alltrue([for service in var.services : contains(service.capabilities, service.launch_type)])
    error_message = "capabilities must include the launch_type."
  }
}
