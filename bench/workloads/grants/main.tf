variable "denied" {
  type = set(string)
}

variable "projects" {
  type = map(object({
    roles   = list(string)
    members = list(string)
  }))
}

locals {
  grants = merge([
    for id, project in var.projects : {
      for pair in setproduct(project.roles, project.members) :
      "${id}/${pair[0]}/${pair[1]}" => { project = id, role = pair[0], member = pair[1] }
    }
  ]...)
}

output "grant_count" {
  value = length(local.grants)

  precondition {
    condition     = alltrue([for grant in local.grants : contains(["user", "group", "serviceAccount"], split(":", grant.member)[0])])
    error_message = "A member starts with its kind."
  }

  precondition {
    condition     = length(setintersection(var.denied, [for grant in local.grants : grant.role])) == 0
    error_message = "A denied role is granted."
  }
}
