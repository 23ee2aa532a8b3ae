# Allowed values in a map of objects. A splat needs `values`: `var.services[*]` would wrap the whole map in a list.

variable "services" {
  description = "The container services to run."
  type = map(object({
    launch_type = string
    replicas    = optional(number, 1)
  }))

  validation {
    condition = alltrue([
      for launch_type in values(var.services)[*].launch_type : contains(["EC2", "FARGATE", "EXTERNAL"], launch_type)
    ])
    error_message = "A launch_type must be EC2, FARGATE or EXTERNAL."
  }
}

output "by_launch_type" {
  value = { for name, service in var.services : service.launch_type => name... }
}
