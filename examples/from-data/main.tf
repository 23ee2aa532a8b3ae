# A bound and a template that come from a data source.
#
# Offline, the two rules that read it are undecided. `--data data.json` decides them.

data "terraform_remote_state" "policy" {
  backend = "local"
  config  = { path = "../policy/terraform.tfstate" }
}

variable "team" {
  description = "The team that owns the service."
  type        = string

  validation {
    condition     = can(regex("^[a-z][a-z0-9-]*$", var.team))
    error_message = "A team's name has only lower-case letters, digits and dashes."
  }
}

variable "replicas" {
  description = "How many copies of the service run."
  type        = number

  validation {
    condition     = var.replicas <= data.terraform_remote_state.policy.outputs.max_replicas
    error_message = "The policy does not allow this many replicas."
  }
}

locals {
  name = templatestring(data.terraform_remote_state.policy.outputs.name_template, { team = var.team })
}

output "name" {
  value = local.name

  precondition {
    condition     = length(local.name) <= 32
    error_message = "The service's name must fit in 32 characters."
  }
}
