variable "keys" {
  type = map(object({ region = string }))
}

variable "subnets" {
  type = list(object({ name = string, region = string }))
}

variable "machines" {
  type = map(object({
    subnet = string
    key    = optional(string)
    after  = optional(list(string), [])
  }))

  validation {
    condition     = alltrue([for machine in var.machines : contains(var.subnets[*].name, machine.subnet)])
    error_message = "subnet must name one of var.subnets."
  }

  validation {
    condition     = alltrue([for machine in var.machines : machine.key == null ? true : lookup(var.keys, machine.key, null) != null])
    error_message = "key must name one of var.keys."
  }

  validation {
    condition     = length(setsubtract(flatten([for machine in var.machines : machine.after]), keys(var.machines))) == 0
    error_message = "after must name other machines."
  }
}

locals {
  regions = zipmap(var.subnets[*].name, var.subnets[*].region)
}

output "machine_count" {
  value = length(var.machines)

  precondition {
    condition = alltrue([
      for machine in var.machines : var.keys[machine.key].region == local.regions[machine.subnet] if machine.key != null
    ])
    error_message = "A machine's key and subnet must be in one region."
  }
}
