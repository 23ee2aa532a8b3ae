# An optional attribute that is left out is null, so the rules test for null.
# `lookup(team, "billing_email", "")` would give null too, and never its default.

variable "teams" {
  description = "Each team's contacts."
  type = map(object({
    owner_email   = string
    billing_email = optional(string)
  }))

  validation {
    condition     = alltrue([for team in var.teams : can(regex(local.email, team.owner_email))])
    error_message = "Each owner_email must be an e-mail address."
  }

  validation {
    condition = alltrue([
      for team in var.teams : team.billing_email == null || can(regex(local.email, team.billing_email))
    ])
    error_message = "A billing_email, where given, must be an e-mail address."
  }
}

locals {
  email = "^[\\w-\\.]+@([\\w-]+\\.)+[a-z]{2,}$"
}

output "invoices_to" {
  value = { for name, team in var.teams : name => coalesce(team.billing_email, team.owner_email) }
}
