variable "teams" {
  type = map(object({
    name                  = string
    short_name            = string
    contact_email         = string
    billing_contact_email = optional(string)
    tier                  = optional(string, "standard")
    tags                  = optional(map(string), {})
  }))

  validation {
    condition = alltrue([
      for key, team in var.teams :
      can(regex("^[\\w-\\.]+@([\\w-]+\\.)+[\\w-]{2,4}$", team.contact_email))
    ])
    error_message = "contact_email must be an email address."
  }

  validation {
    condition = alltrue([
      for key, team in var.teams :
      try(team.billing_contact_email, null) == null ? true : can(regex("^[\\w-\\.]+@([\\w-]+\\.)+[\\w-]{2,4}$", team.billing_contact_email))
    ])
    error_message = "billing_contact_email must be an email address when it is set."
  }

  validation {
    condition = alltrue([
      for team in var.teams :
      team.tier == "standard" || try(team.tags.cost_center, "") != ""
    ])
    error_message = "A team above the standard tier needs a cost_center tag."
  }
}
