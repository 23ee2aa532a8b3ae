variable "name" {
  type = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]{2,62}$", var.name))
    error_message = "name must be a DNS label."
  }
}

variable "port" {
  type = number

  validation {
    condition     = var.port > 1023 && var.port <= 65535
    error_message = "Port ${var.port} is privileged or out of range."
  }
}

variable "replicas" {
  type = number
}

variable "tags" {
  type = map(string)

  validation {
    condition     = contains(keys(var.tags), "owner")
    error_message = "A service needs an owner tag."
  }
}

locals {
  host = "${var.name}.internal"
}

output "endpoint" {
  value = "${local.host}:${var.port}"

  precondition {
    condition     = var.replicas >= 1
    error_message = "An endpoint needs a replica."
  }
}
