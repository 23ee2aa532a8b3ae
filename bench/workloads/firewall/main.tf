variable "forbidden" {
  type = set(object({ protocol = string, port = number }))
}

variable "rules" {
  type = set(object({
    priority  = number
    direction = string
    protocol  = string
    from_port = number
    to_port   = number
    sources   = set(string)
  }))

  validation {
    condition     = alltrue([for rule in var.rules : rule.from_port <= rule.to_port && rule.to_port <= 65535])
    error_message = "A range of ports runs upwards, to 65535 at most."
  }

  validation {
    condition     = alltrue([for rule in var.rules : alltrue([for source in rule.sources : can(cidrhost(source, 0))])])
    error_message = "Each source is a CIDR block."
  }

  validation {
    condition = length(var.rules) == length(toset([
      for rule in var.rules : { direction = rule.direction, priority = rule.priority }
    ]))
    error_message = "Rules of one direction need different priorities."
  }

  validation {
    condition = length(setintersection(var.forbidden, [
      for rule in var.rules : { protocol = rule.protocol, port = rule.from_port } if rule.direction == "ingress"
    ])) == 0
    error_message = "An ingress rule opens a forbidden port."
  }
}
