variable "policies" {
  type = map(string)

  validation {
    condition     = alltrue([for text in values(var.policies) : can(jsondecode(text))])
    error_message = "Each policy is a JSON document."
  }
}

locals {
  documents = { for name, text in var.policies : name => jsondecode(text) }
  statements = flatten([
    for name, document in local.documents : [
      for statement in document.Statement : {
        policy  = name
        allows  = statement.Effect == "Allow"
        actions = try(tolist(statement.Action), [statement.Action])
      }
    ]
  ])
}

output "statement_count" {
  value = length(local.statements)

  precondition {
    condition     = !anytrue([for statement in local.statements : statement.allows && contains(statement.actions, "*")])
    error_message = "No policy may allow every action."
  }

  precondition {
    condition     = alltrue([for document in local.documents : length(jsonencode(document)) <= 6144])
    error_message = "A policy has at most 6,144 characters without its white space."
  }
}
