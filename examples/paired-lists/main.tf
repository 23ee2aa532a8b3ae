# A precondition guards the resource that pairs two lists up.

variable "subnet_names" {
  description = "The name of each subnet."
  type        = list(string)
}

variable "subnet_cidrs" {
  description = "The address range of each subnet, in the same order."
  type        = list(string)
}

resource "terraform_data" "subnets" {
  input = zipmap(var.subnet_names, var.subnet_cidrs)

  lifecycle {
    precondition {
      condition     = length(var.subnet_names) == length(var.subnet_cidrs)
      error_message = "Each subnet needs one name and one address range."
    }
  }
}

output "subnets" {
  value = terraform_data.subnets.input
}
