variable "users" {
  type = list(object({
    login  = string
    team   = string
    admin  = bool
    groups = list(string)
  }))
}

locals {
  by_team  = { for user in var.users : user.team => user... }
  by_login = { for user in var.users : lower(user.login) => user.team... }
  by_group = transpose({ for user in var.users : user.login => user.groups })
  admins   = { for team, users in local.by_team : team => sort([for user in users : user.login if user.admin]) }
}

output "team_count" {
  value = length(local.by_team)

  precondition {
    condition     = length([for login, teams in local.by_login : login if length(teams) > 1]) == 0
    error_message = "Logins must differ in more than case."
  }

  precondition {
    condition     = alltrue([for logins in values(local.admins) : length(logins) >= 1 && length(logins) <= 2])
    error_message = "Each team has one or two admins."
  }

  precondition {
    condition     = alltrue([for logins in local.by_group : length(distinct(logins)) == length(logins)])
    error_message = "A user is in a group twice."
  }
}
